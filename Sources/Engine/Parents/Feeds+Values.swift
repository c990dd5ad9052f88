import Configuration
import Hashing
import Platform
import Store

/// The instances of feeds with `forEach.from`, which come and go while the feeds run.
extension Feeds {
  /// How often a node looks for the values that other nodes have added, changed or removed.
  private static let noticeInterval = Duration.milliseconds(250)

  /// Adds, wakes and drops the instances whose values have changed. It is called at the end of each event.
  func applyValueChanges() {
    let changes = valueKeeper.takeChanges()
    guard !changes.isEmpty else { return }
    var added: [String: [FeedInstance]] = [:]
    for change in changes {
      guard let feed = childFeeds[change.feed] else { continue }
      let key = Digest(of: change.key)
      switch (feed.instances[key], change.version) {
      case (let instance?, nil):
        drop(instance)
      case (let instance?, let version?) where version != instance.parentVersion:
        instance.parentVersion = version
        if !feed.isHeldForParent && !instance.isNew { pollAnew(instance) }
      case (nil, let version?):
        let each = FeedDefinition.Each(.string(change.key))
        let instance = FeedInstance(feed: feed, each: each, key: key, memory: FeedMemory(since: events.now))
        instance.parentVersion = version
        instance.ordinal = feed.takeOrdinal()
        feed.instances[key] = instance
        added[feed.name, default: []].append(instance)
      default:
        continue
      }
    }
    for (_, instances) in added.sorted(by: { $0.key < $1.key }) { beginValues(instances.filter(\.isWaiting)) }
  }

  private func beginValues(_ instances: [FeedInstance]) {
    guard let feed = instances.first?.feed else { return }
    if feed.instances.count >= Turns.crowd { feed.isCrowded = true }
    loadMemories(of: instances, in: feed)
    instances.forEach(renewClaim)
    estimateClaimsElsewhere(like: instances[0])
    instances.forEach(begin)
  }

  func drop(_ instance: FeedInstance) {
    retire(instance)
    quotas.replace(instance.claim.take(), by: nil)
    instance.feed.instances[instance.key] = nil
    estimateClaimsElsewhere(like: instance)
  }

  /// A node hears only of its own values. They are spread by their hashes, so the other nodes have as many to a bucket.
  private func estimateClaimsElsewhere(like instance: FeedInstance) {
    let buckets = max(valueKeeper.share.bucketCount, 1)
    let others = instance.feed.instances.count * (Cluster.buckets - buckets) / buckets
    claimForOtherNodes(instance.feed, values: others, like: instance)
  }

  /// The instance's value as a poll needs it: with its parent record, if it has one. It is nil if the value is gone.
  func loadParent(of instance: FeedInstance) -> FeedDefinition.Each? {
    guard
      let parent = valueKeeper.family.children[instance.feed.name]?.table
        .parent(of: instance.key, in: events.bufferedStore)
    else { return nil }
    instance.parentVersion = parent.version
    var each = instance.each
    each?.parent = parent.record
    return each
  }

  /// Reads the notices from other nodes, now and for as long as there are such nodes.
  func followNotices() {
    nextNoticeCheck.take()?.cancel()
    guard !childFeeds.isEmpty else { return }
    valueKeeper.readNotices()
    guard !valueKeeper.share.isWhole else { return }
    nextNoticeCheck = events.after(Self.noticeInterval) { [unowned self] in followNotices() }
  }

  // MARK: A single round

  /// The feeds that are held only for parents that have been polled by now.
  private var nextGeneration: [(feed: Feed, child: FeedFamily.Child)] {
    all.compactMap { feed in
      guard feed.isHeldForParent, let child = valueKeeper.family.children[feed.name],
        !child.origins.contains(where: { childFeeds[$0]?.isHeldForParent == true })
      else { return nil }
      return (feed, child)
    }
  }

  /// Whether a stream may still hold records that would be values of the next generation.
  var nextGenerationReadsState: Bool { nextGeneration.contains { $0.child.readsState } }

  /// Lets the feeds begin whose parents are done. Returns false if there are none.
  func beginNextGeneration() -> Bool {
    applyValueChanges()
    let generation = nextGeneration
    for (feed, _) in generation {
      feed.isHeldForParent = false
      feed.orderedInstances.forEach(begin)
    }
    return !generation.isEmpty
  }
}
