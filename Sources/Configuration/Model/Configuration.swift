import Hashing
@_exported import Records

/// A checked `plugins.yaml`, with all that it includes. Every list is in the file's order, and every path absolute.
package struct Configuration: Sendable {
  package var folder = "."
  /// Every file that was read or looked for, so that a change to any can start a reload.
  package var files: [String] = []
  package var inputs: [InputDefinition] = []
  package var feeds: [FeedDefinition] = []
  /// Optional feeds that were left out. Streams and sinks may still name them, and hear nothing.
  package var skippedFeeds: [String] = []
  package var streams: [StreamDefinition] = []
  package var sinks: [SinkDefinition] = []
  package var budgets = Budgets()
  package var limits = Limits()
  package var state = StateDefinition()
  /// Every value that must never be shown.
  package var secrets: [String] = []
  /// Values that only their names make look like secrets. See `Secrecy.possible`.
  package var possibleSecrets: [String] = []
  /// What users should hear once, though nothing is wrong.
  package var notices: [String] = []
  /// A hash of the inputs, feeds and streams. Nodes with the same fingerprint do the same work.
  package var fingerprint = Digest(of: "")

  package init() {}

  /// What each stream reads, and the parent of each feed that has one.
  package var sourcesByName: [String: [String]] {
    let parents = feeds.compactMap { feed in feed.parent.map { (feed.name, [$0]) } }
    return Dictionary(parents + streams.map { ($0.name, $0.sources) }) { first, _ in first }
  }

  package func sources(of name: String) -> [String] { sourcesByName[name] ?? [] }
}

package struct InputDefinition: Sendable {
  package var name: String
  package var initial: JSON

  package init(name: String, initial: JSON) {
    self.name = name
    self.initial = initial
  }
}

package struct StateDefinition: Equatable, Sendable {
  package enum Location: Equatable, Sendable {
    case folder(String)
    /// `path: none`
    case nowhere
    case postgres(url: String)
  }

  package var location = Location.nowhere
  package var keep: Duration = .seconds(7 * 86_400)
  package var maxSize = 1 << 30

  package init() {}
}
