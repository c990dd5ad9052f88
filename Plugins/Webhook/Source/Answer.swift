import HTTPServer
import PluginKit

/// What the sender of a webhook is told.
struct Answer: Sendable {
  static let stored = Answer(200, "ok")
  static let unavailable = Answer(503, "the request may not have been stored; send it again")

  let status: Int
  let text: String

  init(_ status: Int, _ text: String) {
    self.status = status
    self.text = text
  }

  /// The answer to a request whose page is stored. It is a success only if no part of the body was left out.
  ///
  /// The errors may quote the configuration, so their words go only to `errors`.
  init(errors: [FetchError]) {
    self =
      switch errors.first?.kind {
      case nil: .stored
      case .decoding: Answer(400, "the body cannot be read")
      case .limit: Answer(413, "the body is too large")
      case .expression: Answer(422, "an item does not have the expected form")
      default: .unavailable
      }
  }

  var reply: WebReply {
    var reply = WebReply(status: status, text: text)
    if status == 405 { reply.headers["Allow"] = "POST, PUT" }
    if status == 503 { reply.headers["Retry-After"] = "1" }
    return reply
  }
}
