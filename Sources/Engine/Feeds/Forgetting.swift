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

  static func forget(feed name: String, in bufferedStore: BufferedStore) {
    bufferedStore.clear(subject: Tables.Feed(name: name).subject)
    bufferedStore.remove(Tables.catalog, Bytes(name.utf8))
  }

  mutating func setAside(whatLeaves old: Configuration, for new: Configuration, at uptime: Duration) {
    setAside = setAside.mapValues { $0.filter { $0.value > uptime } }.filter { !$0.value.isEmpty }
    let newFeeds = Dictionary(new.feeds.map { ($0.name, $0) }) { first, _ in first }
    for feed in old.feeds {
      let staying = Set(newFeeds[feed.name]?.values.map(\.digest) ?? [])
      for key in feed.values.map(\.digest) where !staying.contains(key) {
        setAside[feed.name, default: [:]][key] = uptime + Self.gracePeriod
      }
    }
  }

  func sweep(_ configuration: Configuration, in bufferedStore: BufferedStore, now: Instant, uptime: Duration) {
    /// Returns whether the feed has any memory left.
    func sweep(feed name: String, values: [FeedDefinition.Each?], remember: Duration) -> Bool {
      let tables = Tables.Feed(name: name)
      let configured = Set(values.map(\.digest))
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

    var catalog: [String: Duration] = [:]
    bufferedStore.forEachRow(of: Tables.catalog) { key, row in
      var reader = ByteReader(row.value)
      catalog[key.text] = .milliseconds(reader.number() ?? 0)
    }
    for feed in configuration.feeds {
      if catalog.removeValue(forKey: feed.name) != feed.remember {
        var value = Bytes()
        value.append(number: feed.remember.inMilliseconds)
        bufferedStore.put(Tables.catalog, Bytes(feed.name.utf8), Row(value))
      }
      _ = sweep(feed: feed.name, values: feed.values, remember: feed.remember)
    }
    for (name, remember) in catalog where !sweep(feed: name, values: [], remember: remember) {
      Self.forget(feed: name, in: bufferedStore)
    }
  }
}
