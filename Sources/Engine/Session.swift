import Configuration
import Gate
import Platform
import Store
import Streams

/// What a session needs from its owner.
protocol SessionDelegate: AnyObject {
  /// The leases that a commit must hold. There are none on a single machine.
  var leases: [Lease] { get }
  /// Whether those leases are certain to be valid. No poll or call starts otherwise.
  var holdsLeases: Bool { get }

  func sessionDidCommit()
  /// The store has failed. The delegate must abandon the session.
  func sessionDidFail(_ error: StoreError)
  /// The single round of `run --once` has nothing left to do.
  func sessionDidFinishRound()
}

/// All that the engine holds in memory. It connects the parts, and decides the order of their work within an event.
///
/// When the store fails, the session is dropped and a new one is made from the stored state, as after a crash.
final class Session {
  private static let mostDeadlinesAnEvent = 1000
  /// How long the end of a single round may fire timers before it lets a commit begin.
  private static let longestFlush = Duration.seconds(1)
  private static let pollsThatMakeLoad = 16

  let runtime: Runtime
  let events: EventRunner
  let backpressure: Backpressure
  let polls: PollRunner
  private(set) lazy var router = RecordRouter(
    graph: StreamGraph(host: self), valueKeeper: ValueKeeper(events: events, runtime: runtime),
    bufferedStore: events.bufferedStore, secrets: log.secrets)
  private(set) lazy var errors = ErrorReporter(events: events, router: router, log: log, isOnce: isOnce)
  private(set) lazy var inputs = Inputs(events: events, router: router, secrets: log.secrets)
  private(set) lazy var feeds = Feeds(polls: polls, router: router, errors: errors, runtime: runtime, isOnce: isOnce)
  private lazy var wakeTimer = WakeTimer(events: events) { [unowned self] in fireWhatIsDue() }

  /// Whether the configuration has been reloaded since the program started.
  var hasReloaded: Bool {
    get { feeds.hasReloaded }
    set { feeds.hasReloaded = newValue }
  }
  /// The batch that holds the latest start or result of a dependent call. It is nil until a call is made.
  var batchOfLastCall: Int?
  /// The part of the work that is this node's.
  private(set) var share = Share.all
  private weak var delegate: (any SessionDelegate)?
  /// Whether this is the single round of `run --once`.
  let isOnce: Bool
  private var isWaitingForEndOfRound: Bool

  init(runtime: Runtime, gate: Gate, clockSteps: ClockSteps, isOnce: Bool, delegate: any SessionDelegate) {
    self.runtime = runtime
    self.isOnce = isOnce
    self.delegate = delegate
    isWaitingForEndOfRound = isOnce
    events = EventRunner(runtime: runtime, clockSteps: clockSteps)
    backpressure = Backpressure(events: events, gate: gate) { [weak delegate] in delegate?.holdsLeases ?? false }
    polls = PollRunner(events: events, gate: gate, backpressure: backpressure, runtime: runtime)
    events.delegate = self
    events.committer.waitsForDiskSpace = !isOnce
    guard runtime.store is any SharedStore else { return }
    router.forwarder = RecordForwarder(
      events: events, backpressure: backpressure, graph: graph, errors: errors, runtime: runtime)
  }

  var graph: StreamGraph { router.graph }

  /// Whether any poll, call or forwarded record is under way or queued.
  var isWorking: Bool {
    feeds.pollsUnderWay > 0 || graph.isCalling || feeds.hasQueue || router.forwarder?.isBusy == true
  }

  func configure(_ configuration: Configuration, share: Share) {
    events.run {
      self.share = share
      events.committer.fitCommits(toStateOf: configuration.state.maxSize, streams: configuration.streams.count)
      router.valueKeeper.configure(configuration, share: share)
      polls.feedsWithListedValues = configuration.feedsWithListedValues
      polls.limits = configuration.limits
      polls.configuredSecrets = Secrets(configuration.secrets)
      router.namesReadHere = Set(configuration.sinks.flatMap(\.from))
      graph.configure(configuration, isMine: share.owns(name:))
      router.forwarder?.configure(share: share)
      takeRecordsLeftByCluster(configuration)
      inputs.configure(configuration, share: share)
      feeds.configure(configuration, share: share)
      // A single round may end before the timer first wakes, but must still fire the deadlines that are overdue.
      if isOnce { graph.fireDeadlines(limit: Self.mostDeadlinesAnEvent) }
    }
  }

