import Control
import Store

/// What a server with clients, the socket or the web sink, may use of the running program.
package struct ServerContext: Sendable {
  /// What stands for the sink's name on the private socket, which is no sink.
  package static let privateSocket = "private socket"

  /// The name of the sink that the server belongs to.
  package let sink: String
  /// The name under which that sink's rows are stored. It differs from `sink` after a rename.
  package var storedName: String
  package let store: any Store
  package let log: Log
  private let engine: any EngineControl
  private let describeSinks: @Sendable (_ head: Int) -> JSON

  /// - Parameter describeSinks: gives each sink's status by name, given the journal's newest `seq`.
  package init(
    sink: String, store: any Store, engine: any EngineControl, log: Log,
    describeSinks: @escaping @Sendable (_ head: Int) -> JSON
  ) {
    self.sink = sink
    storedName = sink
    self.store = store
    self.engine = engine
    self.log = log
    self.describeSinks = describeSinks
  }

  /// Carries out a client's request, and answers on any thread. A query may block on the store.
  package func submit(_ request: any ControlRequest, then answer: @escaping @Sendable (ControlReply) -> Void) {
    if var history = request as? HistoryRequest, sink != Self.privateSocket {
      history.sink = sink
      return engine.submit(history, then: answer)
    }
    guard let status = request as? StatusRequest, status.feed == nil else {
      return engine.submit(request, then: answer)
    }
    // The engine knows nothing of the sinks, so their part of the status is added here.
    let head: Int
    do { head = try store.head() } catch { return answer(.failure(.unavailable(error.description))) }
    let sinks = log.secrets.masked(describeSinks(head))
    engine.submit(status) { reply in
      answer(reply.map { JSONObject([("head", JSON(head))] + $0.map { ($0.key, $0.value) } + [("sinks", sinks)]) })
    }
  }
}
