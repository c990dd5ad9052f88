import Auth
import PluginKit

/// One request on its way through the gate.
///
/// Each try gets a session if it needs one, waits for admission, and is sent. Its reply then ends the request, or leads
/// to another try: with new credentials, after a wait, or at the address of a redirect.
final class PendingRequest: Cancellable {
  private let gate: Gate
  private let policy: RequestPolicy
  /// A reply of this size or more keeps its pass until the request is cancelled.
  private let largeReplySize: Int
  /// Nil once the request has been answered or cancelled.
  private var then: ((Result<HTTPReply, FetchError>) -> Void)?
  private var attempt = 1
  /// The session of the current try.
  private var grant: SessionKeeper.Grant?
  /// The reply that refused the credentials. There is only one second chance.
  private var refusedBy: HTTPReply?
  private var pass: Pass?
  /// Stops the exchange or the wait that is under way.
  private var stop: (() -> Void)?

  init(
    gate: Gate, policy: RequestPolicy, largeReplySize: Int = .max,
    then: @escaping (Result<HTTPReply, FetchError>) -> Void
  ) {
    self.gate = gate
    self.policy = policy
    self.largeReplySize = largeReplySize
    self.then = then
  }

  func start(_ request: HTTPRequest, isSignIn: Bool = false) {
    do {
      let hop = try Hop(request, policy: policy, secrets: gate.log.secrets, isSignIn: isSignIn)
      hop.maskCredentials()
      beginTry(of: hop)
    } catch {
      fail(error)
    }
  }

  func cancel() {
    then = nil
    stop.take()?()
    endPass()
  }

  private var isOver: Bool { then == nil }

  private func endPass() {
    if let pass = pass.take() { gate.admission.end(pass) }
  }

  /// Answers a turn later, because `Gate.send` must not call back before it returns.
  private func fail(_ error: FetchError) {
    gate.scheduler.soon { [self] in
      endPass()
      then.take()?(.failure(error))
    }
  }

  // MARK: Sending

  private func beginTry(of hop: Hop, refusedToken: String? = nil) {
    grant = nil
    guard let kind = hop.request.authenticator as? any SessionAuthKind, let sessions = gate.sessions else {
      return queue(hop)
    }
    let need = SessionKeeper.Need(
      kind: kind, refusedToken: refusedToken, send: signInSender(for: hop), timeout: policy.timeout)
    sessions.session(for: need) { [self] result in
      guard !isOver else { return }
      switch result {
      case .success(let grant):
        self.grant = grant
        queue(hop)
      case .failure(let error): fail(error)
      }
    }
  }

  private func signInSender(for hop: Hop) -> SignInContext.Send {
    { [gate, policy] request, then in
      var request = request
      request.tls = hop.request.tls
      request.proxy = hop.request.proxy
      var policy = policy
      policy.namedOrigins = WebAddress(request.url).map { [$0.origin] } ?? []
      PendingRequest(gate: gate, policy: policy, then: then).start(request, isSignIn: true)
    }
  }

  private func queue(_ hop: Hop) {
    let pass = Pass(host: hop.address.host, policy: policy) {
      hop.credentialID
    } then: { [self] refusal in
      if let refusal { fail(refusal) } else { send(hop) }
    }
    self.pass = pass
    gate.admission.begin(pass)
  }

  private var authContext: AuthContext {
    var context = AuthContext(now: gate.scheduler.now, secrets: gate.log.secrets)
    context.session = grant?.session
    context.refusedBy = refusedBy
    return context
  }

  private func send(_ hop: Hop) {
    do {
      let exchange = try hop.exchange(limits: gate.limits, auth: authContext)
      let receiver = Confined({ [self] in receive($0, for: hop) }, to: gate.scheduler)
      stop = gate.transport.start(exchange) { result in receiver.send { $0(result) } }
    } catch {
      fail(error)
    }
  }

  // MARK: Receiving

  private func receive(_ result: Result<HTTPReply, FetchError>, for hop: Hop) {
    guard !isOver, let pass else { return }
    stop = nil
    switch result {
    case .failure(var error):
      endPass()
      error.message = "\(hop.shownAddress): \(error.message)"
      let isTransient = error.kind == .network || error.kind == .timeout
      if isTransient && hasTriesLeft { return retry(hop, because: error.message) }
      then.take()?(.failure(error))
    case .success(let reply):
      let size = reply.content.count
      gate.log.debug("\(hop.method) \(hop.shownAddress): \(reply.status), \(size) bytes", about: policy.sender)
      let advice = RetryAdvice(reply, now: gate.scheduler.now, backoff: policy.retry.wait(after: attempt, jitter: 0))
      let wait = advice.wait ?? .zero
      // Start the hold first. Otherwise a queued request would take this one's connection and be refused too.
      if wait > .zero {
        gate.admission.hold(advice.scope, of: pass, for: wait, status: reply.status) { [self] in
          act(on: reply, advice, for: hop)
        }
      }
      if size >= largeReplySize { gate.admission.keepUnreadReply(of: pass, size: size) } else { endPass() }
      if wait == .zero { act(on: reply, advice, for: hop) }
    }
  }

  private func act(on reply: HTTPReply, _ advice: RetryAdvice, for hop: Hop) {
    guard !isOver else { return }
    if needsNewCredentials(after: reply, advice, for: hop) {
      endPass()
      refusedBy = reply
      return beginTry(of: hop, refusedToken: grant?.session.token)
    }
    if advice.isWorthRetrying && hasTriesLeft {
      endPass()
      return retry(hop, because: "\(hop.shownAddress): status \(reply.status)", atLeast: advice.wait ?? .zero)
    }
    do {
      if let next = try hop.redirected(by: reply, at: gate.scheduler.now) {
        endPass()
        return beginTry(of: next)
      }
      var reply = reply
      reply.maxDepth = gate.limits.depth
      reply.redirection = hop.redirection
      reply.earlierCookies = hop.request.cookies
      then.take()?(.success(reply))
    } catch {
      fail(error)
    }
  }

  private func needsNewCredentials(after reply: HTTPReply, _ advice: RetryAdvice, for hop: Hop) -> Bool {
    switch hop.request.authenticator?.refusal(in: reply, context: authContext) {
    case nil: return false
    case .certain: return refusedBy == nil
    case .possible:
      // A reply that asks for a pause is about a rate limit, and not about the credentials.
      guard advice.wait == nil else { return false }
      guard let kind = hop.request.authenticator as? any SessionAuthKind, let sessions = gate.sessions else {
        return refusedBy == nil
      }
      guard refusedBy == nil else {
        sessions.noteUselessSignIn(of: kind)
        return false
      }
      return grant?.isNew == false && sessions.heedsPossibleRefusals(of: kind)
    }
  }

  private var hasTriesLeft: Bool { attempt < policy.retry.attempts }

  private func retry(_ hop: Hop, because cause: String, atLeast asked: Duration = .zero) {
    let wait = max(asked, policy.retry.wait(after: attempt, jitter: gate.random()))
    gate.log.debug("\(cause); trying again in \(wait.readable)", about: policy.sender)
    attempt += 1
    let alarm = gate.scheduler.after(wait) { [self] in
      stop = nil
      if !isOver { beginTry(of: hop) }
    }
    stop = alarm.cancel
  }
}
