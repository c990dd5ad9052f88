/// Chooses the records that a client gets, and where they start.
package struct SubscribeRequest: ControlRequest {
  package static let name = "subscribe"
  package static let kind = RequestKind.subscription
  package static var keys: [RequestKey<Self>] {
    [
      .optional("from", \.from, .streamNames),
      .optional("filter", \.filter, .text),
      .optional("after", \.after, .count),
      .optional("consumer", \.consumer, consumerName),
      .optional("last", \.last, .count),
      .optional("before", \.before, .count, isListedInErrors: false),
    ]
  }

  private static let maxConsumerBytes = 200

  /// Stream names or globs. Nil is every stream that the sink reads.
  package var from: [String]?
  /// A jq expression that a record must satisfy.
  package var filter: String?
  /// Start after this `seq`.
  package var after: Int?
  /// The name under which the client's acks are stored.
  package var consumer: String?
  /// Start with this many of each stream's newest records.
  package var last: Int?
  /// `last` counts only the records with a lower `seq`. All later records follow them.
  package var before: Int?

  package init() {}

  private static var consumerName: RequestValueType<String> {
    RequestValueType("a name of 1 to \(maxConsumerBytes) bytes") { given in
      given.string.flatMap { (1...maxConsumerBytes).contains($0.utf8.count) ? $0 : nil }
    } write: {
      .string($0)
    }
  }
}

/// Stores that a named consumer has handled every record up to `seq`.
package struct AckRequest: ControlRequest {
  package static let name = "ack"
  package static let kind = RequestKind.subscription
  package static var keys: [RequestKey<Self>] { [.required("seq", \.seq, .count)] }

  package var seq = 0

  package init() {}
}
