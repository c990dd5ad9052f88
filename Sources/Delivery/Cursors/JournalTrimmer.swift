import Configuration
import Platform
import Store

/// Decides when `Retention` trims the journal: at regular times, and early when the journal grows fast.
final class JournalTrimmer: Sendable {
  /// Returns the sinks whose unwritten records must be kept.
  /// - Parameter blockingSink: the sink whose records kept the state over `maxSize` at the last trim.
  typealias Readers = @Sendable (_ blockingSink: String?) throws(StoreError) -> [Retention.Reader]

  private struct State {
    var limits = StateDefinition()
    /// Nil before the start and after the stop.
    var readers: Readers?
    /// The count of committed bytes at which the next trim comes early.
    var nextTrimAt = 0
    var observation: (any AnyObject & Sendable)?
  }

  private let runtime: SinkRuntime
  private let scheduler: any Scheduler
  private let state = Locked(State())
  private let retention: Locked<Retention>

  init(_ runtime: SinkRuntime, on scheduler: any Scheduler) {
    self.runtime = runtime
    self.scheduler = scheduler
    retention = Locked(Retention(store: runtime.store, engine: runtime.engine, log: runtime.log))
  }

  /// Changes the sinks and then the limits while no trim runs, so that none overlooks a new cursor.
  /// - Parameter changeSinks: returns the servers that copy records from now on.
  func reconfigure(
    to limits: StateDefinition, _ changeSinks: () throws(StoreError) -> [any RecordCopier]
  ) throws(StoreError) {
    try retention.withLock { retention throws(StoreError) in
      retention.copies.copiers = try changeSinks()
      state.withLock { $0.limits = limits }
    }
  }

  func start(readers: @escaping Readers) {
    let observation = runtime.isOnce ? nil : runtime.store.observe { [weak self] in self?.trimIfGrown() }
    state.withLock { state in
      state.readers = readers
      state.observation = observation
    }
    scheduleTrim()
  }

  /// Trims once more, and calls back.
  func stop(then done: @escaping @Sendable () -> Void) {
    scheduler.schedule { [self] in
      trim()
      _ = state.withLock { exchange(&$0, with: State()) }
      done()
    }
  }

  func trim() {
    retention.withLock { retention in
      let current = state.current
      guard let readers = current.readers else { return }
      let nextTrimAt = runtime.store.bytesCommitted + Retention.growthBetweenTrims(maxSize: current.limits.maxSize)
      state.withLock { $0.nextTrimAt = nextTrimAt }
      let blockingSink = retention.blockingSink
      retention.trim(to: current.limits, at: scheduler.now) { () throws(StoreError) in try readers(blockingSink) }
    }
  }

  private func scheduleTrim() {
    let current = state.current
    guard current.readers != nil else { return }
    // Pausing ends `run --once`, so there a sink that is a moment behind must not cause a pause.
    let interval = runtime.isOnce ? Retention.longestInterval : Retention.interval(maxSize: current.limits.maxSize)
    scheduler.schedule(after: interval) { [weak self] in
      self?.trim()
      self?.scheduleTrim()
    }
  }

  /// A fast feed can fill a small state many times over between two of the regular trims.
  private func trimIfGrown() {
    let bytes = runtime.store.bytesCommitted
    let isDue = state.withLock { state in
      guard bytes >= state.nextTrimAt else { return false }
      state.nextTrimAt = .max
      return true
    }
    if isDue { scheduler.schedule { [weak self] in self?.trim() } }
  }
}
