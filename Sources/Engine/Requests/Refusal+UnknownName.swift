import Configuration
import Control
import Platform

extension Refusal {
  /// - Parameter kind: what the name was taken for, such as "feed".
  package static func unknown(_ kind: String, _ name: String, among names: [String], secrets: Secrets) -> Refusal {
    .badRequest("there is no \(kind) \(quoted(name, secrets: secrets))" + hint(for: name, among: names))
  }

  /// A client's text for a message. It is masked before it is cut, so that no part of a secret remains.
  package static func quoted(_ text: String, secrets: Secrets) -> String { "'\(secrets.masked(text).prefix(100))'" }
}

extension Configuration {
  /// The feed that a request names.
  package func requestedFeed(_ name: String, secrets: Secrets) throws(Refusal) -> FeedDefinition {
    if let feed = feeds.first(where: { $0.name == name }) { return feed }
    if skippedFeeds.contains(name) {
      throw .badRequest("the feed '\(name)' is skipped, since a variable that it needs is not set")
    }
    throw .unknown("feed", name, among: feeds.map(\.name), secrets: secrets)
  }
}
