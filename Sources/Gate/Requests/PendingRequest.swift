import Auth
import PluginKit

/// One request on its way through the gate.
///
/// Each try gets a session if it needs one, waits for admission, and is sent. Its reply then ends the request, or leads
/// to another try: with new credentials, after a wait, or at the address of a redirect.
final class PendingRequest: Cancellable {
  private let gate: Gate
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
    gate: Gate, largeReplySize: Int = .max,
    then: @escaping (Result<HTTPReply, FetchError>) -> Void
  ) {
    self.gate = gate
    self.largeReplySize = largeReplySize
    self.then = then
  }

  func start(_ request: HTTPRequest, policy: RequestPolicy, isSignIn: Bool = false) {
    do {
      start(try PreparedRequest(request, policy: policy, secrets: gate.log.secrets, isSignIn: isSignIn))
    } catch {
      fail(error)
    }
  }

  func start(_ request: PreparedRequest) { beginTry(of: request) }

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

  private func beginTry(of request: PreparedRequest, refusedToken: String? = nil) {
    grant = nil
    guard let kind = request.authenticator as? any SessionAuthKind, let sessions = gate.sessions else {
      return queue(request)
    }
    let need = SessionKeeper.Need(
      kind: kind, refusedToken: refusedToken, send: signInSender(for: request), timeout: request.policy.timeout)
    sessions.session(for: need) { [self] result in
      guard !isOver else { return }
      switch result {
      case .success(let grant):
        self.grant = grant
        queue(request)
      case .failure(let error): fail(error)
      }
    }
  }

  private func signInSender(for request: PreparedRequest) -> SignInContext.Send {
    { [gate] signIn, then in
      var signIn = signIn
      signIn.tls = request.hop.request.tls
      signIn.proxy = request.hop.request.proxy
      var policy = request.policy
      policy.namedOrigins = WebAddress(signIn.url).map { [$0.origin] } ?? []
      PendingRequest(gate: gate, then: then).start(signIn, policy: policy, isSignIn: true)
    }
  }

  private func queue(_ request: PreparedRequest) {
    let pass = Pass(for: request) { [self] refusal in
      if let refusal { fail(refusal) } else { send(request) }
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

  private func send(_ request: PreparedRequest) {
    do {
      let exchange = try request.exchange(limits: gate.limits, auth: authContext)
      let receiver = Confined({ [self] in receive($0, for: request) }, to: gate.scheduler)
      stop = gate.transport.start(exchange) { result in receiver.send { $0(result) } }
    } catch {
      fail(error)
    }
  }

  // MARK: Receiving

  private func receive(_ result: Result<HTTPReply, FetchError>, for request: PreparedRequest) {
    guard !isOver, let pass else { return }
    stop = nil
    switch result {
    case .failure(var error):
      endPass()
      error.message = "\(request.shownAddress): \(error.message)"
      let isTransient = error.kind == .network || error.kind == .timeout
      if isTransient && hasTriesLeft(for: request) { return retry(request, because: error.message) }
      then.take()?(.failure(error))
    case .success(let reply):
      let size = reply.content.count
      gate.log.debug(
        "\(request.hop.method) \(request.shownAddress): \(reply.status), \(size) bytes",
        about: request.policy.sender)
      let advice = RetryAdvice(
        reply, now: gate.scheduler.now, backoff: request.policy.retry.wait(after: attempt, jitter: 0))
      let wait = advice.wait ?? .zero
      // Start the hold first. Otherwise a queued request would take this one's connection and be refused too.
      if wait > .zero {
        gate.admission.hold(advice.scope, of: pass, for: wait, status: reply.status) { [self] in
          act(on: reply, advice, for: request)
        }
      }
      if size >= largeReplySize { gate.admission.keepUnreadReply(of: pass, size: size) } else { endPass() }
      if wait == .zero { act(on: reply, advice, for: request) }
    }
  }

  private func act(on reply: HTTPReply, _ advice: RetryAdvice, for request: PreparedRequest) {
    guard !isOver else { return }
    if needsNewCredentials(after: reply, advice, for: request) {
      endPass()
      refusedBy = reply
      return beginTry(of: request, refusedToken: grant?.session.token)
    }
    if advice.isWorthRetrying && hasTriesLeft(for: request) {
      endPass()
      return retry(
        request, because: "\(request.shownAddress): status \(reply.status)", atLeast: advice.wait ?? .zero)
    }
    do {
      if let next = try request.hop.redirected(by: reply, at: gate.scheduler.now) {
        endPass()
        return beginTry(of: PreparedRequest(next))
      }
      var reply = reply
      reply.maxDepth = gate.limits.depth
      reply.redirection = request.hop.redirection
      reply.earlierCookies = request.hop.request.cookies
      then.take()?(.success(reply))
    } catch {
      fail(error)
    }
  }

  private func needsNewCredentials(after reply: HTTPReply, _ advice: RetryAdvice, for request: PreparedRequest) -> Bool
  {
    switch request.authenticator?.refusal(in: reply, context: authContext) {
    case nil: return false
    case .certain: return refusedBy == nil
    case .possible:
      // A reply that asks for a pause is about a rate limit, and not about the credentials.
      guard advice.wait == nil else { return false }
      guard let kind = request.authenticator as? any SessionAuthKind, let sessions = gate.sessions else {
        return refusedBy == nil
      }
      guard refusedBy == nil else {
        sessions.noteUselessSignIn(of: kind)
        return false
      }
      return grant?.isNew == false && sessions.heedsPossibleRefusals(of: kind)
    }
  }

  private func hasTriesLeft(for request: PreparedRequest) -> Bool { attempt < request.policy.retry.attempts }

  private func retry(_ request: PreparedRequest, because cause: String, atLeast asked: Duration = .zero) {
    let wait = max(asked, request.policy.retry.wait(after: attempt, jitter: gate.random()))
    gate.log.debug("\(cause); trying again in \(wait.readable)", about: request.policy.sender)
    attempt += 1
    let alarm = gate.scheduler.after(wait) { [self] in
      stop = nil
      if !isOver { beginTry(of: request) }
    }
    stop = alarm.cancel
  }
}
