import Platform
import PluginKit

/// Why a token endpoint gave no token.
struct TokenError: Error {
  /// When two requests have failed, the one with the later cause in this list tells the user more.
  enum Cause: Comparable {
    /// The service did not recognize the client, perhaps only because of the way in which its secret was sent.
    case clientRefused
    case other
    case grantRefused
  }

  let error: FetchError
  let cause: Cause
}

extension AuthSession {
  /// Reads a token endpoint's reply, which is JSON or, from some services, a form.
  init(tokenReply result: Result<HTTPReply, FetchError>, at now: Instant) throws(TokenError) {
    let reply = try result.mapError { TokenError(error: $0, cause: .other) }.get()
    let fields = Self.fields(of: reply.body)
    guard reply.isSuccess, let token = fields["access_token"].string, !token.isEmpty, token.isFitForHeader else {
      throw Self.failure(status: reply.status, fields: fields)
    }
    self.init(token: token, refreshToken: fields["refresh_token"].string.flatMap { $0.isEmpty ? nil : $0 })
    if let seconds = fields["expires_in"].text.flatMap({ Double($0) }), seconds > 0, seconds < 1e10 {
      renewAt = now + .seconds(seconds - min(60, seconds / 10))
    }
  }

  private static func fields(of body: Bytes) -> JSON {
    if let json = try? JSON(parsing: body) { return json }
    let form = Parameters(encoded: Bytes(body.prefix(1 << 16)).text)
    return .object(JSONObject(form.entries.map { ($0, .string($1)) }))
  }

  private static func failure(status: Int, fields: JSON) -> TokenError {
    let words = ["error", "error_description", "message"].compactMap { fields[$0].text?.shortened(to: 300) }
    let message = (["tokenURL answered \(status) without a token"] + words).joined(separator: ": ")
    let kind = FetchError.Kind(signInStatus: status)
    let cause: TokenError.Cause =
      switch fields["error"].string {
      case "invalid_grant": .grantRefused
      case "invalid_client": .clientRefused
      default: status == 401 ? .clientRefused : .other
      }
    return TokenError(error: FetchError(kind, message, status: status), cause: cause)
  }
}
