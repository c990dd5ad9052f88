/// Asks how the program is doing.
///
/// The engine answers with `feeds`, `inputs`, `budgets`, `paused` and, on PostgreSQL, `nodes`. The socket and the web
/// sink add `head` and `sinks`. For one feed, the reply is `feed`, `state` and `failing`, which lists each failing
/// `forEach` value as `{each, error}`.
package struct StatusRequest: ControlRequest {
  package static let name = "status"
  package static let kind = RequestKind.query
  package static var keys: [RequestKey<Self>] { [.optional("feed", \.feed, .text)] }

  package var feed: String?

  package init() {}
  package init(feed: String?) { self.feed = feed }
}
