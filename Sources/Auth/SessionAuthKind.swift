import PluginKit

/// A kind of `auth` that signs in first, and then uses that session for many requests.
///
/// The gate stores the session and passes it to `authorize`. It signs in again at the session's `renewAt`, or after a
/// `refusal`, and does so once however many requests or nodes are waiting.
package protocol SessionAuthKind: AuthKind {
  /// What messages call the stored session, as in "cannot save the OAuth 2 tokens".
  static var sessionName: String { get }
  /// The key under which the session is stored. Requests with the same key share a session. It must hold no secret.
  var sessionKey: [UInt8] { get }
  /// Whether it signs in as a user, whose account a few wrong tries may lock. The gate then pauses after a refusal.
  var sendsPassword: Bool { get }

  /// Signs in, and calls `then` exactly once. It is never cancelled. A failure fails all the requests that wait for it.
  func signIn(
    replacing previous: AuthSession?, in context: SignInContext,
    then: @escaping (Result<AuthSession, FetchError>) -> Void)
}

/// What a kind may use while it signs in.
package struct SignInContext {
  package typealias Send = (HTTPRequest, _ then: @escaping (Result<HTTPReply, FetchError>) -> Void) -> Void

  /// Sends a request through the gate, with the feed's proxy and certificates. The request is never recorded.
  /// Its origin counts as one that the configuration names, so its URL must come from the kind's options.
  package let send: Send
  private let scheduler: any Scheduler
  private let secrets: Secrets

  package init(scheduler: any Scheduler, secrets: Secrets, send: @escaping Send) {
    self.scheduler = scheduler
    self.secrets = secrets
    self.send = send
  }

  package var now: Instant { scheduler.now }

  /// Masks a secret that was made for this sign-in, such as a signed assertion.
  package func mask(_ secret: String) { secrets.add(passing: secret) }
}

extension FetchError.Kind {
  /// What a failed sign-in means. Services refuse credentials with all kinds of 4xx, and even with a 200.
  init(signInStatus status: Int) { self = status == 429 ? .quota : status >= 500 ? .http : .auth }
}
