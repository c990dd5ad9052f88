import Configuration
import Hashing
import Platform
import Store

extension Feeds {
  /// Brings the feeds in line with a configuration and with this node's share of it.
  /// An instance whose feed is untouched keeps its turn, and its poll if one is under way.
  func configure(_ configuration: Configuration, share: Share) {
    var before = Dictionary(all.map { ($0.name, $0) }) { first, _ in first }
    all = configuration.feeds.map { definition in
      let isUntouched = before[definition.name]?.definition.fingerprint == definition.fingerprint
      let feed = (isUntouched ? before.removeValue(forKey: definition.name) : nil) ?? Feed(definition, now: session.now)
      feed.values = definition.values
      return feed
    }
    before.values.forEach(close)

    let crowds = Dictionary(all.map { ($0.interval, $0.values.count) }, uniquingKeysWith: +)
    quotas = QuotaShares(session.runtime.isReplay ? Budgets() : configuration.budgets)
    var fresh: [FeedInstance] = []
    var ordinal = 0
    for feed in all {
      feed.isCrowded = crowds[feed.interval] ?? 0 >= Turns.crowd
      fresh += load(feed, firstOrdinal: ordinal, share: share)
      ordinal += feed.values.count
    }
    let kept = all.flatMap(\.instances.values).filter { $0.claim != nil && $0.next != nil }
    for instance in kept.sorted(by: { $0.ordinal < $1.ordinal }) { schedule(instance) }
    fresh.forEach(begin)
    watchFiles()
  }

  /// Ends all work. The state stays as the last event left it.
  func close() {
    all.forEach(close)
    all = []
    watchFiles()
  }

  private func close(_ feed: Feed) {
    feed.instances.values.forEach(retire)
    (feed.instances, feed.due) = ([:], Deque())
  }

  /// Gives the feed an instance for each value that is this node's, and returns the new ones.
  private func load(_ feed: Feed, firstOrdinal: Int, share: Share) -> [FeedInstance] {
    var old = feed.instances
    var fresh: [FeedInstance] = []
    feed.instances = [:]
    for (offset, each) in feed.values.enumerated() {
      let key = each.digest
      guard share.owns(feed: feed.name, each: key) else { continue }
      let known = old.removeValue(forKey: key)
      let instance = known ?? FeedInstance(feed: feed, each: each, key: key, memory: FeedMemory(since: session.now))
      (instance.each, instance.ordinal, instance.claim) = (each, firstOrdinal + offset, nil)
      feed.instances[key] = instance
      if known == nil { fresh.append(instance) }
    }
    old.values.forEach(retire)
    recall(fresh, of: feed)
    feed.instances.values.forEach(renewClaim)
    claimForOtherNodes(feed)
    return fresh
  }

  private func recall(_ instances: [FeedInstance], of feed: Feed) {
    let definition = feed.definition
    let countsFromStart = definition.isCron || definition.expectedSuccess != nil || definition.expectedRecord != nil
    for start in stride(from: 0, to: instances.count, by: 4096) {
      let some = instances[start...].prefix(4096)
      for (instance, row) in zip(some, session.bufferedStore.rows(feed.tables.memories, keys: some.map(\.key.bytes))) {
        if let row {
          instance.memory = FeedMemory(row.value)
          // The clock may have been set back since.
          instance.memory.lastTurn = instance.memory.lastTurn.map { min($0, session.now) }
          instance.memory.since = min(instance.memory.since, session.now)
        } else if countsFromStart {
          save(instance)
        }
      }
    }
  }

  /// Values that other nodes poll draw on the same quotas, at about the cost of ours.
  private func claimForOtherNodes(_ feed: Feed) {
    let others = feed.values.count - feed.instances.count
    guard others > 0 else { return }
    let sample =
      feed.instances.values.first?.memory
      ?? session.bufferedStore.scan(feed.tables.memories, after: nil, limit: 1).first.map { FeedMemory($0.row.value) }
    let claim = quotas.claim(
      plugin: feed.definition.source.name, host: sample?.host, requestsAPoll: sample?.requests ?? 1,
      interval: feed.interval)
    for _ in 0..<others { quotas.replace(nil, by: claim) }
  }

  private func watchFiles() {
    var readers: [String: [FeedInstance]] = [:]
    for feed in all where !feed.behavior.watchedFiles.isEmpty && !session.isOnce {
      for instance in feed.instances.values {
        for path in feed.definition.source.behavior(each: instance.each, now: session.now).watchedFiles {
          readers[path, default: []].append(instance)
        }
      }
    }
    watchedFiles.watch(readers, in: session)
  }
}
