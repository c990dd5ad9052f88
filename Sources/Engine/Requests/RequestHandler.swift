import Configuration
import Control
import Store

/// A request that the engine can carry out. It gets its handler by an extension in this folder, which conforms to this
/// protocol or to `SessionRequest`.
protocol RequestHandler: ControlRequest {
  /// Called on the engine's thread. It must call `answer` once, on that thread.
  func handle(by supervisor: Supervisor, then answer: @escaping (ControlReply) -> Void)
}

extension Supervisor {
  /// Carries out a request. If it changes the state, the answer waits until the change is stored or dropped.
  func handle(_ request: any ControlRequest, then answer: @escaping (ControlReply) -> Void) {
    guard let handler = request as? any RequestHandler else {
      return answer(.failure(.badRequest("the engine does not handle \(type(of: request).name)")))
    }
    handler.handle(by: self, then: answer)
  }

  /// Like `handle`, but a client is told when its change is waiting for room on a full disk, which may take hours.
  func handleForClient(_ request: any ControlRequest, then answer: @escaping (ControlReply) -> Void) {
    var pendingAnswer = Optional(answer)
    var nextCheck: Alarm?
    func checkSoon() {
      nextCheck = runtime.engine.after(.seconds(1)) { [weak self] in
        guard let stall = self?.session?.events.committer.stall else { return checkSoon() }
        pendingAnswer.take()?(.failure(.unavailable("\(stall); the request may still take effect once there is room")))
      }
    }
    handle(request) { reply in
      nextCheck.take()?.cancel()
      pendingAnswer.take()?(reply)
    }
    if pendingAnswer != nil { checkSoon() }
  }
}
