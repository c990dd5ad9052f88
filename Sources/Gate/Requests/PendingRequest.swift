import Auth
import PluginKit

/// One request on its way through the gate.
///
/// Each try gets a session if it needs one, waits for admission, and is sent. Its reply then ends the request, or leads
/// to another try: with new credentials, after a wait, or at the address of a redirect. The request's `rules` have the
/// first word on that, except when the credentials have been refused for the first time.
final class PendingRequest: Cancellable {
  private let gate: Gate
  /// A reply of this size or more keeps its pass until the request is cancelled.
  private let largeReplySize: Int
  /// Nil once the request has been answered or cancelled.
  private var then: ((Result<HTTPReply, FetchError>) -> Void)?
  private var attempt = 1
  /// The session of the current try.
  private var grant: SessionKeeper.Grant?
  /// The reply that refused the credentials. A session gets one second chance in all, and a challenge one for each try.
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
        guard refusedBy != nil || grant.isNew, !grant.session.cookies.isEmpty else { return queue(request) }
        // Earlier replies of the poll may have set cookies for the old session.
        var hop = request.hop
        hop.request.cookies.remove(namesIn: grant.session.cookies)
        queue(PreparedRequest(hop))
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
      if let origin = WebAddress(signIn.url)?.origin { policy.namedOrigins.append(origin) }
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
      let exchange = try request.exchange(limits: gate.limits, auth: gate.isReplay ? nil : authContext)
      let receiver = Confined({ [self] in receive($0, for: request) }, to: gate.scheduler)
      stop = gate.transport.start(exchange) { result in receiver.send { $0(result) } }
    } catch {
      fail(error)
    }
  }

  // MARK: Receiving

  private func receive(_ result: Result<HTTPReply, FetchError>, for request: PreparedRequest) {
    guard !isOver else { return }
    stop = nil
    switch result {
    case .failure(var error):
      endPass()
      error.message = "\(request.shownAddress): \(error.message)"
      let isTransient = error.kind == .network || error.kind == .timeout
      if isTransient && hasTriesLeft(for: request) { return retry(request, because: error.message) }
      then.take()?(.failure(error))
    case .success(var reply):
      gate.log.debug(
        "\(request.hop.method) \(request.shownAddress): \(reply.status), \(reply.content.count) bytes",
        about: request.policy.sender)
      reply.url = request.unsignedURL
      reply.maxDepth = gate.limits.depth
      reportOnSession(after: reply, for: request)
      applyRules(to: reply, for: request)
    }
  }

  private func applyRules(to reply: HTTPReply, for request: PreparedRequest) {
    guard let judge = request.hop.request.rules, refusedBy != nil || refusal(in: reply, for: request) != .certain
    else { return pace(after: reply, judged: nil, for: request) }
    guard let worker = judge.worker(for: reply) else {
      return pace(after: reply, judged: judge.judged(reply), for: request)
    }
    let next = Confined(
      { [self] (judged: HTTPReply?) in pace(after: reply, judged: judged, for: request) }, to: gate.scheduler)
    worker.schedule {
      let judged = judge.judged(reply)
      next.send { $0(judged) }
    }
  }

  /// Starts the pause that the reply asks for, if any, and then acts on the reply.
  /// - Parameter judged: the reply as a rule has left it. Nil if no rule matched.
  private func pace(after reply: HTTPReply, judged: HTTPReply?, for request: PreparedRequest) {
    guard !isOver, let pass else { return }
    // A rule replaces our own guess at a pause, but not one that the service names.
    let backoff = judged == nil ? request.policy.retry.wait(after: attempt, jitter: 0) : .zero
    let advice = RetryAdvice(reply, now: gate.scheduler.now, backoff: backoff)
    let wait = advice.wait ?? .zero
    // Start the hold first. Otherwise a queued request would take this one's connection and be refused too.
    if wait > .zero {
      gate.admission.hold(advice.scope, of: pass, for: wait, status: reply.status) { [self] in
        act(on: reply, judged: judged, advice, for: request)
      }
    }
    let size = (judged ?? reply).content.count
    if size >= largeReplySize { gate.admission.keepUnreadReply(of: pass, size: size) } else { endPass() }
    if wait == .zero { act(on: reply, judged: judged, advice, for: request) }
  }

  private func act(on reply: HTTPReply, judged: HTTPReply?, _ advice: RetryAdvice, for request: PreparedRequest) {
    guard !isOver else { return }
    var cause: String { "\(request.shownAddress): status \(reply.status)" }
    if let judged {
      guard case .retry(_, let wait) = judged.ruling, hasTriesLeft(for: request) else {
        return answer(with: judged, for: request)
      }
      endPass()
      return retry(request, because: cause, after: wait.map { min($0, Hold.longest) })
    }
    if needsNewCredentials(after: reply, advice, for: request) {
      endPass()
      refusedBy = reply
      return beginTry(of: withCookies(of: reply, request), refusedToken: grant?.session.token)
    }
    if advice.isWorthRetrying && hasTriesLeft(for: request) {
      endPass()
      return retry(request, because: cause, atLeast: advice.wait ?? .zero)
    }
    do throws(FetchError) {
      guard let next = try request.hop.redirected(by: reply, at: gate.scheduler.now) else {
        return answer(with: reply, for: request)
      }
      guard refusal(in: reply, for: request) != .certain else {
        throw FetchError(
          .auth, "\(request.shownAddress) redirects to the login page even after signing in; check the credentials")
      }
      endPass()
      forgetChallenge(of: request)
      beginTry(of: PreparedRequest(next))
    } catch {
      fail(error)
    }
  }

  private func answer(with reply: HTTPReply, for request: PreparedRequest) {
    var reply = reply
    reply.redirection = request.hop.redirection
    reply.earlierCookies = request.hop.request.cookies
    then.take()?(.success(reply))
  }

  // MARK: Refused credentials

  private func refusal(in reply: HTTPReply, for request: PreparedRequest) -> AuthRefusal? {
    request.authenticator?.refusal(in: reply, context: authContext)
  }

  /// Many sites answer a wrong password with a 200, so only the next reply shows whether signing in has worked.
  private func reportOnSession(after reply: HTTPReply, for request: PreparedRequest) {
    guard grant != nil, let kind = request.authenticator as? any SessionAuthKind else { return }
    if reply.isSuccess {
      gate.sessions?.noteSuccess(of: kind)
    } else if refusedBy != nil, refusal(in: reply, for: request) == .certain {
      gate.sessions?.noteRefusal(of: kind, "\(request.shownAddress) refused the request even after signing in")
    }
  }

  /// Some servers tie their challenge to a cookie. The cookies of a session come from signing in instead.
  private func withCookies(of refusal: HTTPReply, _ request: PreparedRequest) -> PreparedRequest {
    guard !(request.authenticator is any SessionAuthKind), let cookies = refusal.headers["set-cookie"] else {
      return request
    }
    var hop = request.hop
    hop.request.cookies.store(cookies, from: request.hop.address, at: gate.scheduler.now)
    return PreparedRequest(hop)
  }

  /// A server may accept the answer to a challenge only once, so a retry or redirect may be challenged anew.
  private func forgetChallenge(of request: PreparedRequest) {
    if !(request.authenticator is any SessionAuthKind) { refusedBy = nil }
  }

  private func needsNewCredentials(after reply: HTTPReply, _ advice: RetryAdvice, for request: PreparedRequest) -> Bool
  {
    switch refusal(in: reply, for: request) {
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

  // MARK: Retrying

  private func hasTriesLeft(for request: PreparedRequest) -> Bool { attempt < request.policy.retry.attempts }

  /// - Parameters:
  ///   - chosen: a rule's wait, which replaces the backoff.
  ///   - asked: the service's wait.
  private func retry(
    _ request: PreparedRequest, because cause: String, after chosen: Duration? = nil, atLeast asked: Duration = .zero
  ) {
    let wait = max(asked, chosen ?? request.policy.retry.wait(after: attempt, jitter: gate.random()))
    gate.log.debug("\(cause); trying again in \(wait.readable)", about: request.policy.sender)
    attempt += 1
    forgetChallenge(of: request)
    let alarm = gate.scheduler.after(wait) { [self] in
      stop = nil
      if !isOver { beginTry(of: request) }
    }
    stop = alarm.cancel
  }
}
