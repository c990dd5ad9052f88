import Configuration
import Gate
import Platform
import Store

/// Keeps a session running. When the store fails, it drops the session and starts a new one from the stored state.
final class Supervisor {
  private static let longestRetryDelay = Duration.seconds(5)
  /// Failures of the store count as "in a row" unless they are this far apart.
  private static let timeToForgetFailure = Duration.seconds(60)

  let runtime: Runtime
  let gate: Gate
  private(set) var configuration = Configuration()
  private(set) var session: Session?
  /// Nil on a single machine.
  private(set) var leaseKeeper: LeaseKeeper?
  /// Whether this is the single round of `run --once`.
  private(set) var isOnce = false

  private var isStopped = false
  private var hasFailed = false
  private var pause: Backpressure.Pause?
  private var hasReloaded = false
  /// The failure of the store, until it can be written again.
  private var outage: StoreError?
  /// Damage does not go away by itself, so the next session reports it on `errors`.
  private var unreportedDamage: StoreError?
  private var failuresInARow = 0
  private var uptimeOfLastFailure = Duration.zero
  private lazy var clockSteps = ClockSteps(node: runtime.node)
  private var lostWork = LostWork()
  private var forgetting = Forgetting()
  private var onEndOfRound: (() -> Void)?
  /// Sinks open before the engine starts, so their clients' requests wait here. It is nil after the start.
  private var earlyRequests: [() -> Void]? = []

  init(runtime: Runtime) {
    var runtime = runtime
    if runtime.isReplay { runtime.store = ReplayStore.over(runtime.store) }
    self.runtime = runtime
    gate = Gate(
      transport: runtime.transport, store: runtime.store, scheduler: runtime.engine, writer: runtime.writer,
      log: runtime.log, isShared: runtime.store is any SharedStore, isReplay: runtime.isReplay)
    var jitter = Jitter(seed: runtime.seed)
    gate.random = { jitter.nextFraction() }
  }

  /// - Parameter onEndOfRound: if it is given, every feed is polled once, and it is called when all is stored.
  func start(_ configuration: Configuration, then onEndOfRound: (() -> Void)?) {
    isOnce = onEndOfRound != nil
    self.onEndOfRound = onEndOfRound
    if let store = runtime.store as? any SharedStore { leaseKeeper = LeaseKeeper(of: store, for: self, isOnce: isOnce) }
    adopt(configuration)
    startWork()
    if !isOnce { sweepDaily() }
    for request in earlyRequests.take() ?? [] { request() }
  }

  func whenStarted(_ request: @escaping () -> Void) {
    if earlyRequests == nil { request() } else { earlyRequests?.append(request) }
  }

  func reload(_ configuration: Configuration) {
    forgetting.setAside(whatLeaves: self.configuration, for: configuration, at: runtime.engine.uptime)
    hasReloaded = true
    session?.hasReloaded = true
    adopt(configuration)
    guard session != nil, mayWork else { return }
    startWork()
    sweep()
  }

  /// - Parameter done: is told whether anything failed in this run.
  func stop(then done: @escaping (_ hasFailed: Bool) -> Void) {
    isStopped = true
    stopSession { [self] in
      guard let leaseKeeper else { return done(hasFailed) }
      leaseKeeper.end { done(self.hasFailed) }
    }
  }

  private func adopt(_ configuration: Configuration) {
    self.configuration = configuration
    for secret in configuration.secrets { runtime.log.secrets.add(secret) }
    for value in configuration.possibleSecrets { runtime.log.secrets.add(value, as: .possible) }
    gate.configure(budgets: configuration.budgets, limits: configuration.limits)
    leaseKeeper?.configure(configuration)
  }

  // MARK: Sessions

  private var mayWork: Bool { !isStopped && leaseKeeper?.isWorking != false }

  /// Has the session work on this node's share of the configuration, and opens a session if there is none.
  func startWork() {
    guard mayWork else { return }
    guard let session else { return openSession() }
    session.configure(configuration, share: leaseKeeper?.share(of: configuration) ?? .all)
  }

  /// Ends the session, and calls back once its events are stored, or cannot be.
  func stopSession(then done: @escaping () -> Void) {
    guard let session else { return done() }
    session.stop { [self] in
      if session.errors.count > 0 { hasFailed = true }
      if self.session === session { self.session = nil }
      clockSteps.forget()
      done()
    }
  }

