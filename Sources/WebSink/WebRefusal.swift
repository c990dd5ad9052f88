import Control

/// Why the web sink does not carry out a request, with the HTTP status that says so.
struct WebRefusal: Error {
  let status: Int
  let message: String

  init(_ status: Int, _ message: String) {
    self.status = status
    self.message = message
  }

  init(_ refusal: Refusal) {
    switch refusal.cause {
    case .badRequest: self.init(400, refusal.description)
    case .unavailable: self.init(503, refusal.description)
    }
  }
}
