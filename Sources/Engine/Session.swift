import Configuration
import Gate
import Platform
import Store
import Streams

/// All that the engine holds in memory. After a failed commit it is dropped and made anew, as after a crash.
///
/// Everything happens in an `event`, whose effects commit together.
final class Session: StreamHost {
  /// The longest sleep. A step of the wall clock is noticed within this time.
  private static let longestSleep = Duration.seconds(15)
  private static let deadlinesAnEvent = 1000

  let runtime: Runtime
  let gate: Gate
  let bufferedStore: BufferedStore
  let isOnce: Bool
  private(set) var configuration = Configuration()
  private(set) var share = Share.all
  /// The time of the event at hand.
  private(set) var now: Instant
  private(set) var isOpen = true
  private(set) var isStopping = false
  /// Why polling is paused from outside.
  var pause: String?

  private(set) lazy var feeds = Feeds(in: self)
  private(set) lazy var graph = StreamGraph(host: self)
  private(set) lazy var committer = Committer(in: self)
  private(set) lazy var errors = ErrorReporter(in: self)
  var intake = LargeReplyQueue()
  var inputs: Inputs { Inputs(session: self) }

  /// Hears that the store has failed, and must abandon the session.
  var onFailure: ((StoreError) -> Void)?
  var onCommit: (() -> Void)?
  /// The leases that a commit must hold.
  var fence: () -> [Lease] = { [] }
  /// Whether the leases are known to hold. No poll or call starts otherwise.
  var isLeased: () -> Bool = { true }
  /// The names that sinks of other nodes read.
  var journaledForOthers: Set<String> = []
  /// For `run --once`: hears, once, that nothing is left to do.
  var onIdle: (() -> Void)?

  /// The names that some sink reads; only their records are journaled.
  private var journaled: Set<String> = []
  private var waitingForRoom = Deque<() -> Void>()
  private var lackedRoom = false
  private var alarm: (time: Instant, alarm: Alarm)?
  /// The wall clock less the uptime, which changes only when the clock is stepped.
  private var bootTime: Instant
  private var nextWorker = 0
  private var isInEvent = false

  init(runtime: Runtime, gate: Gate, isOnce: Bool) {
    (self.runtime, self.gate, self.isOnce) = (runtime, gate, isOnce)
    bufferedStore = BufferedStore(store: runtime.store)
    now = runtime.engine.now
    bootTime = now - runtime.engine.uptime
  }

  var log: Log { runtime.log }
  var hasRoom: Bool { committer.hasRoom && pause == nil && !isStopping && isLeased() }

  func configure(_ configuration: Configuration, share: Share) {
    event {
      (self.configuration, self.share) = (configuration, share)
      journaled = Set(configuration.sinks.flatMap(\.from))
      graph.configure(configuration.streams, inputs: Set(configuration.inputs.map(\.name)), isMine: share.owns(name:))
      inputs.start()
      feeds.configure(configuration, share: share)
      // A single round may end before any alarm, but must not leave out what was due when it began.
      if isOnce { graph.fireDeadlines(limit: Self.deadlinesAnEvent) }
    }
  }

  // MARK: Events

  /// Runs `body` and all that follows from it, then commits.
  func event(_ body: () -> Void) {
    guard isOpen else { return }
    guard !isInEvent else { return body() }
    isInEvent = true
    now = runtime.engine.now
    body()
    guard isOpen else { return }
    resumeWork()
    errors.publishWaiting()
    isInEvent = false
    if let failure = bufferedStore.failure { return fail(failure) }
    committer.commitSoon()
    setAlarm()
    if onIdle != nil { finishIfIdle() }
  }

  /// Runs `body` as an event after a delay, unless the session has closed.
  func after(_ delay: Duration, _ body: @escaping () -> Void) {
    runtime.engine.after(delay) { [weak self] in self?.event(body) }
  }

  func whenThereIsRoom(_ action: @escaping () -> Void) { waitingForRoom.append(action) }

