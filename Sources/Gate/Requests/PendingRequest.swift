import PluginKit

/// One request on its way through the gate, from its first exchange to its last.
final class PendingRequest: Cancellable {
  private let gate: Gate
  private let policy: RequestPolicy
  /// Nil once the call is over.
  private var then: ((Result<HTTPReply, FetchError>) -> Void)?
  private var attempt = 1
  private var hasRenewedToken = false
  private var pass: Admission.Pass?
  /// Stops the exchange or the wait that is under way.
  private var stop: (() -> Void)?

  init(gate: Gate, policy: RequestPolicy, then: @escaping (Result<HTTPReply, FetchError>) -> Void) {
    (self.gate, self.policy, self.then) = (gate, policy, then)
  }

  func start(_ request: HTTPRequest, isForToken: Bool) {
    do {
      let hop = try Hop(request, policy: policy, secrets: gate.log.secrets, isForToken: isForToken)
      for secret in hop.secrets { gate.log.secrets.add(passing: secret) }
      authorize(hop)
    } catch {
      fail(error)
    }
  }

  func cancel() {
    then = nil
    stop.take()?()
    endPass()
  }

  private func endPass() {
    if let pass = pass.take() { gate.admission.end(pass) }
  }

  private func fail(_ error: FetchError) {
    gate.scheduler.soon { [self] in then.take()?(.failure(error)) }
  }

  private func authorize(_ hop: Hop, refused: String? = nil) {
    guard let client = hop.oauth2, let tokens = gate.tokens else { return queue(hop, token: nil) }
    tokens.accessToken(of: client, for: hop.request, refused: refused, policy: policy, gate: gate) { [self] result in
      guard then != nil else { return }
      switch result {
      case .success(let token): queue(hop, token: token)
      case .failure(let error): fail(error)
      }
    }
  }

  private func queue(_ hop: Hop, token: String?) {
    let pass = gate.admission.pass(to: hop.address.host, policy: policy) { [self] refusal in
      if let refusal { fail(refusal) } else { leave(hop, token: token) }
    }
    self.pass = pass
    gate.admission.begin(pass)
  }

  private func leave(_ hop: Hop, token: String?) {
    let receiver = Confined({ [self] in receive($0, for: hop, token: token) }, to: gate.scheduler)
    stop = gate.transport.start(hop.exchange(limits: gate.limits, token: token)) { result in
      receiver.send { $0(result) }
    }
  }

  private func receive(_ result: Result<HTTPReply, FetchError>, for hop: Hop, token: String?) {
    guard then != nil else { return }
    stop = nil
    switch result {
    case .failure(var error):
      endPass()
      error.message = "\(hop.place): \(error.message)"
      let isPassing = error.kind == .network || error.kind == .timeout
      if !(isPassing && retry(hop, because: error.message, atLeast: .zero)) { then.take()?(.failure(error)) }
    case .success(let reply):
      gate.log.debug("\(hop.method) \(hop.place): \(reply.status), \(reply.body.count) bytes", about: policy.sender)
      let now = gate.scheduler.now
      let advice = RetryAdvice(reply, now: now)
      if let wait = advice.wait, wait > .zero {
        let subject: Hold.Subject = advice.holdsHost ? .host(hop.address.host) : .sender(policy.sender)
        gate.admission.hold(subject, Hold(until: now + wait, status: reply.status)) { [self] in
          follow(reply, advice, for: hop, token: token)
        }
        // Only now that the hold is in force may the next request take this one's connection.
        endPass()
      } else {
        endPass()
        follow(reply, advice, for: hop, token: token)
      }
    }
  }

  private func follow(_ reply: HTTPReply, _ advice: RetryAdvice, for hop: Hop, token: String?) {
    guard then != nil else { return }
    if reply.status == 401, token != nil, !hasRenewedToken {
      hasRenewedToken = true
      return authorize(hop, refused: token)
    }
    if advice.isWorthRetrying,
      retry(hop, because: "\(hop.place): status \(reply.status)", atLeast: advice.wait ?? .zero)
    {
      return
    }
    do {
      if let next = try hop.redirected(by: reply) { return authorize(next) }
      var reply = reply
      reply.maxDepth = gate.limits.depth
      then.take()?(.success(reply))
    } catch {
      then.take()?(.failure(error))
    }
  }

  /// False if no try is left.
  private func retry(_ hop: Hop, because cause: String, atLeast asked: Duration) -> Bool {
    guard attempt < policy.retry.attempts else { return false }
    let wait = max(asked, policy.retry.wait(after: attempt, jitter: gate.random()))
    gate.log.debug("\(cause); trying again in \(wait.readable)", about: policy.sender)
    attempt += 1
    stop =
      gate.scheduler.after(wait) { [self] in
        stop = nil
        if then != nil { authorize(hop) }
      }.cancel
    return true
  }
}
