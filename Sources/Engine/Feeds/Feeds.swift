import Configuration
import Hashing
import Platform
import Store

/// Runs the feeds. It starts each poll when it is due and there is room, and schedules the next.
final class Feeds {
  /// A `continuous` poll that brought nothing is not repeated sooner than this, in case the service answers at once.
  private static let shortestIdleLongPoll = Duration.milliseconds(100)
  private static let pauseBeforeRestart = Duration.seconds(1)

  let events: EventRunner
  let runtime: Runtime
  /// Whether this is the single round of `run --once`.
  let isOnce: Bool
  let valueKeeper: ValueKeeper
  var all: [Feed] = []
  /// Those with `forEach.from`, by name.
  var childFeeds: [String: Feed] = [:]
  var nextNoticeCheck: Alarm?
  var quotas = QuotaShares(Budgets())
  var timetable = PollTimetable()
  var lostWork = LostWork()
  /// Whether the configuration has been reloaded since the program started.
  var hasReloaded = false
  private(set) lazy var watchedFiles = WatchedFiles(events: events, log: runtime.log) { [weak self] in
    self?.enqueue($0)
  }
  private(set) var pollsUnderWay = 0

  private let polls: PollRunner
  private let router: RecordRouter
  private let errors: ErrorReporter
  /// The feeds that have instances in their `due` queue, in the order in which they are served.
  private var queue = Deque<Feed>()
  private var queuedFeeds: Set<ObjectIdentifier> = []
  private lazy var idleMemory = IdleMemory(runtime: runtime)
  private lazy var jitters = Jitter(seed: runtime.seed)

  init(polls: PollRunner, router: RecordRouter, errors: ErrorReporter, runtime: Runtime, isOnce: Bool) {
    events = polls.events
    self.polls = polls
    self.router = router
    valueKeeper = router.valueKeeper
    self.errors = errors
    self.runtime = runtime
    self.isOnce = isOnce
  }

  var nextTime: Instant? { timetable.nextTime }
  var hasQueue: Bool { all.contains { !$0.due.isEmpty } }

  var instancesWithUnstoredPolls: [FeedInstance] {
    all.flatMap(\.instances.values).filter { $0.poll != nil || $0.batchOfLastPoll > events.committer.lastStoredBatch }
  }

  func save(_ instance: FeedInstance) {
    events.bufferedStore.put(instance.feed.tables.memories, instance.key.bytes, Row(instance.memory.bytes))
  }

  // MARK: Schedules

  /// Schedules the first poll of an instance that has just been loaded or resumed.
  func begin(_ instance: FeedInstance) {
    let feed = instance.feed
    instance.isNew = false
    forgetDepartedFollowers(of: instance)
    guard !feed.isPaused else { return pause(instance) }
    endPause(of: instance)
    guard !feed.isHeldForParent else { return }
    if !feed.knowsBehavior, feed.pollsUnderWay == 0, let each = loadParent(of: instance) {
      feed.learnBehavior(each: each, now: events.now)
    }
    guard !isOnce || !feed.isLeftOutOfRound else { return retire(instance) }
    let hasNewOptions =
      instance.memory.lastTurn != nil && instance.memory.options != feed.definition.source.fingerprint.low
    if hasNewOptions { instance.memory.goneInARow = 0 }
    let hasTurns = feed.definition.schedule != .never || feed.definition.isTrial || nextTurn(of: instance) != nil
    let isDueAtOnce =
      feed.behavior.lifetime.runsOn || !feed.behavior.watchedFiles.isEmpty || instance.hasNewParent
      || owesItemsToFollowers(instance) || (hasTurns && (isOnce || (hasNewOptions && feed.definition.cron == nil)))
    if let delay = lostWork.delay(of: .poll(feed: feed.name, each: instance.key), at: events.scheduler.uptime) {
      instance.notBefore = events.now + delay
      schedule(instance, for: isDueAtOnce ? events.now : nextTurn(of: instance))
    } else if isDueAtOnce {
      enqueue(instance)
    } else {
      schedule(instance)
    }
    if !isOnce { updateHealth(of: instance) }
  }

  /// A follower that leaves misses records, so it must be offered all items again if it comes back.
  func forgetDepartedFollowers(of instance: FeedInstance) {
    let followers = instance.feed.followers
    guard !instance.memory.followers.allSatisfy({ followers.contains($0) }) else { return }
    instance.memory.followers.removeAll { !followers.contains($0) }
    save(instance)
  }

