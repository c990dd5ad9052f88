import Configuration
import Hashing
import Platform
import Store

/// Runs the feeds: starts each poll when it is due and there is room, and schedules the next.
final class Feeds {
  /// A `continuous` poll that brought nothing is not repeated sooner than this, in case the service does not hold it.
  private static let leastIdleTurn = Duration.milliseconds(100)

  unowned let session: Session
  var all: [Feed] = []
  var quotas = QuotaShares(Budgets())
  var watchedFiles = WatchedFiles()
  private var timetable = PollTimetable()
  /// Feeds with instances in their `due` queue.
  private var queued = Deque<Feed>()
  private var queuedNames: Set<ObjectIdentifier> = []
  private var jitters: UInt64 = 0
  private(set) var pollsUnderWay = 0

  init(in session: Session) { self.session = session }

  var nextTime: Instant? { timetable.nextTime }
  var hasQueue: Bool { all.contains { !$0.due.isEmpty } }

  func save(_ instance: FeedInstance) {
    session.bufferedStore.put(instance.feed.tables.memories, instance.key.bytes, Row(instance.memory.bytes))
  }

  // MARK: Schedules

  /// Gives an instance its first turn of this run, or of this configuration.
  func begin(_ instance: FeedInstance) {
    let (feed, memory) = (instance.feed, instance.memory)
    let isEdited = memory.lastTurn != nil && memory.options != feed.definition.source.fingerprint.low
    if session.isOnce || feed.behavior.lifetime.runsOn || (isEdited && !feed.definition.isCron)
      || !feed.behavior.watchedFiles.isEmpty
    {
      enqueue(instance)
    } else {
      schedule(instance)
    }
    if !session.isOnce && checkHealth(of: instance) { save(instance) }
  }

  func schedule(_ instance: FeedInstance, notBefore earliest: Instant = .distantPast) {
    guard let turn = nextTurn(of: instance).map({ max($0, earliest) }) else {
      instance.next = nil
      return
    }
    jitters += 1
    let chance = Double(Digest(high: session.runtime.seed, low: jitters).followed(by: instance.key).low >> 11) * 0x1p-53
    let jitter = instance.feed.definition.jitter
    let time = jitter == .zero ? turn : max(turn, session.now) + jitter * chance
    instance.next = (jitter == .zero || session.now - turn < jitter ? turn : session.now, time)
    timetable.add(.poll, of: instance, at: time)
  }

  func renewClaim(of instance: FeedInstance) {
    let claim = quotas.claim(
      plugin: instance.feed.definition.source.name, host: instance.memory.host, requestsAPoll: instance.memory.requests,
      interval: instance.feed.interval)
    quotas.replace(instance.claim, by: claim)
    instance.claim = claim
  }

  private func nextTurn(of instance: FeedInstance) -> Instant? {
    let feed = instance.feed
    let turns = Turns(
      schedule: feed.behavior.lifetime.runsOn ? .continuous : feed.definition.schedule, memory: instance.memory,
      pace: instance.claim.flatMap { quotas.pace($0) }, phase: instance.phase, isCrowded: feed.isCrowded)
    return turns.next(now: session.now)
  }

  func fireDue() {
    while let entry = timetable.popDue(by: session.now) {
      let instance = entry.instance
      if entry.purpose == .health {
        if checkHealth(of: instance) { save(instance) }
      } else if instance.claim != nil, let turn = nextTurn(of: instance), turn > session.now {
        // Other feeds have claimed the quota since this turn was set.
        schedule(instance)
      } else {
        enqueue(instance)
      }
    }
  }

  /// Keeps periods as they were when the wall clock steps back. A step forward is time that has passed.
  func clockStepped(back step: Duration) {
    for instance in all.flatMap(\.instances.values) {
      // As in Vixie cron, a small step does not repeat a turn.
      if instance.feed.definition.isCron, step < .seconds(3 * 3600) { continue }
      instance.memory.lastTurn = instance.memory.lastTurn.map { $0 - step }
      instance.memory.since = min(instance.memory.since, session.now)
      if case .waiting = instance.activity { schedule(instance) }
    }
  }

