import Platform
import PluginKit

/// Where one subscription's records come from. Only `interrupt` is called from another thread than the subscription's.
protocol RecordSource: AnyObject {
  /// Fixes the place at which the records start. It may block.
  func open() throws(SchedulerError)
  /// Blocks until there are records. Nil if there will be no more.
  func read() throws(SchedulerError) -> [Record]?
  /// Makes `open` and `read` return soon.
  func interrupt()
}

/// One subscriber and the thread that serves it. It reads one batch of records ahead of the demand, and no more.
final class RecordSubscription: Subscription, @unchecked Sendable {
  private struct State {
    /// Nil once it has been cancelled or completed.
    var subscriber: (any Subscriber<Record, SchedulerError>)?
    /// Nil at the end, so that a subscriber which keeps its subscription does not keep the engine.
    var source: (any RecordSource)?
    var demand = Demand.none
    var isOpened = false
    var isInterrupted = false
    var hasEnded = false
  }

  private let consumer: String?
  private let state = Locked(State())

  init(of source: any RecordSource, consumer: String?, for subscriber: any Subscriber<Record, SchedulerError>) {
    self.consumer = consumer
    state.withLock { state in
      state.subscriber = subscriber
      state.source = source
    }
  }

  /// - Parameter ended: is called last of all.
  func start(then ended: @escaping @Sendable () -> Void) {
    @Sendable func end(_ completion: Completion<SchedulerError>) {
      let subscriber = state.withLock { state in
        state.isOpened = true
        return state.subscriber.take()
      }
      _ = state.withLock { $0.source.take() }
      subscriber?.receive(completion: completion)
      ended()
      state.withLock { $0.hasEnded = true }
    }
    do { try startThread(named: "records") { end(self.run()) } } catch { end(.failure(error)) }
  }

  func request(_ more: Demand) { state.withLock { $0.demand += more } }

  func cancel() {
    let released = state.withLock { $0.subscriber.take() }
    interrupt()
    withExtendedLifetime(released) {}
  }

  /// Finishes the subscription, whether or not its records have all been delivered.
  func interrupt() {
    state.withLock { $0.isInterrupted = true }
    state.withLock { $0.source }?.interrupt()
  }

  func waitUntilOpened(atMost limit: Duration) { state.wait(atMost: limit) { $0.isOpened ? true : nil } }
  func waitUntilEnded(atMost limit: Duration) { state.wait(atMost: limit) { $0.hasEnded ? true : nil } }

  private func run() -> Completion<SchedulerError> {
    guard let source = state.withLock({ $0.source }) else { return .finished }
    do {
      try source.open()
      state.withLock { $0.isOpened = true }
      while let records = try source.read() {
        for record in records {
          guard deliver(record) else { return .finished }
        }
      }
      return .finished
    } catch {
      // An interruption closes what the source was reading, which is no failure.
      return state.withLock { $0.isInterrupted } ? .finished : .failure(error)
    }
  }

  /// Waits for demand. False if the subscription is interrupted first.
  private func deliver(_ record: Record) -> Bool {
    var subscriber: (any Subscriber<Record, SchedulerError>)?
    state.wait { state -> Bool? in
      if state.isInterrupted { return true }
      guard state.demand > .none else { return nil }
      state.demand -= .max(1)
      subscriber = state.subscriber
      return true
    }
    guard let subscriber else { return false }
    var record = record
    record.consumer = consumer
    request(subscriber.receive(record))
    return true
  }
}
