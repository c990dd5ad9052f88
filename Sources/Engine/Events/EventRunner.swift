import PluginKit
import Store

/// Is told about the stages of each event, and about the outcome of commits.
protocol EventDelegate: AnyObject {
  /// The leases that a commit must hold.
  var leases: [Lease] { get }
  /// Whether so much work is under way that more events are sure to follow soon.
  var isUnderLoad: Bool { get }

  /// Called at the start of an event if the wall clock has been set since the last one. A negative step sets it back.
  func clockDidStep(by step: Duration)
  /// Called at the end of each event. What it does is still part of the event.
  func eventWillEnd()
  func eventDidEnd()
  func didCommit()
  /// A read or a commit has failed, so what the engine holds in memory can no longer be trusted.
  func storeDidFail(_ error: StoreError)
}

/// Runs events, such as a page, the end of a poll, a deadline or a request. All effects of an event commit together.
final class EventRunner {
  let scheduler: any Scheduler
  /// The state, including the changes that are not committed yet.
  let bufferedStore: BufferedStore
  private(set) lazy var committer = Committer(for: self, runtime: runtime)
  weak var delegate: (any EventDelegate)?

  /// The wall-clock time at which the current event began.
  private(set) var now: Instant
  /// False once the runner is closed. From then on, events are ignored.
  private(set) var isOpen = true

  private let runtime: Runtime
  private let clockSteps: ClockSteps
  private var clock: WallClock
  private var isInEvent = false

  init(runtime: Runtime, clockSteps: ClockSteps) {
    self.runtime = runtime
    self.clockSteps = clockSteps
    scheduler = runtime.engine
    bufferedStore = BufferedStore(store: runtime.store)
    clock = WallClock(of: scheduler)
    now = scheduler.now
  }

  /// Runs `body` and all that follows from it, then commits. Inside an event, `body` becomes part of that event.
  func run(_ body: () -> Void) {
    scheduler.assertIsCurrent()
    guard isOpen else { return }
    guard !isInEvent else { return body() }
    isInEvent = true
    let reading = clock.read()
    now = reading.now
    if let step = reading.step { applyClockStep(step) }
    body()
    guard isOpen else { return }
    delegate?.eventWillEnd()
    isInEvent = false
    if let failure = bufferedStore.failure {
      delegate?.storeDidFail(failure)
      return
    }
    committer.commitSoon()
    delegate?.eventDidEnd()
  }

  /// Runs the event in which a new session loads the state.
  ///
  /// If the state has missed a step of the clock, it is loaded at the time that the clock would show without that step,
  /// and the step is then applied like any other.
  func load(_ body: () -> Void) {
    run {
      let storedBootTime = clockSteps.storedBootTime(in: bufferedStore, present: clock.bootTime)
      guard clock.isStep(to: storedBootTime) else { return body() }
      let step = clock.bootTime - storedBootTime
      now -= step
      body()
      now += step
      applyClockStep(step)
    }
  }

  private func applyClockStep(_ step: Duration) {
    clockSteps.noteStep(to: clock.bootTime, in: bufferedStore)
    delegate?.clockDidStep(by: step)
  }

  /// Runs `body` as an event after a delay, unless the runner has been closed by then.
  @discardableResult
  func after(_ delay: Duration, _ body: @escaping () -> Void) -> Alarm {
    scheduler.after(delay) { [weak self] in self?.run(body) }
  }

  /// Calls back once all events so far are stored, or with the reason why they cannot be.
  func whenStored(_ action: @escaping (StoreError?) -> Void) { committer.whenStored(action) }

  func close() {
    isOpen = false
    delegate = nil
  }
}
