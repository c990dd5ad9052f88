/// Asks how the program is doing.
///
/// The engine answers with `feeds`, `streams`, `inputs`, `budgets`, `paused` and, on PostgreSQL, `nodes`. The socket and
/// the web sink add `head` and `sinks`. For one feed, the reply has its `state`, its last `polls`, and its `failing`
/// `forEach` values as `{each, error}`.
package struct StatusRequest: ControlRequest {
  package static let name = "status"
  package static let kind = RequestKind.query
  package static var keys: [RequestKey<Self>] { [.optional("feed", \.feed, .text)] }

  package var feed: String?

  package init() {}
  package init(feed: String?) { self.feed = feed }
}
