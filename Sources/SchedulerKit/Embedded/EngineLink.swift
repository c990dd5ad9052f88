import Control
import Delivery
import Platform
import Store

/// The way from an embedding program's threads to its engine and store, which exist only between start and stop.
final class EngineLink: Sendable {
  struct State {
    /// Nil before the start and after the stop.
    var context: ServerContext?
    /// Rises whenever the journal has grown.
    var commits = 0
    var isEnding = false
    fileprivate var observation: (any AnyObject & Sendable)?
  }

  private let state = Locked(State())

  var current: State { state.current }
  var isEnding: Bool { current.isEnding }

  func open(_ context: ServerContext) {
    let observation = context.store.observe { [state] in state.withLock { $0.commits += 1 } }
    state.withLock { state in
      state.context = context
      state.observation = observation
    }
  }

  /// Says that the engine has stopped, so no more records or replies will come.
  func end() { _ = state.withLock { exchange(&$0, with: State(isEnding: true)) } }

  /// Blocks until the condition holds. It is tested again after each change, and after `wake`.
  func wait(atMost limit: Duration? = nil, until condition: (State) -> Bool) {
    state.wait(atMost: limit) { condition($0) ? true : nil }
  }

  func wake() { state.withLock { _ in } }

  func context() throws(SchedulerError) -> ServerContext {
    let state = current
    if let context = state.context { return context }
    throw state.isEnding ? .stopped : SchedulerError(.badRequest, "the scheduler is not running; call start() first")
  }

  /// Blocks until the engine has answered or stopped.
  func submit(_ request: any ControlRequest, in context: ServerContext) throws(SchedulerError) -> JSONObject {
    let answer = Locked<ControlReply?>(nil)
    context.submit(request) { [self] reply in
      answer.withLock { $0 = reply }
      wake()
    }
    wait { $0.isEnding || answer.current != nil }
    guard let reply = answer.current else { throw SchedulerError(.noReply, "the scheduler stopped before it answered") }
    do { return try reply.get() } catch {
      throw SchedulerError(Refusal(error.cause, context.log.secrets.masked(error.description)))
    }
  }

  func ack(_ seq: Int, of consumer: Consumer) throws(SchedulerError) {
    let context = try context()
    let head = try context.withStore { store throws(StoreError) in try store.head() }
    guard seq <= head else { throw SchedulerError(.badRequest, "seq is past the newest record, \(head)") }
    try context.withStore { store throws(StoreError) in try consumer.ack(seq, in: store) }
  }
}

extension ServerContext {
  fileprivate func withStore<Value>(_ body: (any Store) throws(StoreError) -> Value) throws(SchedulerError) -> Value {
    do { return try body(store) } catch { throw SchedulerError(.unavailable, log.secrets.masked(error.description)) }
  }
}
