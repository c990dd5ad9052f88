import Hashing
import Platform
import PluginKit

/// A user and password in the `Authorization` header (RFC 7617).
package struct BasicAuth: AuthKind {
  package static let name = "basic"
  package static let summary = "A user and password."

  package struct Options: PluginOptions {
    @Option("The user's name.") var user: String
    @Secret("The password.") var password: String?

    package init() {}
  }

  private let user: String
  private let password: String

  package init(user: String, password: String) {
    self.user = user
    self.password = password
  }

  package init(options: Options) { self.init(user: options.user, password: options.password ?? "") }

  package init?(_ authentication: Authentication) {
    guard case .basic(let user, let password) = authentication else { return nil }
    self.init(user: user, password: password)
  }

  package var secrets: [String] { [password, encoded] }
  package var shownInTests: JSON { ["user": .string(user), "password": .string(password)] }

  package func authorize(_ exchange: inout Exchange, in context: AuthContext) {
    exchange.headers.replace("Authorization", with: "Basic " + encoded)
  }

  private var encoded: String { Bytes("\(user):\(password)".utf8).base64 }
}
