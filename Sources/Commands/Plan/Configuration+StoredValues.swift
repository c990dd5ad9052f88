import Configuration
import Engine

extension Configuration {
  /// The configuration with each `forEach.from` replaced by a list of the values that the state holds for it.
  func listingStoredValues() throws(Exit) -> Configuration {
    guard feeds.contains(where: { $0.parent != nil }) else { return self }
    return try StoredState.read(self) { state in
      var listing = self
      for (index, feed) in feeds.enumerated() where feed.parent != nil {
        listing.feeds[index].forEach = try StoredFeeds.values(of: feed, configuration: self, in: state.store)
        listing.feeds[index].parent = nil
      }
      return listing
    }
  }
}
