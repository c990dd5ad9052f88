import Configuration
import Hashing
import Platform
import Store

/// Deletes the memory of feeds and `forEach` values that have left the configuration, once their `remember` has passed.
///
/// Until then the memory stays, so that a feed that is commented out for a while repeats nothing when it is back.
struct Forgetting {
  /// What leaves the configuration during a run is kept for at least this long, in case the file was only half saved.
  static let gracePeriod = Duration.seconds(3600)

  /// For each feed, the values that have left during this run, each with the uptime until which it is kept.
  private var setAside: [String: [Digest: Duration]] = [:]
  /// The same for the feeds that have left, or have lost their `forEach.from`, with all their stored values.
  private var setAsideChildren: [String: Duration] = [:]

  /// Forgets what a feed has seen. It keeps the values of its `forEach.from`, and stays paused if it is.
  static func forget(feed name: String, in bufferedStore: BufferedStore) {
    bufferedStore.clear(subject: Tables.Feed(name: name).subject)
  }

  mutating func setAside(whatLeaves old: Configuration, for new: Configuration, at uptime: Duration) {
    setAside = setAside.mapValues { $0.filter { $0.value > uptime } }.filter { !$0.value.isEmpty }
    setAsideChildren = setAsideChildren.filter { $0.value > uptime }
    let newFeeds = Dictionary(new.feeds.map { ($0.name, $0) }) { first, _ in first }
    for feed in old.feeds {
      if feed.parent != nil, newFeeds[feed.name]?.parent == nil {
        setAsideChildren[feed.name] = uptime + Self.gracePeriod
      }
      let staying = Set(newFeeds[feed.name]?.values.map(\.digest) ?? [])
      for key in feed.values.map(\.digest) where !staying.contains(key) {
        setAside[feed.name, default: [:]][key] = uptime + Self.gracePeriod
      }
    }
  }

  func sweep(_ configuration: Configuration, in bufferedStore: BufferedStore, now: Instant, uptime: Duration) {
    /// Returns whether the feed has any memory left.
    func sweep(feed name: String, keeping configured: Set<Digest>, remember: Duration) -> Bool {
      let tables = Tables.Feed(name: name)
      var isAnyLeft = false
      bufferedStore.forEachRow(of: tables.memories) { key, row in
        guard let each = Digest(bytes: key), !configured.contains(each), setAside[name]?[each] ?? .zero <= uptime,
          case let memory = FeedMemory(row.value), memory.lastTurn ?? memory.since < now - remember
        else {
          isAnyLeft = true
          return
        }
        bufferedStore.remove(tables.memories, key)
        for owner in tables.seen(each: each).all { bufferedStore.clear(owner) }
      }
      return isAnyLeft
    }

    var catalog = CatalogEntry.all(in: bufferedStore)
    var heirs: [String: FeedDefinition] = [:]
    for feed in configuration.feeds {
      let stored = catalog.removeValue(forKey: feed.name)
      if let was = feed.was { heirs[was] = feed }
      guard feed.parent != nil || setAsideChildren[feed.name] ?? .zero <= uptime else { continue }
      if stored?.hasValueTable == true && feed.parent == nil { ValueTable(feed: feed.name).clear(in: bufferedStore) }
      if stored != CatalogEntry(feed) { CatalogEntry(feed).save(as: feed.name, in: bufferedStore) }
      _ = sweep(feed: feed.name, keeping: Self.keys(of: feed, in: bufferedStore), remember: feed.remember)
    }
    for (name, entry) in catalog where setAsideChildren[name] ?? .zero <= uptime {
      // Other nodes may have yet to carry their values over to the new name.
      let heirsKeys = heirs[name].map { Self.keys(of: $0, in: bufferedStore) } ?? []
      let hasValuesToMove = heirs[name]?.parent != nil && !ValueTable(feed: name).isEmpty(in: bufferedStore)
      if !sweep(feed: name, keeping: heirsKeys, remember: entry.remember) && !hasValuesToMove {
        Self.forgetAltogether(feed: name, in: bufferedStore)
      } else if !entry.hasLeft {
        var left = entry
        left.hasLeft = true
        left.save(as: name, in: bufferedStore)
      }
    }
  }

  private static func forgetAltogether(feed name: String, in bufferedStore: BufferedStore) {
    forget(feed: name, in: bufferedStore)
    ValueTable(feed: name).clear(in: bufferedStore)
    bufferedStore.remove(Tables.catalog, Bytes(name.utf8))
    bufferedStore.remove(Tables.pausedFeeds, Bytes(name.utf8))
  }

  /// The digests of a feed's values.
  private static func keys(of feed: FeedDefinition, in bufferedStore: BufferedStore) -> Set<Digest> {
    var keys = Set(feed.values.map(\.digest))
    guard feed.parent != nil else { return keys }
    for case let name? in [feed.was, feed.name] {
      ValueTable(feed: name).forEach(in: bufferedStore) { keys.insert($0.digest) }
    }
    return keys
  }
}
