import Records

/// Tells a client that its records do not simply continue from its place.
package enum ClientNotice: Sendable {
  /// These entries have been trimmed. The newest record of a stream is kept, so it may still come from this range.
  case gap(ClosedRange<Int>)
  /// The client's place, `after`, is past the journal's end, so its records start again at the oldest.
  case reset(after: Int, head: Int)

  /// The `op` on the socket, and the event's type on the web sink.
  package var name: String {
    switch self {
    case .gap: "gap"
    case .reset: "reset"
    }
  }

  package var json: JSON {
    switch self {
    case .gap(let range):
      return ["op": .string(name), "from": JSON(range.lowerBound), "to": JSON(range.upperBound)]
    case .reset(let after, let head):
      let message =
        "seq \(after) is past the newest record, \(head): the state may have been restored or removed. "
        + "Records start again at the oldest that is kept"
      return ["op": .string(name), "after": JSON(after), "head": JSON(head), "message": .string(message)]
    }
  }
}
