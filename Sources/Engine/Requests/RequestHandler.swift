import Configuration
import Control
import Store

/// A request that the engine can carry out. Each request of the module Control gets its handler by an extension in this
/// folder, which conforms to this protocol, to `StateRequest` or to `SessionRequest`.
protocol RequestHandler: ControlRequest {
  /// Called on the engine's thread. It must call `answer` once, on that thread.
  func handle(by supervisor: Supervisor, then answer: @escaping (ControlReply) -> Void)
}

/// A request that needs only the store, so that a command can also perform it while the program is not running.
package protocol StateRequest: ControlRequest {
  /// May block. A running engine calls it on the thread that writes, between two commits.
  func perform(on store: any Store, configuration: Configuration, now: Instant) throws(Refusal) -> JSONObject
}

extension Supervisor {
  /// Carries out a request. If it changes the state, the answer waits until the change is stored or dropped.
  func handle(_ request: any ControlRequest, then answer: @escaping (ControlReply) -> Void) {
    if let request = request as? any RequestHandler { return request.handle(by: self, then: answer) }
    guard let request = request as? any StateRequest else {
      return answer(.failure(.badRequest("the engine does not handle \(type(of: request).name)")))
    }
    let answer = Confined(answer, to: runtime.engine)
    runtime.writer.schedule { [store = runtime.store, configuration, now = runtime.engine.now] in
      let reply = Result { () throws(Refusal) in try request.perform(on: store, configuration: configuration, now: now)
      }
      answer.send { $0(reply) }
    }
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
