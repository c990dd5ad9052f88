import Configuration
import Hashing
import Platform
import Store

/// Carries what a feed has seen over from the name in its `was`.
///
/// Each value moves by itself, when the node that polls it loads it. So nodes need not agree on who renames a feed.
enum Renaming {
  /// - Parameter keys: the digests of the values.
  static func carryOver(_ keys: [Digest], of feed: FeedDefinition, in store: BufferedStore) {
    guard let was = feed.was else { return }
    let old = Tables.Feed(name: was)
    let new = Tables.Feed(name: feed.name)
    for (key, row) in zip(keys, store.rows(old.memories, keys: keys.map(\.bytes))) {
      guard let row else { continue }
      let own = store.row(new.memories, key.bytes).map { FeedMemory($0.value) }
      guard FeedMemory(row.value).supersedes(own) else { continue }
      store.put(new.memories, key.bytes, row)
      store.remove(old.memories, key.bytes)
      for (source, target) in zip(old.seen(each: key).all, new.seen(each: key).all) {
        store.clear(target)
        store.forEachRow(of: source) { store.put(target, $0, $1) }
        store.clear(source)
      }
    }
  }
}

extension FeedMemory {
  /// If a value has a memory under both of its feed's names, the one that was polled last counts.
  func supersedes(_ other: FeedMemory?) -> Bool {
    guard let otherTurn = other?.lastTurn else { return true }
    return lastTurn.map { $0 > otherTurn } ?? false
  }
}
