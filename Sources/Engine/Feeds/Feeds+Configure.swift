import Configuration
import Hashing
import Platform
import Store

extension Feeds {
  /// Brings the feeds in line with a configuration, and with this node's share of it.
  ///
  /// An edit costs only what it changes. A poll under way is cancelled only if it would now ask for something else or
  /// give other records, and it is then made again.
  func configure(_ configuration: Configuration, share: Share) {
    var oldFeeds = Dictionary(all.map { ($0.name, $0) }) { first, _ in first }
    var editedNames: Set<String> = []
    let previous = exchange(&all, with: [])
    let uptime = events.scheduler.uptime
    for definition in configuration.feeds {
      guard let feed = oldFeeds[definition.name], feed.canAdopt(definition) else {
        let feed = Feed(definition, now: events.now, uptime: uptime)
        feed.isHeldForParent = isOnce && definition.parent != nil
        all.append(feed)
        continue
      }
      oldFeeds[definition.name] = nil
      if feed.definition.fingerprint != definition.fingerprint { editedNames.insert(feed.name) }
      feed.adopt(definition, now: events.now)
      all.append(feed)
    }
    let interrupted = oldFeeds.mapValues { Set($0.instances.values.filter(\.isPollOwed).map(\.key)) }
    for feed in previous where oldFeeds[feed.name] != nil { close(feed) }

    let kept = all.flatMap(\.orderedInstances).map { (instance: $0, hadClaim: $0.claim != nil) }
    let namesWithOtherFollowers = linkToFamily()
    let added = loadInstances(of: configuration, share: share)
    reloadPauses()
    for (instance, hadClaim) in kept where instance.feed.instances[instance.key] != nil {
      let isEdited = editedNames.contains(instance.feed.name)
      // Any edit may have changed a quota, or this feed's share of it.
      if instance.isWaiting && (isEdited || hadClaim || instance.claim != nil) { schedule(instance) }
      if isEdited { updateHealth(of: instance) }
      guard namesWithOtherFollowers.contains(instance.feed.name) else { continue }
      forgetDepartedFollowers(of: instance)
      if owesItemsToFollowers(instance) { enqueue(instance) }
    }
    for instance in added {
      begin(instance)
      let owed = interrupted[instance.feed.name] ?? instance.feed.definition.was.flatMap { interrupted[$0] }
      if owed?.contains(instance.key) == true { enqueue(instance) }
    }
    watchFiles()
    followNotices()
    for feed in all where isOnce && feed.isLeftOutOfRound {
      runtime.log.info("the feed \(feed.name.quoted) waits for pushed messages, so a single round passes over it")
    }
  }

  /// Ends all work. The state stays as the last event left it.
  func close() {
    all.forEach(close)
    all = []
    childFeeds = [:]
    watchFiles()
    followNotices()
  }

  /// Returns the names of the feeds whose followers have changed.
  private func linkToFamily() -> Set<String> {
    var names: Set<String> = []
    childFeeds = [:]
    for feed in all {
      if feed.definition.parent != nil { childFeeds[feed.name] = feed }
      let followers = valueKeeper.family.followers[feed.name] ?? []
      if exchange(&feed.followers, with: followers) != followers { names.insert(feed.name) }
    }
    return names
  }

  private func close(_ feed: Feed) {
    feed.orderedInstances.forEach(retire)
    feed.instances = [:]
    feed.due = Deque()
  }

  /// Gives each feed an instance for each of its values that is this node's, and returns the new instances.
  private func loadInstances(of configuration: Configuration, share: Share) -> [FeedInstance] {
    let countsByInterval = Dictionary(all.map { ($0.interval, $0.values.count) }, uniquingKeysWith: +)
    quotas = QuotaShares(runtime.isReplay ? Budgets() : configuration.budgets)
    var added: [FeedInstance] = []
    var ordinal = 0
    for feed in all {
      feed.isCrowded = countsByInterval[feed.interval] ?? 0 >= Turns.crowd
      feed.nextOrdinal = ordinal
      added += loadInstances(of: feed, share: share)
      ordinal = feed.nextOrdinal
    }
    return added
  }

