import Auth
import Platform
import PluginKit
import Store

/// Gives out the sessions of the auth kinds that sign in first. It signs in once, however many requests or nodes ask.
///
/// A sign-in is never cancelled, because its reply may hold the only valid refresh token.
final class SessionKeeper {
  struct Grant {
    let session: AuthSession
    /// Whether the session was made while the request waited, so that it cannot have expired.
    let isNew: Bool
  }

  typealias Answer = (Result<Grant, FetchError>) -> Void

  /// A request's need for a session.
  struct Need {
    let kind: any SessionAuthKind
    /// A token that the service has just refused.
    let refusedToken: String?
    /// Sends the requests of a sign-in.
    let send: SignInContext.Send
    /// The longest that one of those requests may take.
    let timeout: Duration
  }

  private enum Step: Sendable {
    case use(AuthSession)
    case waitForAnotherNode
    case leaveToLender
    case signIn(replacing: AuthSession?)
  }

  /// How long possible refusals are ignored after a new session has not helped.
  private static let pauseAfterUselessSignIn = Duration.seconds(600)

  private let state: GateState
  private let isShared: Bool
  private var sessions: [Bytes: AuthSession] = [:]
  private var waiting: [Bytes: [Answer]] = [:]
  /// By key, the uptime until which possible refusals are ignored.
  private var pausedUntil: [Bytes: Duration] = [:]
  private var refusedPasswords = RefusedPasswords()

  init(state: GateState, isShared: Bool) {
    self.state = state
    self.isShared = isShared
  }

  /// Answers with a usable session, perhaps before it returns.
  func session(for need: Need, then: @escaping Answer) {
    let key = need.kind.sessionKey
    if waiting[key] == nil, let session = sessions[key],
      session.isUsable(at: state.scheduler.now, refusedToken: need.refusedToken)
    {
      mask(session)
      return then(.success(Grant(session: session, isNew: false)))
    }
    if waiting[key] == nil, let error = refusedPasswords.pause(of: need.kind, at: state.scheduler.uptime) {
      return then(.failure(error))
    }
    waiting[key, default: []].append(then)
    if waiting[key]?.count == 1 { consultStore(for: need) }
  }

  /// Whether a reply that only may mean an expired session is worth a new sign-in.
  func heedsPossibleRefusals(of kind: any SessionAuthKind) -> Bool {
    pausedUntil[kind.sessionKey].map { $0 <= state.scheduler.uptime } ?? true
  }

  /// Without this pause, each request for a forbidden address would sign in again.
  func noteUselessSignIn(of kind: any SessionAuthKind) {
    pausedUntil[kind.sessionKey] = state.scheduler.uptime + Self.pauseAfterUselessSignIn
  }

  /// The service has refused a sign-in, or the session that a sign-in has just given.
  func noteRefusal(of kind: any SessionAuthKind, _ message: String) {
    refusedPasswords.add(kind, message: message, at: state.scheduler.uptime)
  }

  func noteSuccess(of kind: any SessionAuthKind) { refusedPasswords.remove(kind) }

  private func mask(_ session: AuthSession) {
    for secret in session.secrets { state.log.secrets.add(passing: secret) }
  }

  private func consultStore(for need: Need) {
    let claimLength = need.timeout * 2 + .seconds(5)
    let configuredSecrets = need.kind.secrets
    state.updateSession(under: need.kind.sessionKey) { [isShared, refused = need.refusedToken] row, now -> Step in
      if let session = row.session, session.isUsable(at: now, refusedToken: refused) { return .use(session) }
      if row.isBorrowed, let token = row.session?.refreshToken, !configuredSecrets.contains(token) {
        return .leaveToLender
      }
      if isShared, now < row.claimedUntil { return .waitForAnotherNode }
      if isShared { row.claimedUntil = now + claimLength }
      return .signIn(replacing: row.session)
    } then: { [self] result in
      switch result {
      case .failure(let error): finish(need, .failure(need.failure(to: "read", error)))
      case .success(.use(let session)): finish(need, .success(Grant(session: session, isNew: false)))
      case .success(.signIn(let previous)): signIn(for: need, replacing: previous)
      case .success(.leaveToLender):
        let message =
          "the stored access token has expired, and renewing it here could revoke the stored refresh token; "
          + "try again after the feed's next poll"
        finish(need, .failure(FetchError(.auth, message)))
      case .success: state.scheduler.after(.milliseconds(250)) { [self] in consultStore(for: need) }
      }
    }
  }

  private func signIn(for need: Need, replacing previous: AuthSession?) {
    if let refreshToken = previous?.refreshToken { state.log.secrets.add(passing: refreshToken) }
    let context = SignInContext(scheduler: state.scheduler, secrets: state.log.secrets, send: need.send)
    need.kind.signIn(replacing: previous, in: context) { [self] in save($0, for: need) }
  }

  private func save(_ result: Result<AuthSession, FetchError>, for need: Need) {
    if case .failure(let error) = result, error.kind == .auth { noteRefusal(of: need.kind, error.message) }
    let newSession = try? result.get()
    state.updateSession(under: need.kind.sessionKey) { row, _ in
      if var session = newSession {
        session.refreshToken = session.refreshToken ?? row.session?.refreshToken
        row.session = session
      }
      row.claimedUntil = .distantPast
    } then: { [self] saved in
      if newSession != nil, case .failure(let error) = saved {
        finish(need, .failure(need.failure(to: "save", error)))
      } else {
        finish(need, result.map { Grant(session: $0, isNew: true) })
      }
    }
  }

  private func finish(_ need: Need, _ result: Result<Grant, FetchError>) {
    let key = need.kind.sessionKey
    let session = try? result.get().session
    sessions[key] = session
    if let session { mask(session) }
    // Drop a status of 400, which a webhook would take to mean that its record is bad.
    let answer = result.mapError { $0.status == 400 ? FetchError($0.kind, $0.message) : $0 }
    for then in waiting.removeValue(forKey: key) ?? [] { then(answer) }
  }
}

extension SessionKeeper.Need {
  fileprivate func failure(to action: String, _ error: StoreError) -> FetchError {
    FetchError(.auth, "cannot \(action) the \(type(of: kind).sessionName): \(error)")
  }
}