  /// Puts a record on `health` if the state has turned, and says whether it has.
  @discardableResult
  func checkHealth(of instance: FeedInstance) -> Bool {
    let definition = instance.feed.definition
    let check = session.isOnce ? nil : Health.nextCheck(of: instance.memory, definition, after: session.now)
    let pending = instance.nextHealthCheck.flatMap { $0 > session.now ? $0 : nil }
    if let check, check < pending ?? .distantFuture {
      instance.nextHealthCheck = check
      timetable.add(.health, of: instance, at: check)
    }
    let health = Health(of: instance.memory, definition, at: session.now)
    guard health != instance.memory.health else { return false }
    instance.memory.health = health
    session.errors.reportHealth(of: instance)
    return true
  }

  // MARK: Polls

  /// Polls an instance as soon as there is room; if a poll is under way, once more after it.
  func enqueue(_ instance: FeedInstance) {
    switch instance.activity {
    case .waiting:
      instance.activity = .due
      instance.feed.due.append(instance)
      noteQueue(of: instance.feed)
    case .polling: instance.isWantedAgain = true
    case .due, .retired: break
    }
  }

  private func noteQueue(of feed: Feed) {
    if !feed.due.isEmpty && queuedNames.insert(ObjectIdentifier(feed)).inserted { queued.append(feed) }
  }

  /// Starts due polls, a feed at a time in turn.
  func startDue() {
    while session.hasRoom, let feed = queued.popFirst() {
      queuedNames.remove(ObjectIdentifier(feed))
      guard feed.pollsUnderWay < feed.mostPolls(connections: session.gate.connectionLimit) else { continue }
      if let instance = feed.due.popFirst(), case .due = instance.activity { start(instance) }
      noteQueue(of: feed)
    }
  }

  private func start(_ instance: FeedInstance) {
    // A turn that is kept on time is the base of the next, so that a period does not drift.
    let slack = min(instance.feed.interval / 10, .seconds(1))
    let isOnTime = instance.next.map { (.zero...slack).contains(session.now - $0.at) } ?? false
    let turn = isOnTime ? instance.next?.turn ?? session.now : session.now
    let began = session.now
    instance.next = nil
    (pollsUnderWay, instance.feed.pollsUnderWay) = (pollsUnderWay + 1, instance.feed.pollsUnderWay + 1)
    let poll = FeedPoll(instance, turn: turn, in: session) { [unowned self] emitted in
      release(instance, to: .waiting)
      goOn(with: instance, began: began, emitted: emitted)
    }
    instance.activity = .polling(poll)
    guard session.isOnce && instance.feed.behavior.lifetime == .stream else { return }
    session.after(instance.feed.definition.source.timeout) { [unowned self] in retire(instance) }
  }

  private func goOn(with instance: FeedInstance, began: Instant, emitted: Int) {
    let lifetime = instance.feed.behavior.lifetime
    guard !session.isOnce && lifetime.restarts else {
      instance.activity = .retired
      return
    }
    renewClaim(of: instance)
    if instance.isWantedAgain {
      instance.isWantedAgain = false
      return enqueue(instance)
    }
    let isIdleLongPoll = instance.feed.definition.schedule == .continuous && emitted == 0
    let earliest =
      lifetime.runsOn ? session.now + .seconds(1) : isIdleLongPoll ? began + Self.leastIdleTurn : .distantPast
    schedule(instance, notBefore: earliest)
  }

  /// Ends all work for an instance. A poll under way is cancelled; the pages that it has read stay.
  func retire(_ instance: FeedInstance) {
    if case .polling(let poll) = instance.activity { poll.cancel() }
    release(instance, to: .retired)
    (instance.next, instance.nextHealthCheck) = (nil, nil)
  }

  private func release(_ instance: FeedInstance, to activity: FeedInstance.Activity) {
    if case .polling = instance.activity {
      (pollsUnderWay, instance.feed.pollsUnderWay) = (pollsUnderWay - 1, instance.feed.pollsUnderWay - 1)
      noteQueue(of: instance.feed)
    }
    instance.activity = activity
  }
}
