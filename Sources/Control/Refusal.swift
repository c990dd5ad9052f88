/// Why a request was not carried out.
package struct Refusal: Error, Equatable, CustomStringConvertible {
  package enum Cause: String, Sendable {
    /// The request itself is wrong, so sending it again will not help.
    case badRequest
    /// The program cannot do it now, for example because the disk is full. The same request may succeed later.
    case unavailable
  }

  package let cause: Cause
  package let description: String

  package init(_ cause: Cause, _ description: String) {
    self.cause = cause
    self.description = description
  }

  package static func badRequest(_ message: String) -> Refusal { Refusal(.badRequest, message) }
  package static func unavailable(_ message: String) -> Refusal { Refusal(.unavailable, message) }
}
