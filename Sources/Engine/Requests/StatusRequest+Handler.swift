import Configuration
import Control

extension StatusRequest: RequestHandler {
  func handle(by supervisor: Supervisor, then answer: @escaping (ControlReply) -> Void) {
    handle(by: supervisor, waitingUntil: supervisor.runtime.engine.uptime + .seconds(2), then: answer)
  }

  /// A node that is just joining a cluster knows no feeds yet, so the answer waits a moment for it.
  private func handle(
    by supervisor: Supervisor, waitingUntil deadline: Duration, then answer: @escaping (ControlReply) -> Void
  ) {
    let engine = supervisor.runtime.engine
    if supervisor.leaseKeeper != nil, supervisor.session == nil, supervisor.pauseReason == nil, engine.uptime < deadline
    {
      engine.after(.milliseconds(20)) { handle(by: supervisor, waitingUntil: deadline, then: answer) }
      return
    }
    guard let feed else { return answer(.success(supervisor.status)) }
    answer(Result { () throws(Refusal) in try Self.status(ofFeed: feed, supervisor: supervisor) })
  }

  private static func status(ofFeed name: String, supervisor: Supervisor) throws(Refusal) -> JSONObject {
    _ = try supervisor.configuration.requestedFeed(name, secrets: supervisor.runtime.log.secrets)
    var status: JSONObject?
    if let session = supervisor.session { session.events.run { status = session.feeds.details(ofFeed: name) } }
    guard let status else { throw .unavailable(supervisor.pauseReason ?? "the feed is not running yet") }
    return status
  }
}
