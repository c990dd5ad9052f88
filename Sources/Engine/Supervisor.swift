import Configuration
import Gate
import Store

/// Keeps a session running: makes a new one when the store has failed the last, and passes on what is asked of it.
final class Supervisor {
  private static let longestWait = Duration.seconds(5)

  let runtime: Runtime
  let gate: Gate
  private(set) var configuration = Configuration()
  private(set) var session: Session?
  private(set) var leaseKeeper: LeaseKeeper?
  private(set) var isOnce = false
  private var isStopped = false
  private var pause: String?
  /// Why there is no session.
  private var outage: StoreError?
  private var failuresInARow = 0
  private var hasFailed = false
  private var onFinish: (() -> Void)?
  /// What clients have asked before the start, since sinks open first. Nil from then on.
  private var early: [() -> Void]? = []

  init(runtime: Runtime) {
    self.runtime = runtime
    gate = Gate(
      transport: runtime.transport, store: runtime.store, scheduler: runtime.engine, writer: runtime.writer,
      log: runtime.log, isShared: runtime.store is any SharedStore, isReplay: runtime.isReplay)
  }

  /// - Parameter finish: makes this a single round of polls, and hears of its end.
  func start(_ configuration: Configuration, then finish: (() -> Void)?) {
    (isOnce, onFinish) = (finish != nil, finish)
    take(configuration)
    if let store = runtime.store as? any SharedStore { leaseKeeper = LeaseKeeper(of: store, for: self, isOnce: isOnce) }
    applyShare()
    sweepDaily()
    for request in early.take() ?? [] { request() }
  }

  func whenStarted(_ request: @escaping () -> Void) {
    if early == nil { request() } else { early?.append(request) }
  }

  func reload(_ configuration: Configuration) {
    take(configuration)
    guard leaseKeeper?.reload() != false, session != nil else { return }
    applyShare()
    sweep()
  }

  private func take(_ configuration: Configuration) {
    self.configuration = configuration
    for secret in configuration.secrets { runtime.log.secrets.add(secret) }
    gate.configure(budgets: configuration.budgets, limits: configuration.limits)
  }

  private func open() {
    let session = Session(runtime: runtime, gate: gate, isOnce: isOnce)
    self.session = session
    session.pause = pause
    session.onFailure = { [unowned self] in lose(to: $0) }
    session.onCommit = { [unowned self] in noteRecovery() }
    if let leaseKeeper {
      session.fence = { [unowned leaseKeeper] in leaseKeeper.fence }
      session.isLeased = { [unowned leaseKeeper] in leaseKeeper.isLeased }
      session.journaledForOthers = leaseKeeper.board.names
    }
    if isOnce { session.onIdle = { [unowned self] in finish() } }
    session.event {
      applyShare()
      sweep()
    }
  }

  /// Has the session, or a new one, work on this node's share of the configuration.
  func applyShare() {
    guard !isStopped, leaseKeeper?.isWorking != false else { return }
    guard let session else { return open() }
    session.configure(configuration, share: leaseKeeper?.share(of: configuration) ?? .all)
  }

  /// Ends the session, and calls back when what has happened is stored, or cannot be.
  func suspend(then done: @escaping () -> Void) {
    guard let session else { return done() }
    session.stop { [self] in
      hasFailed = hasFailed || session.errors.count > 0
      if self.session === session { self.session = nil }
      done()
    }
  }

  func noteRecovery() {
    if outage.take() != nil { runtime.log.info("the state can be written again; polling goes on") }
    failuresInARow = 0
  }

  /// Drops the session, as a crash would.
  func lose(to error: StoreError) {
    hasFailed = hasFailed || session?.errors.count ?? 0 > 0
    session.take()?.abandon(because: error)
    guard !isOnce, !isStopped else {
      if outage == nil { runtime.log.error(error.description) }
      (outage, hasFailed, isStopped) = (error, true, true)
      return finish()
    }
    if error.kind == .fenced {
      runtime.log.warning("other nodes have taken over work of this one; it goes on with what is left")
    } else if outage == nil {
      runtime.log.error("polling is paused: \(error)")
      outage = error
    }
    if let leaseKeeper { return leaseKeeper.startOver() }
    failuresInARow += 1
    let wait = min(.milliseconds(100 << min(failuresInARow, 10)), Self.longestWait)
    // By way of the writer, which may still have a batch of the old session.
    let this = Confined(self, to: runtime.engine)
    runtime.writer.schedule(after: wait) { this.send { $0.applyShare() } }
  }

  private func finish() {
    if let pause, session?.isWorking == true {
      runtime.log.error("the round is cut short: \(pause)")
      hasFailed = true
    }
    guard let session else { return onFinish.take()?() ?? () }
    session.committer.whenStored { [self] _ in onFinish.take()?() }
  }

  /// - Parameter done: hears whether anything failed in this run.
  func stop(then done: @escaping (_ hasFailed: Bool) -> Void) {
    isStopped = true
    suspend { [self] in
      guard let leaseKeeper else { return done(hasFailed) }
      leaseKeeper.end { done(self.hasFailed) }
    }
  }

  // MARK: Requests

  func pausePolling(because reason: String?) {
    pause = reason
    session?.event { session?.pause = reason }
  }

  var pauseReason: String? {
    (outage ?? session?.committer.stall)?.description ?? leaseKeeper?.pauseReason ?? pause
  }

  var status: JSONObject {
    var status: JSONObject = ["feeds": [:], "inputs": [:], "budgets": gate.status, "paused": JSON(pauseReason)]
    if let session {
      session.event { (status["feeds"], status["inputs"]) = (session.feeds.status, session.inputs.status) }
    }
    status["nodes"] = leaseKeeper?.status
    return status
  }

  // MARK: Forgetting

  private func sweep() {
    guard let session, session.share.owns(name: "") else { return }
    session.event { Forgetting.sweep(configuration, in: session.bufferedStore, now: session.now) }
  }

  private func sweepDaily() {
    guard !isOnce else { return }
    runtime.engine.after(.seconds(86_400)) { [weak self] in
      self?.sweep()
      self?.sweepDaily()
    }
  }
}
