import Configuration
import Hashing
import Platform
import Store

/// Drops the memory of feeds and `forEach` values that have been out of the configuration for their `remember`.
/// Until then it stays, so that a feed that is commented out for a while replays nothing when it is back.
enum Forgetting {
  static func sweep(_ configuration: Configuration, in bufferedStore: BufferedStore, now: Instant) {
    var remembered: [String: Duration] = [:]
    bufferedStore.forEachRow(of: Tables.catalog) { key, row in
      var reader = ByteReader(row.value)
      remembered[key.text] = .milliseconds(reader.number() ?? 0)
    }
    for feed in configuration.feeds {
      if remembered.removeValue(forKey: feed.name) != feed.remember {
        var value = Bytes()
        value.append(number: feed.remember.inMilliseconds)
        bufferedStore.put(Tables.catalog, Bytes(feed.name.utf8), Row(value))
      }
      sweep(
        feed: feed.name, keeping: Set(feed.values.map(\.digest)), lastPolledBefore: now - feed.remember,
        in: bufferedStore)
    }
    for (name, remember) in remembered
    where !sweep(feed: name, keeping: [], lastPolledBefore: now - remember, in: bufferedStore) {
      forget(feed: name, in: bufferedStore)
    }
  }

  static func forget(feed name: String, in bufferedStore: BufferedStore) {
    bufferedStore.clear(subject: Tables.Feed(name: name).subject)
    bufferedStore.remove(Tables.catalog, Bytes(name.utf8))
  }

  /// Says whether any memory is left.
  @discardableResult
  private static func sweep(
    feed name: String, keeping: Set<Digest>, lastPolledBefore limit: Instant, in bufferedStore: BufferedStore
  )
    -> Bool
  {
    let tables = Tables.Feed(name: name)
    var isAnyLeft = false
    bufferedStore.forEachRow(of: tables.memories) { key, row in
      guard let each = Digest(bytes: key), !keeping.contains(each) else {
        isAnyLeft = true
        return
      }
      let memory = FeedMemory(row.value)
      guard memory.lastTurn ?? memory.since < limit else {
        isAnyLeft = true
        return
      }
      bufferedStore.remove(tables.memories, key)
      for owner in tables.seen(each: each).all { bufferedStore.clear(owner) }
    }
    return isAnyLeft
  }
}
