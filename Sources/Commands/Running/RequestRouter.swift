import Configuration
import Control
import Engine
import Platform

/// Takes the requests of a running program's sinks and clients. It answers those that need only the stored state, and
/// passes the others on to the engine.
final class RequestRouter: EngineControl {
  private let engine: Engine
  private let state: Locked<StoredState>

  init(engine: Engine, state: StoredState) {
    self.engine = engine
    self.state = Locked(state)
  }

  var configuration: Configuration { state.current.configuration }

  func adopt(_ configuration: Configuration) { state.withLock { $0.configuration = configuration } }

  func submit(_ request: any ControlRequest, then answer: @escaping @Sendable (ControlReply) -> Void) {
    guard let request = request as? any StateRequestHandler else { return engine.submit(request, then: answer) }
    answer(Result { () throws(Refusal) in try request.perform(on: state.current) })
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