  /// Whether the feeds below it have no other way to learn of its items than a poll that is made for them.
  func owesItemsToFollowers(_ instance: FeedInstance) -> Bool {
    instance.hasNewFollowers && !instance.feed.behavior.lifetime.runsOn
      && (instance.memory.lastTurn != nil || instance.poll != nil || instance.feed.definition.skipsFirstRun)
  }

  func schedule(_ instance: FeedInstance) { schedule(instance, for: nextTurn(of: instance)) }

  private func schedule(_ instance: FeedInstance, for turn: Instant?) {
    guard let turn = turn.map({ max($0, instance.notBefore) }) else {
      instance.next = nil
      return
    }
    let fraction = jitters.nextFraction()
    let jitter = instance.feed.definition.jitter
    let time = jitter == .zero ? turn : max(turn, events.now) + jitter * fraction
    instance.next = (jitter == .zero || events.now - turn < jitter ? turn : events.now, time)
    timetable.add(.poll, of: instance, at: time)
  }

  func renewClaim(of instance: FeedInstance) {
    let claim = claim(of: instance.feed, memory: instance.memory)
    quotas.replace(instance.claim, by: claim)
    instance.claim = claim
  }

  /// What the schedule of one value asks of the quotas.
  func claim(of feed: Feed, memory: FeedMemory) -> QuotaShares.Claim? {
    guard !feed.isPaused, feed.definition.schedule != .never else { return nil }
    return quotas.claim(
      plugin: feed.definition.source.name, host: memory.host, requestsAPoll: memory.requests, interval: feed.interval)
  }

  private func nextTurn(of instance: FeedInstance) -> Instant? {
    let feed = instance.feed
    let turns = Turns(
      schedule: feed.behavior.lifetime.runsOn ? .continuous : feed.definition.schedule, memory: instance.memory,
      pace: instance.claim.flatMap { quotas.pace($0) }, phase: instance.phase, isCrowded: feed.isCrowded,
      isPush: feed.behavior.lifetime.isPush)
    return turns.next(now: events.now)
  }

  func fireDue() {
    while let entry = timetable.popDue(by: events.now) {
      let instance = entry.instance
      if entry.purpose == .health {
        updateHealth(of: instance)
      } else if instance.claim != nil, let turn = nextTurn(of: instance), turn > events.now {
        // Other feeds have claimed a share of the quota since this poll was scheduled.
        schedule(instance)
      } else {
        enqueue(instance)
      }
    }
  }

  /// Puts a record on `health` if the instance's state has changed, and schedules the next check.
  ///
  /// - Parameter isMemoryChanged: saves the memory even if the state is the same.
  func updateHealth(of instance: FeedInstance, isMemoryChanged: Bool = false) {
    guard !instance.feed.isPaused else {
      if isMemoryChanged { save(instance) }
      return
    }
    let definition = instance.feed.definition
    if instance.poll?.isConnected == true { instance.memory.lastSuccess = events.now }
    let check = isOnce ? nil : Health.nextCheck(of: instance.memory, definition, after: events.now)
    let pending = instance.nextHealthCheck.flatMap { $0 > events.now ? $0 : nil }
    if let check, check < pending ?? .distantFuture {
      instance.nextHealthCheck = check
      timetable.add(.health, of: instance, at: check)
    }
    let health = Health(of: instance.memory, definition, at: events.now)
    let hasChanged = health != instance.memory.health
    instance.memory.health = health
    if hasChanged { errors.reportHealth(of: instance) }
    if hasChanged || isMemoryChanged { save(instance) }
  }

  // MARK: Polls

  /// Polls an instance as soon as there is room. If a poll is under way, another one follows it.
  func enqueue(_ instance: FeedInstance) {
    switch instance.activity {
    case .waiting:
      instance.activity = .due
      instance.feed.due.append(instance)
      addToQueue(instance.feed)
    case .polling: instance.isWantedAgain = true
    case .due, .retired: break
    }
  }

  /// Like `enqueue`, but a source that runs on is started again, since its poll would never end.
  func pollAnew(_ instance: FeedInstance) {
    if instance.feed.behavior.lifetime.runsOn, let poll = instance.poll {
      poll.cancel()
      endPoll(of: instance, becoming: .waiting)
    }
    enqueue(instance)
  }

