import Expressions
import Platform
import PluginKit

/// Finds the feeds that would listen at the same address and path, where only one of them could get the requests.
struct ListeningFeeds {
  /// The name of the feed that has each address and path.
  private var owners: [String: String] = [:]

  /// - Returns: the mistake, if there is one.
  mutating func claimPaths(of feed: FeedDefinition) -> String? {
    let values: [JSONObject] = feed.forEach?.map { ["each": $0.value] } ?? [[:]]
    for variables in values {
      let plugin = try? feed.source.plugin.make(feed.source.input(scope: Scope(now: Instant.now, variables: variables)))
      guard let source = plugin as? any ListeningSource,
        let other = owners.updateValue(feed.name, forKey: source.address + source.path(ofFeed: feed.name))
      else { continue }
      return other == feed.name
        ? "with forEach, each value needs its own 'path' or 'listen'"
        : "the feed \(other.quoted) has this address and path already"
    }
    return nil
  }
}
