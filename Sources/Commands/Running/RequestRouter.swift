import Configuration
import Control
import Engine
import Platform

/// Takes the requests of a running program's sinks and clients. It answers those that need only the stored state, and
/// passes the others on to the engine.
final class RequestRouter: EngineControl {
  private let engine: Engine
  private let orders: OrderWatcher
  private let state: Locked<StoredState>

  init(engine: Engine, orders: OrderWatcher, state: StoredState) {
    self.orders = orders
    self.engine = engine
    self.state = Locked(state)
  }

  var configuration: Configuration { state.current.configuration }

  func adopt(_ configuration: Configuration) { state.withLock { $0.configuration = configuration } }

  func submit(_ request: any ControlRequest, then answer: @escaping @Sendable (ControlReply) -> Void) {
    guard let request = request as? any StateRequestHandler else { return engine.submit(request, then: answer) }
    let perform: @Sendable () -> ControlReply = { [state] in
      Result { () throws(Refusal) in try state.current.perform(request) }
    }
    // The caller of a query expects it to block, but the caller of a change does not.
    guard type(of: request).kind == .change else { return answer(perform()) }
    orders.scheduler.schedule { [orders] in
      let reply = perform()
      orders.noteOwnOrder()
      answer(reply)
    }
  }

  func report(_ report: any SinkReport, then answer: @escaping @Sendable () -> Void) {
    engine.report(report, then: answer)
  }

  func send(
    _ request: HTTPRequest, policy: RequestPolicy,
    then answer: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void
  ) -> @Sendable () -> Void {
    engine.send(request, policy: policy, then: answer)
  }

  func pausePolling(because reason: String?, stopsCalls: Bool) {
    engine.pausePolling(because: reason, stopsCalls: stopsCalls)
  }
}