  /// Starts the polls that are due, taking one from each feed in turn.
  func startDue() {
    while !queue.isEmpty, polls.backpressure.hasRoom, let feed = queue.popFirst() {
      queuedFeeds.remove(ObjectIdentifier(feed))
      guard feed.pollsUnderWay < feed.mostPolls(connections: polls.gate.connectionLimit) else { continue }
      if let instance = feed.due.popFirst(), case .due = instance.activity { startUnlessStreamsAreBehind(instance) }
      addToQueue(feed)
    }
  }

  /// Ends all work for an instance. A poll under way is cancelled, but the pages that it has read are kept.
  func retire(_ instance: FeedInstance) {
    instance.poll?.cancel()
    endPoll(of: instance, becoming: .retired)
    instance.next = nil
    instance.nextHealthCheck = nil
    instance.isWantedAgain = false
  }

  private func addToQueue(_ feed: Feed) {
    if !feed.due.isEmpty && queuedFeeds.insert(ObjectIdentifier(feed)).inserted { queue.append(feed) }
  }

  /// If the feed's streams have a long backlog, the instance goes back into the queue once they have caught up.
  private func startUnlessStreamsAreBehind(_ instance: FeedInstance) {
    let feed = instance.feed
    guard router.isBehind(feed: feed.name, each: instance.each?.value) else { return start(instance) }
    router.whenReady(forFeed: feed.name, each: instance.each?.value) { [weak self] in
      guard case .due = instance.activity else { return }
      feed.due.append(instance)
      self?.addToQueue(feed)
    }
  }

  private func start(_ instance: FeedInstance) {
    let feed = instance.feed
    let each = feed.definition.parent == nil ? instance.each : loadParent(of: instance)
    // Another node has removed the value, and its notice has not been read yet.
    guard each != nil || feed.definition.parent == nil else { return drop(instance) }
    // If the poll is on time, the next one is counted from when this one was due, so that the period does not drift.
    let slack = min(feed.interval / 10, .seconds(1))
    let isOnTime = instance.next.map { (.zero...slack).contains(events.now - $0.at) } ?? false
    let turn = isOnTime ? instance.next?.turn ?? events.now : events.now
    instance.next = nil
    pollsUnderWay += 1
    feed.pollsUnderWay += 1
    runtime.observer?(.began(feed: feed.name, at: events.now))
    let poll = FeedPoll(instance, each: each, turn: turn, polls: polls, router: router, errors: errors) {
      [unowned self] poll, end in
      updateHealth(of: instance, isMemoryChanged: true)
      if let end { finish(poll, of: instance, with: end) }
    }
    instance.activity = .polling(poll)
    guard isOnce && feed.behavior.lifetime.runsOn && feed.behavior.lifetime.restarts else { return }
    events.after(feed.definition.source.timeout) { [unowned self] in retire(instance) }
  }

  private func finish(_ poll: FeedPoll, of instance: FeedInstance, with end: PollEnd) {
    let feed = instance.feed
    let lifetime = feed.behavior.lifetime
    runtime.observer?(.ended(feed: feed.name, requests: end.requests, records: poll.emitted, failure: end.failure))
    instance.batchOfLastPoll = events.committer.openBatch
    endPoll(of: instance, becoming: !isOnce && lifetime.restarts ? .waiting : .retired)
    guard instance.isWaiting else { return }
    idleMemory.pollDidEnd(records: poll.emitted)
    renewClaim(of: instance)
    if lifetime.runsOn {
      instance.notBefore = events.now + Self.pauseBeforeRestart
    } else if feed.repeatsAtOnce && poll.emitted == 0 {
      instance.notBefore = poll.began + Self.shortestIdleLongPoll
    } else {
      instance.notBefore = .distantPast
    }
    if exchange(&instance.isWantedAgain, with: false) { enqueue(instance) } else { schedule(instance) }
  }

  private func endPoll(of instance: FeedInstance, becoming activity: FeedInstance.Activity) {
    if instance.poll != nil {
      pollsUnderWay -= 1
      instance.feed.pollsUnderWay -= 1
      addToQueue(instance.feed)
    }
    instance.activity = activity
  }
}
