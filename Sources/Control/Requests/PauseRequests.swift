/// A request that pauses or resumes one feed or one sink. It is answered once that is stored.
package protocol PausingRequest: StateRequest {
  /// Whether the feed or sink is paused afterwards.
  static var pauses: Bool { get }
  var feed: String? { get set }
  var sink: String? { get set }
}

extension PausingRequest {
  package static var kind: RequestKind { .change }
  package static var keys: [RequestKey<Self>] { [.optional("feed", \.feed, .text), .optional("sink", \.sink, .text)] }
}

/// Stops polling a feed, or has a sink's records wait.
package struct PauseRequest: PausingRequest {
  package static let name = "pause"
  package static let pauses = true

  package var feed: String?
  package var sink: String?

  package init() {}
}

/// Undoes a `PauseRequest`.
package struct ResumeRequest: PausingRequest {
  package static let name = "resume"
  package static let pauses = false

  package var feed: String?
  package var sink: String?

  package init() {}
}