  /// Drops the session with all that it has not stored, as a crash would, and arranges for a new one.
  func dropSession(because error: StoreError) {
    if let session = session.take() {
      if session.errors.count > 0 { hasFailed = true }
      session.noteUnstoredWork(in: &lostWork)
      session.abandon(because: error)
    }
    guard !isOnce, !isStopped else {
      if outage == nil { runtime.log.error(error.description) }
      outage = error
      hasFailed = true
      isStopped = true
      onEndOfRound.take()?()
      return
    }
    if error.kind == .fenced {
      runtime.log.warning("other nodes have taken over work of this one; it goes on with what is left")
      clockSteps.forget()
    } else {
      if outage == nil { runtime.log.error("polling is paused: \(error)") }
      outage = error
    }
    if error.kind == .damaged { unreportedDamage = error }
    if let leaseKeeper { leaseKeeper.sessionWasDropped() } else { restartWhenStoreWorks() }
  }

  func noteRecovery() {
    if outage.take() != nil { runtime.log.info("the state can be written again; polling goes on") }
  }

  private func openSession() {
    let session = Session(runtime: runtime, gate: gate, clockSteps: clockSteps, isOnce: isOnce, delegate: self)
    self.session = session
    session.backpressure.pause = pause
    session.hasReloaded = hasReloaded
    session.router.namesReadElsewhere = leaseKeeper?.namesReadByAnyNode ?? []
    session.delay(lostWork)
    session.events.run {
      session.events.load(startWork)
      sweep()
      if let damage = unreportedDamage.take() {
        session.errors.report(FetchError(.plugin, damage.description), of: "state", costing: nil)
      }
    }
  }

  /// Tries an empty commit first, so that no service is asked while the store is known to be away. The commit runs on
  /// the writer, and so after any batch of the old session.
  private func restartWhenStoreWorks() {
    let uptime = runtime.engine.uptime
    failuresInARow = uptime - uptimeOfLastFailure < Self.timeToForgetFailure ? failuresInARow + 1 : 1
    uptimeOfLastFailure = uptime
    let delay = min(.milliseconds(100 << min(failuresInARow, 10)), Self.longestRetryDelay)
    let supervisor = Confined(self, to: runtime.engine)
    runtime.writer.schedule(after: delay) { [store = runtime.store] in
      let works = (try? store.commit(Batch(time: 0))) != nil
      supervisor.send { supervisor in
        guard !supervisor.isStopped else { return }
        guard works else { return supervisor.restartWhenStoreWorks() }
        supervisor.startWork()
        supervisor.session?.events.whenStored { if $0 == nil { supervisor.noteRecovery() } }
      }
    }
  }

  // MARK: Pausing and status

  /// - Parameter stopsCalls: if false, dependent calls that are queued go on, since that frees the space they take.
  func pausePolling(because reason: String?, stopsCalls: Bool = true) {
    pause = reason.map { Backpressure.Pause(reason: $0, stopsCalls: stopsCalls) }
    session?.events.run { session?.backpressure.pause = pause }
  }

  var pauseReason: String? {
    (outage ?? session?.events.committer.stall)?.description ?? leaseKeeper?.pauseReason ?? pause?.reason
  }

  var status: JSONObject {
    var status: JSONObject = ["feeds": [:], "inputs": [:], "budgets": gate.status, "paused": JSON(pauseReason)]
    status["streams"] = [:]
    if let session {
      session.events.run {
        status["feeds"] = session.feeds.status
        status["streams"] = session.graph.status
        status["inputs"] = session.inputs.status
        status["inputsSetAt"] = session.inputs.timesSet
      }
    }
    status["nodes"] = leaseKeeper?.status
    return status
  }

  // MARK: Forgetting

  /// In a cluster, the node that owns the empty name sweeps for all.
  private func sweep() {
    guard let session, session.share.owns(name: "") else { return }
    let events = session.events
    events.run {
      forgetting.sweep(configuration, in: events.bufferedStore, now: events.now, uptime: runtime.engine.uptime)
      if !runtime.isReplay { ReplayStore.discardCopies(in: events.bufferedStore) }
    }
  }

  private func sweepDaily() {
    runtime.engine.after(.seconds(86_400)) { [weak self] in
      self?.sweep()
      self?.sweepDaily()
    }
  }
}

extension Supervisor: SessionDelegate {
  var leases: [Lease] { leaseKeeper?.leases ?? [] }
  var holdsLeases: Bool { leaseKeeper?.holdsLeases ?? true }

  func sessionDidCommit() { noteRecovery() }

  func sessionDidFail(_ error: StoreError) { dropSession(because: error) }

  func sessionDidFinishRound() {
    if let pause, session?.isWorking == true {
      runtime.log.error("the round is cut short: \(pause.reason)")
      hasFailed = true
    }
    session?.events.whenStored { [self] _ in onEndOfRound.take()?() }
  }
}
