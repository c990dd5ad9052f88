import Platform
import Records

/// A request to the web sink.
struct WebRequest {
  static let longestBody = 1 << 20

  var method = "GET"
  var path: String
  var query: Parameters = [:]
  /// Names are in lower case.
  var headers: Parameters = [:]
  /// Nil if it was longer than `longestBody`.
  var body: Bytes? = []
}

/// The web sink's reply.
struct WebReply {
  enum Body {
    case whole(Bytes)
    /// Called on the connection's thread, where it may block, until it gives nil or the client leaves.
    case stream(() -> Bytes?)
  }

  var status = 200
  var contentType: String
  var headers: Parameters = [:]
  var body: Body
}

extension WebReply {
  init(status: Int = 200, json: JSON) {
    self.init(status: status, contentType: "application/json", body: .whole(json.serialized + "\n".utf8))
  }

  init(status: Int = 200, text: String, contentType: String = "text/plain; charset=utf-8") {
    self.init(status: status, contentType: contentType, body: .whole(Bytes(text.utf8)))
  }
}

/// Why a request is not carried out.
struct WebRefusal: Error {
  let status: Int
  let message: String

  init(_ status: Int, _ message: String) { (self.status, self.message) = (status, message) }
}
