import Platform
import PluginKit
import Store

/// Gives out OAuth 2 access tokens, and renews each client's once however many requests or nodes ask.
///
/// A renewal is never cancelled, since its reply may hold the only valid refresh token.
final class TokenKeeper {
  typealias Answer = (Result<String, FetchError>) -> Void

  private struct Renewal {
    let client: Authentication.OAuth2
    let key: Bytes
    let refused: String?
    let policy: RequestPolicy
    /// The request that needs the token, whose proxy and certificates the renewal uses too.
    let cause: HTTPRequest
    let gate: Gate
  }

  private enum Step: Sendable {
    case use(Tokens)
    case waitForAnotherNode
    case renew(rotated: String?)
  }

  private let state: GateState
  private let isShared: Bool
  private var known: [Bytes: Tokens] = [:]
  private var waiting: [Bytes: [Answer]] = [:]
  private var wantSecretInForm: Set<Bytes> = []

  init(state: GateState, isShared: Bool) { (self.state, self.isShared) = (state, isShared) }

  /// `refused` is a token that the service has just turned down.
  func accessToken(
    of client: Authentication.OAuth2, for request: HTTPRequest, refused: String?, policy: RequestPolicy, gate: Gate,
    then: @escaping Answer
  ) {
    let key = client.key
    if waiting[key] == nil, let token = known[key]?.usableAccess(at: state.scheduler.now, refused: refused) {
      state.log.secrets.add(passing: token)
      return then(.success(token))
    }
    waiting[key, default: []].append(then)
    guard waiting[key]?.count == 1 else { return }
    var policy = policy
    policy.namedOrigins = WebAddress(client.tokenURL).map { [$0.origin] } ?? []
    consultStore(Renewal(client: client, key: key, refused: refused, policy: policy, cause: request, gate: gate))
  }

  private func consultStore(_ renewal: Renewal) {
    let (refused, claim) = (renewal.refused, renewal.policy.timeout * 2 + .seconds(5))
    state.updateTokens(under: renewal.key) { [isShared] tokens, now -> Step in
      if tokens.usableAccess(at: now, refused: refused) != nil { return .use(tokens) }
      if isShared, now < tokens.claimedUntil { return .waitForAnotherNode }
      if isShared { tokens.claimedUntil = now + claim }
      return .renew(rotated: tokens.refresh)
    } then: { [self] result in
      switch result {
      case .failure(let error): finish(renewal, .failure(FetchError(.auth, "cannot read the OAuth 2 tokens: \(error)")))
      case .success(.use(let tokens)): finish(renewal, .success(tokens))
      case .success(.renew(let rotated)):
        if let rotated { state.log.secrets.add(passing: rotated) }
        ask(renewal, rotated: rotated, secretInForm: wantSecretInForm.contains(renewal.key))
      case .success: state.scheduler.after(.milliseconds(250)) { [self] in consultStore(renewal) }
      }
    }
  }

  private func ask(_ renewal: Renewal, rotated: String?, secretInForm: Bool) {
    var request = renewal.client.request(rotated: rotated, secretInForm: secretInForm)
    (request.tls, request.proxy) = (renewal.cause.tls, renewal.cause.proxy)
    let call = PendingRequest(gate: renewal.gate, policy: renewal.policy) {
      [self, usedBasic = request.auth != nil] result in
      let tokens = result.flatMap { reply in
        Result { () throws(FetchError) in try Tokens(reply, at: state.scheduler.now) }
      }
      switch tokens {
      case .failure(let error) where usedBasic && error.kind == .auth:
        return ask(renewal, rotated: rotated, secretInForm: true)
      case .success where secretInForm: wantSecretInForm.insert(renewal.key)
      default: break
      }
      save(tokens, of: renewal)
    }
    call.start(request, isForToken: true)
  }

  private func save(_ result: Result<Tokens, FetchError>, of renewal: Renewal) {
    let fresh = try? result.get()
    state.updateTokens(under: renewal.key) { tokens, _ in
      if let fresh {
        tokens = Tokens(access: fresh.access, refresh: fresh.refresh ?? tokens.refresh, renewAt: fresh.renewAt)
      }
      tokens.claimedUntil = .distantPast
    } then: { [self] saved in
      guard fresh != nil, case .failure(let error) = saved else { return finish(renewal, result) }
      finish(renewal, .failure(FetchError(.auth, "cannot save the OAuth 2 tokens: \(error)")))
    }
  }

  private func finish(_ renewal: Renewal, _ result: Result<Tokens, FetchError>) {
    let tokens = try? result.get()
    known[renewal.key] = tokens
    for case let token? in [tokens?.access, tokens?.refresh] { state.log.secrets.add(passing: token) }
    // A webhook would take a 400 for a verdict on its record.
    let answer = result.map { $0.access ?? "" }.mapError { $0.status == 400 ? FetchError($0.kind, $0.message) : $0 }
    for then in waiting.removeValue(forKey: renewal.key) ?? [] { then(answer) }
  }
}
