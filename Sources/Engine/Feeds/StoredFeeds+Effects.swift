import Configuration
import Hashing
import Platform
import Store

extension StoredFeeds {
  /// What starting with this configuration would do to the stored feeds, for `check --state`.
  package static func effects(of configuration: Configuration, on store: any Store) throws(StoreError) -> [EditEffect] {
    try read(store) { FeedEdits(configuration, in: $0).effects }
  }

  /// The feeds that seem to have been renamed without `was`: each new name by its old one.
  package static func renames(in configuration: Configuration, on store: any Store) throws(StoreError)
    -> [String: String]
  {
    try read(store) { store in
      Dictionary(FeedEdits(configuration, in: store).renamed.map { ($0.old.name, $0.feed.name) }) { first, _ in first }
    }
  }
}

/// How the feeds of a configuration differ from those that the state knows.
private struct FeedEdits {
  private(set) var renamed: [(old: PolledFeed, feed: FeedDefinition)] = []
  /// The feeds that have kept their state, and yet may emit their items again.
  private var repeating: [(old: PolledFeed, feed: FeedDefinition, reason: String)] = []
  private var departed: [PolledFeed]
  private let catalog: [String: CatalogEntry]
  private let store: BufferedStore

  init(_ configuration: Configuration, in store: BufferedStore) {
    let catalog = CatalogEntry.all(in: store)
    let feeds = configuration.feeds
    let kept = Set(feeds.map(\.name) + feeds.compactMap(\.was) + configuration.skippedFeeds)
    self.store = store
    self.catalog = catalog
    departed = catalog.keys.filter { !kept.contains($0) }.sorted().compactMap { PolledFeed(named: $0, in: store) }
    // A feed that has only just left is the likelier former name.
    departed.sort { catalog[$0.name]?.hasLeft == false && catalog[$1.name]?.hasLeft == true }
    for feed in feeds {
      if let own = PolledFeed(named: feed.name, in: store) ?? feed.was.flatMap({ PolledFeed(named: $0, in: store) }) {
        if let reason = catalog[own.name]?.reasonToRepeatItems(as: feed) { repeating.append((own, feed, reason)) }
      } else if let place = departed.firstIndex(where: { $0.options.contains(feed.source.fingerprint.low) }) {
        renamed.append((departed.remove(at: place), feed))
      }
    }
  }

  var effects: [EditEffect] {
    var effects: [EditEffect] = []
    func add(_ kind: EditEffect.Kind, _ name: String, records: Int, _ explanation: String) {
      effects.append(EditEffect(name: name, kind: kind, records: records, explanation: explanation))
    }
    for (old, feed) in renamed {
      let count = old.countIDs(in: store)
      let cost = feed.skipsFirstRun ? "skips all that has come since the last poll" : "emits everything again"
      add(.forgotten, old.name, records: count, "it seems to have been renamed to \(feed.name.quoted)")
      add(
        .anew, feed.name, records: feed.skipsFirstRun ? 0 : count,
        "it has the plugin and options of \(old.name.quoted), and \(cost) unless you add `was: \(old.name)` to it")
    }
    for (old, feed, reason) in repeating { add(.anew, feed.name, records: old.countIDs(in: store), reason) }
    for old in departed {
      guard let entry = catalog[old.name], !entry.hasLeft else { continue }
      let reason = "it has left the file, so what it has seen is kept only for \(entry.remember.readable)"
      add(.forgotten, old.name, records: old.countIDs(in: store), reason)
    }
    return effects
  }
}

extension CatalogEntry {
  /// Why the feed, as it is now defined, may emit again what it has emitted; nil if it will not.
  fileprivate func reasonToRepeatItems(as feed: FeedDefinition) -> String? {
    let edited = CatalogEntry(feed)
    if let idFingerprint, idFingerprint != edited.idFingerprint {
      return "its plugin, its fields.id or its use of forEach has changed, so its items may seem new"
    }
    if case .changes(let emitted) = feed.emit, !emitted.contains(.changed) { return nil }
    // After an edit of `watch`, every item counts as unchanged.
    guard watchFingerprint == edited.watchFingerprint else { return nil }
    guard let fieldsFingerprint, fieldsFingerprint != edited.fieldsFingerprint else { return nil }
    return "its fields have been edited, so its items may come again as changed"
  }
}

/// What the state holds of a feed that has been polled.
private struct PolledFeed {
  let name: String
  /// The fingerprints of the options with which its values were last polled.
  let options: Set<UInt64>
  private let keys: [Digest]

  init?(named name: String, in store: BufferedStore) {
    var options: Set<UInt64> = []
    var keys: [Digest] = []
    store.forEachRow(of: Tables.Feed(name: name).memories) { key, row in
      let memory = FeedMemory(row.value)
      guard let digest = Digest(bytes: key), memory.lastTurn != nil || memory.lastRecord != nil else { return }
      options.insert(memory.options)
      keys.append(digest)
    }
    guard !keys.isEmpty else { return nil }
    self.name = name
    self.options = options
    self.keys = keys
  }

  func countIDs(in store: BufferedStore) -> Int {
    let tables = Tables.Feed(name: name)
    return keys.reduce(0) {
      $0 + PresentIDs(of: tables.seen(each: $1).present, in: store, mayHaveRows: true).unmetCount
    }
  }
}
