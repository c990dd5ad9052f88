/// A request by which a sink puts a record on `errors` or `health`.
package protocol SinkReport: ControlRequest {}

extension SinkReport {
  package static var kind: RequestKind { .sinkReport }
}

/// Puts a record on `errors` about a record that a sink could not deliver.
package struct SinkErrorReport: SinkReport {
  package static let name = "report"
  package static var keys: [RequestKey<Self>] {
    [
      .required("sink", \.sink, .text),
      .required("type", \.error.kind, errorKind),
      .required("message", \.error.message, .text),
      .optional("status", \.error.status, .count),
      .optional("parent", \.parent, .anyValue, isStoredWhenNull: false),
      .optional("each", \.each, .anyValue, isStoredWhenNull: false),
    ]
  }

  package var sink = ""
  package var error = FetchError(.plugin, "")
  /// The id of the lost record.
  package var parent: JSON?
  /// The `forEach` value of the lost record.
  package var each: JSON?

  package init() {}

  package init(sink: String, error: FetchError, parent: JSON?, each: JSON?) {
    self.sink = sink
    self.error = error
    self.parent = parent
    self.each = each
  }

  /// A node with a later release may forward a kind that this one does not know. Its report must not be lost.
  private static var errorKind: RequestValueType<FetchError.Kind> {
    RequestValueType(
      "text", read: { $0.string.flatMap(FetchError.Kind.init) ?? .plugin }, write: { .string($0.rawValue) })
  }
}

/// Puts a record on `health` that says that a sink has begun to fail, or works again.
package struct SinkHealthReport: SinkReport {
  package static let name = "health"
  package static var keys: [RequestKey<Self>] {
    [
      .required("sink", \.sink, .text),
      .required("isFailing", \.isFailing, .flag),
      .required("message", \.message, .text),
    ]
  }

  package var sink = ""
  package var isFailing = false
  package var message = ""

  package init() {}

  package init(sink: String, isFailing: Bool, message: String) {
    self.sink = sink
    self.isFailing = isFailing
    self.message = message
  }
}