  private func loadInstances(of feed: Feed, share: Share) -> [FeedInstance] {
    var old = exchange(&feed.instances, with: [:])
    var added: [FeedInstance] = []
    var count = 0
    func load(_ each: FeedDefinition.Each?, parentVersion: UInt64) {
      let key = each.digest
      let ordinal = feed.takeOrdinal()
      count += 1
      guard share.polls(feed: feed.name, each: key) else { return }
      let known = old.removeValue(forKey: key)
      let instance = known ?? FeedInstance(feed: feed, each: each, key: key, memory: FeedMemory(since: events.now))
      instance.each = each
      instance.ordinal = ordinal
      instance.claim = nil
      feed.instances[key] = instance
      guard known == nil else { return }
      instance.parentVersion = parentVersion
      added.append(instance)
    }
    for each in feed.values { load(each, parentVersion: 0) }
    valueKeeper.followRenames(of: feed.name)
    valueKeeper.forEachValue(of: feed.name) { load($0.each, parentVersion: $0.version) }
    if count >= Turns.crowd { feed.isCrowded = true }
    old.values.sorted { $0.ordinal < $1.ordinal }.forEach(retire)
    loadMemories(of: added, in: feed)
    feed.instances.values.forEach(renewClaim)
    feed.claimsElsewhere = []
    claimForOtherNodes(feed, values: count - feed.instances.count)
    return added
  }

  func loadMemories(of instances: [FeedInstance], in feed: Feed) {
    let definition = feed.definition
    let countsFromStart =
      definition.cron != nil || definition.expectedSuccess != nil || definition.expectedRecord != nil
    for start in stride(from: 0, to: instances.count, by: 4096) {
      let some = instances[start...].prefix(4096)
      if definition.was != nil { Renaming.carryOver(some.map(\.key), of: definition, in: events.bufferedStore) }
      for (instance, row) in zip(some, events.bufferedStore.rows(feed.tables.memories, keys: some.map(\.key.bytes))) {
        if let row {
          instance.memory = FeedMemory(row.value)
          instance.mayHaveStoredIDs = true
          if definition.parent == nil { instance.memory.parentVersion = 0 }
          // The clock may have been set back while the program was not running.
          instance.memory.lastTurn = instance.memory.lastTurn.map { min($0, events.now) }
          instance.memory.moveTimes { min($0, events.now) }
          instance.memory.prepareCursor(for: definition.source, afterReload: hasReloaded, at: events.now)
        } else if countsFromStart {
          save(instance)
        }
      }
    }
  }

  /// Values that other nodes poll draw on the same quotas. Each is assumed to cost as much as one of this node's.
  func claimForOtherNodes(_ feed: Feed, values others: Int, like instance: FeedInstance? = nil) {
    while feed.claimsElsewhere.count > others { quotas.replace(feed.claimsElsewhere.removeLast(), by: nil) }
    guard feed.claimsElsewhere.count < others else { return }
    let sample =
      (instance ?? feed.instances.values.min { $0.ordinal < $1.ordinal })?.memory
      ?? events.bufferedStore.scan(feed.tables.memories, after: nil, limit: 1).first.map { FeedMemory($0.row.value) }
    let claim = claim(of: feed, memory: sample ?? FeedMemory(since: events.now))
    for _ in feed.claimsElsewhere.count..<others {
      quotas.replace(nil, by: claim)
      feed.claimsElsewhere.append(claim)
    }
  }

  private func watchFiles() {
    var readers: [String: [FeedInstance]] = [:]
    for feed in all where !feed.behavior.watchedFiles.isEmpty && !isOnce && feed.definition.parent == nil {
      for instance in feed.orderedInstances {
        for path in feed.definition.source.behavior(each: instance.each, now: events.now).watchedFiles {
          readers[path, default: []].append(instance)
        }
      }
    }
    watchedFiles.watch(readers)
  }
}

extension FeedInstance {
  /// Whether a poll is queued or under way, perhaps because a client has asked for it.
  fileprivate var isPollOwed: Bool {
    switch activity {
    case .due, .polling: true
    case .waiting, .retired: false
    }
  }
}
