import PluginKit

/// A fixed token in the `Authorization` header (RFC 6750).
struct BearerAuth: AuthKind {
  static let name = "bearer"
  static let summary = "A token for `Authorization: Bearer`."
  static let isSecret = true

  private let token: String

  init?(options token: String) {
    guard !token.isEmpty else { return nil }
    self.token = token
  }

  init?(_ authentication: Authentication) {
    guard case .bearer(let token) = authentication else { return nil }
    self.token = token
  }

  var secrets: [String] { [token] }
  var shownInTests: JSON { .string(token) }

  func authorize(_ exchange: inout Exchange, in context: AuthContext) {
    exchange.headers.replace("Authorization", with: "Bearer " + token)
  }
}
