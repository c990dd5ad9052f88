import Configuration
import Platform
import Store

/// The feeds that a command has paused: a row for each, by name.
struct PausedFeeds {
  private var names: Set<String> = []

  init(in store: BufferedStore) {
    store.forEachRow(of: Tables.pausedFeeds) { key, _ in names.insert(key.text) }
  }

  /// Whether a command or the file has paused the feed.
  func contains(_ feed: FeedDefinition) -> Bool {
    !feed.isTrial && (feed.isPaused || names.contains(feed.name) || feed.was.map { names.contains($0) } == true)
  }

  /// Moves a feed's row from its former name to its present one.
  func followRename(of feed: FeedDefinition, in store: BufferedStore) {
    guard let was = feed.was, names.contains(was) else { return }
    store.remove(Tables.pausedFeeds, Bytes(was.utf8))
    store.put(Tables.pausedFeeds, Bytes(feed.name.utf8), Row([1]))
  }
}

extension Feeds {
  /// Pauses and resumes feeds as the state and the file now say. Every node must call it after `pause` or `resume`.
  func reloadPauses() {
    let paused = PausedFeeds(in: events.bufferedStore)
    for feed in all {
      if valueKeeper.share.owns(name: "") { paused.followRename(of: feed.definition, in: events.bufferedStore) }
      guard feed.isPaused != paused.contains(feed.definition) else { continue }
      feed.isPaused.toggle()
      runtime.log.info(feed.isPaused ? "the feed is paused" : "the feed is resumed", about: feed.name)
      for instance in feed.orderedInstances {
        renewClaim(of: instance)
        guard !instance.isNew else { continue }
        if !feed.isPaused && instance.poll == nil { instance.activity = .waiting }
        begin(instance)
      }
    }
  }

  /// A poll under way is cancelled, but the pages that it has read are kept.
  ///
  /// The exception is standard input, which cannot be read twice. Its poll stays, and asks for no more pages.
  func pause(_ instance: FeedInstance) {
    if instance.poll == nil || instance.feed.behavior.lifetime.restarts { retire(instance) }
    guard instance.memory.pausedAt == nil else { return }
    instance.memory.pausedAt = events.now
    save(instance)
  }

  /// The time of a pause does not count for `expect`.
  func endPause(of instance: FeedInstance) {
    guard let pausedAt = instance.memory.pausedAt.take() else { return }
    let length = max(events.now - pausedAt, .zero)
    instance.memory.moveTimes { $0 + length }
    instance.nextHealthCheck = nil
    instance.poll?.resume()
    save(instance)
  }
}