  func startPoll(_ order: PollJob, read: @escaping (Poll, [PollEvent]) -> Void) -> Poll {
    nextWorker = (nextWorker + 1) % runtime.workers.count
    return Poll(order, on: runtime.workers[nextWorker], in: self, read: read)
  }

  private func resumeWork() {
    if committer.hasRoom { intake.handOver() }
    gate.isPaused = intake.isFull && !isStopping
    while hasRoom, let action = waitingForRoom.popFirst() { action() }
    if hasRoom && lackedRoom { graph.resumeCalls() }
    feeds.startDue()
    lackedRoom = !hasRoom
  }

  // MARK: Records

  /// Takes a record of a feed, an input, `errors` or `health` to the journal and through the streams.
  func publish(_ record: Record, from name: String) {
    if isJournaled(name) { bufferedStore.append(stream: name, body: record.journalBody) }
    graph.send(record, from: name)
  }

  func emit(_ record: Record, on stream: String) {
    errors.noteSuccess(of: stream)
    guard isJournaled(stream) else { return }
    bufferedStore.append(stream: stream, body: record.masked(by: log.secrets).journalBody)
  }

  func report(_ error: FetchError, stream: String, record: Record) { errors.report(error, of: stream, costing: record) }

  private func isJournaled(_ name: String) -> Bool { journaled.contains(name) || journaledForOthers.contains(name) }

  // MARK: Time

  private func setAlarm() {
    let deadline = committer.hasRoom ? graph.nextDeadline : nil
    guard !isStopping, let next = [feeds.nextTime, deadline].compactMap({ $0 }).min() else { return }
    guard next < alarm?.time ?? .distantFuture else { return }
    alarm?.alarm.cancel()
    let delay = min(max(next - now, .zero), Self.longestSleep)
    alarm = (now + delay, runtime.engine.after(delay) { [weak self] in self?.wake() })
  }

  private func wake() {
    alarm = nil
    event {
      let boot = now - runtime.engine.uptime
      if bootTime - boot > .seconds(2) { feeds.clockStepped(back: bootTime - boot) }
      bootTime = boot
      guard !isStopping else { return }
      feeds.fireDue()
      if committer.hasRoom { graph.fireDeadlines(limit: Self.deadlinesAnEvent) }
    }
  }

  // MARK: Ending

  var isWorking: Bool { feeds.pollsUnderWay > 0 || graph.isCalling || feeds.hasQueue }

  private func finishIfIdle() {
    guard committer.hasRoom else { return }
    guard !isWorking || pause != nil, let finish = onIdle.take() else { return }
    var hasFired = false
    event { hasFired = pause == nil && graph.flushDeadlines(limit: Self.deadlinesAnEvent) }
    guard hasFired else { return finish() }
    onIdle = finish
    after(.zero) {}
  }

  /// Cancels all work, and calls back when what has happened is stored, or cannot be.
  func stop(then done: @escaping () -> Void) {
    isStopping = true
    event(cancelWork)
    if let stall = committer.stall { fail(stall) }
    guard isOpen else { return done() }
    committer.whenStored { [self] _ in
      close()
      done()
    }
  }

  func fail(_ error: StoreError) { onFailure?(error) }

  /// Drops all that is not stored.
  func abandon(because error: StoreError) {
    close()
    committer.abandon(because: error)
    // Callers further up the stack hold the session unowned.
    runtime.engine.soon { withExtendedLifetime(self) {} }
  }

  private func cancelWork() {
    // Or each request that is closed would let one that waits leave, and spend quota for nothing.
    gate.isPaused = true
    feeds.close()
    graph.cancel()
    intake = LargeReplyQueue()
    gate.isPaused = false
  }

  private func close() {
    guard isOpen else { return }
    isOpen = false
    cancelWork()
    alarm.take()?.alarm.cancel()
    (onFailure, onCommit, onIdle, waitingForRoom) = (nil, nil, nil, Deque())
  }
}