  /// Delays the polls and calls that earlier sessions have lost repeatedly. It must be called before `configure`.
  func delay(_ lostWork: LostWork) {
    feeds.lostWork = lostWork
    guard let delay = lostWork.delay(of: .calls, at: events.scheduler.uptime) else { return }
    backpressure.areCallsDelayed = true
    events.after(delay) { [backpressure] in backpressure.areCallsDelayed = false }
  }

  /// Notes the polls and calls whose results are not stored, and which the next session will therefore repeat.
  func noteUnstoredWork(in lostWork: inout LostWork) {
    let uptime = events.scheduler.uptime
    for instance in feeds.instancesWithUnstoredPolls { lostWork.noteLoss(ofPoll: instance, at: uptime) }
    guard let batch = batchOfLastCall else { return }
    if graph.isCalling || batch > events.committer.lastStoredBatch { lostWork.noteLossOfCalls(at: uptime) }
  }

  /// Cancels all work, and calls back once the events so far are stored, or cannot be.
  func stop(then done: @escaping () -> Void) {
    events.committer.waitsForDiskSpace = false
    events.run(cancelWork)
    if let stall = events.committer.stall { storeDidFail(stall) }
    guard events.isOpen else { return done() }
    events.whenStored { [self] _ in
      close()
      done()
    }
  }

  /// Cancels all work, and drops what is not stored.
  func abandon(because error: StoreError) {
    close()
    events.committer.abandon(because: error)
    // Callers further up the stack hold unowned references to the session.
    events.scheduler.soon { withExtendedLifetime(self) {} }
  }

  private func fireWhatIsDue() {
    guard !backpressure.isStopping else { return }
    feeds.fireDue()
    if events.committer.hasRoom { graph.fireDeadlines(limit: Self.mostDeadlinesAnEvent) }
  }

  /// When no poll or call is left, the round takes its next step. When there is none, it is over.
  private func finishRoundIfIdle() {
    let isPaused = backpressure.pause?.stopsCalls == true
    var isIdle: Bool {
      events.committer.hasRoom && !(backpressure.pause == nil ? isWorking : !isPaused && graph.isCalling)
    }
    guard isIdle else { return }
    isWaitingForEndOfRound = false
    let end = events.scheduler.uptime + Self.longestFlush
    var hasFired = false
    // Go on while there is room. A held record that leaves before the next commit is never written to the store.
    repeat {
      events.run { hasFired = !isPaused && advanceRound() }
    } while hasFired && events.isOpen && isIdle && !graph.hasBacklog && events.scheduler.uptime < end
    if hasFired {
      isWaitingForEndOfRound = true
      events.after(.zero) {}
    } else {
      delegate?.sessionDidFinishRound()
    }
  }

  /// Begins the feeds that wait for their parents, or else fires deadlines early. Returns false if neither is left.
  private func advanceRound() -> Bool {
    func flushDeadlines() -> Bool { graph.flushDeadlines(limit: Self.mostDeadlinesAnEvent) }
    if graph.hasBacklog || feeds.nextGenerationReadsState, flushDeadlines() { return true }
    return feeds.beginNextGeneration() || flushDeadlines()
  }

  private func cancelWork() {
    backpressure.stop {
      feeds.close()
      graph.cancel()
    }
    wakeTimer.cancel()
  }

  private func close() {
    guard events.isOpen else { return }
    events.close()
    cancelWork()
    delegate = nil
  }
}

extension Session: EventDelegate {
  var leases: [Lease] { delegate?.leases ?? [] }
  var isUnderLoad: Bool { feeds.pollsUnderWay >= Self.pollsThatMakeLoad }

  func clockDidStep(by step: Duration) {
    wakeTimer.cancel()
    polls.gate.checkClock()
    feeds.clockDidStep(by: step)
    graph.clockStepped(by: step)
  }

  func eventWillEnd() {
    backpressure.resume { mayResumeCalls in
      if mayResumeCalls { graph.resumeCalls() }
      feeds.applyValueChanges()
      feeds.startDue()
    }
    errors.publishQueued()
  }

  func eventDidEnd() {
    let deadline = events.committer.hasRoom ? graph.nextDeadline : nil
    if !backpressure.isStopping {
      if let time = feeds.nextTime { wakeTimer.wake(by: time) }
      if let deadline { wakeTimer.wake(by: deadline) }
    }
    if isWaitingForEndOfRound { finishRoundIfIdle() }
  }

  func didCommit() { delegate?.sessionDidCommit() }

  func storeDidFail(_ error: StoreError) { delegate?.sessionDidFail(error) }
}
