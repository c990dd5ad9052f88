import Configuration
import Control

extension StatusRequest: RequestHandler {
  func handle(by supervisor: Supervisor, then answer: @escaping (ControlReply) -> Void) {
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
