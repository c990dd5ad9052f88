import Platform
import PluginKit

/// A request that an `HTTPServer` has received.
package struct WebRequest: Sendable {
  package let method: String
  package let path: String
  package let query: Parameters
  /// The names are in lower case.
  package let headers: Parameters
  /// The body, which is in a temporary file if it is large. Nil if it is longer than the limit, or has yet to arrive.
  package internal(set) var content: ReplyBody?

  package var body: Bytes? { try? content?.load() }
}

/// What is to become of a request whose headers have arrived.
package enum WebScreening {
  /// The reply is sent at once, and the connection is closed.
  case refuse(WebReply)
  /// `handle` is called when the body has arrived, or as soon as it is known to be too long.
  case accept(maxBodyLength: Int, handle: (WebRequest) -> WebReply)
}

/// What an `HTTPServer` sends back.
package struct WebReply {
  package enum Body {
    case whole(Bytes)
    /// The closure returns the next piece, or nil to end the reply. It is called on the connection's thread, and may
    /// block. The server learns that the client has left only by sending, so a closure that waits for long should ask
    /// `hasClientClosed` now and then, and return some harmless bytes if it has.
    case stream((_ hasClientClosed: () -> Bool) -> Bytes?)
  }

  package var status = 200
  package var contentType: String
  package var headers: Parameters
  package var body: Body

  package init(contentType: String, headers: Parameters = [:], body: Body) {
    self.contentType = contentType
    self.headers = headers
    self.body = body
  }

  package init(json: JSON) { self.init(contentType: "application/json", body: .whole(json.serialized + "\n".utf8)) }

  package init(status: Int = 200, text: String, contentType: String = "text/plain; charset=utf-8") {
    self.init(contentType: contentType, body: .whole(Bytes(text.utf8)))
    self.status = status
  }
}
