/// Adds credentials to a request. The kinds of `auth` in the module `Auth` are the implementations.
///
/// The gate calls an authenticator on its own scheduler, and only for an origin that the configuration names.
package protocol Authenticator: Sendable {
  /// The kind's key under `auth`.
  static var name: String { get }

  /// The texts to mask if the service echoes them. They also tell this credential's rate limit from another's.
  var secrets: [String] { get }
  /// What a plugin's test case finds under `request.auth.NAME`.
  var shownInTests: JSON { get }

  /// The query parameters that `authorize` adds. Recordings leave them out, and a link's own ones are replaced.
  var addedParameters: [String] { get }

  /// Called just before each try is sent, also after a redirect within the origin, but never in a replay.
  /// An error fails the request.
  func authorize(_ exchange: inout Exchange, in context: AuthContext) throws(FetchError)

  /// Whether the reply calls for a second try with new credentials. The gate makes at most one for each request.
  /// By default no reply does.
  func refusal(in reply: HTTPReply, context: AuthContext) -> AuthRefusal?
}

extension Authenticator {
  package var shownInTests: JSON { true }
  package var addedParameters: [String] { [] }
  package func refusal(in reply: HTTPReply, context: AuthContext) -> AuthRefusal? { nil }
}

/// How clearly a reply says that the credentials were not accepted.
package enum AuthRefusal: Sendable {
  case certain
  /// The reply may have another cause. If a new session does not help, the gate ignores such replies for a while.
  case possible
}

/// What an authenticator knows about one try.
package struct AuthContext {
  package let now: Instant
  /// The current session of a kind that signs in first. Nil for other kinds, and in a replay.
  package var session: AuthSession?
  /// The reply that refused the previous try, for a kind that answers a challenge.
  package var refusedBy: HTTPReply?
  private let secrets: Secrets

  package init(now: Instant, secrets: Secrets) {
    self.now = now
    self.secrets = secrets
  }

  /// Masks a secret that was made for this try, such as a signed token.
  package func mask(_ secret: String) { secrets.add(signature: secret) }
}

/// What signing in gave. The gate stores it, shares it among requests and nodes, and masks its tokens.
package struct AuthSession: Equatable, Sendable {
  /// What later requests carry.
  package var token: String
  /// What the next sign-in needs. A session without one inherits that of the session before it.
  package var refreshToken: String?
  /// When to sign in again. Nil if the service did not say how long the session lasts.
  package var renewAt: Instant?
  /// Anything else that the kind wants to know at its next sign-in. It is not a secret.
  package var note: String?
  /// The cookies that signing in has set.
  package var cookies = CookieJar()

  package init(token: String, refreshToken: String? = nil, renewAt: Instant? = nil, note: String? = nil) {
    self.token = token
    self.refreshToken = refreshToken
    self.renewAt = renewAt
    self.note = note
  }

  /// What must be masked while the session is in use.
  package var secrets: [String] { [token] + (refreshToken.map { [$0] } ?? []) + cookies.secrets }
}
