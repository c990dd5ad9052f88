import Expressions

/// What a rule has decided about a reply, where that is left for the request's sender to carry out.
package enum Ruling: Sendable {
  /// The reply is no news.
  case skip
  case fail(FetchError)
  /// The request is to be tried again, after `wait` or else the backoff. The sender sees this after the gate's last try.
  case retry(FetchError, wait: Duration?)
}

/// Applies the option `rules` to the replies of one request. The gate asks it before it retries or redirects.
package final class ReplyJudge: Sendable {
  private let rules: [ReplyRule]
  private let scope: Scope
  private let worker: (any Scheduler)?
  private let body: @Sendable (HTTPReply) -> JSON

  init(rules: [ReplyRule], scope: Scope, worker: (any Scheduler)?, body: @escaping @Sendable (HTTPReply) -> JSON) {
    self.rules = rules
    self.scope = scope
    self.worker = worker
    self.body = body
  }

  /// Where to call `judged` for this reply, if that will parse the body and should not hold up the caller.
  package func worker(for reply: HTTPReply) -> (any Scheduler)? {
    rules.first { $0.covers(reply.status) }?.readsReply == true ? worker : nil
  }

  /// The reply as the first matching rule leaves it, or nil if none matches.
  ///
  /// `accept` makes it a 200 and `empty` a 204, which every reader understands. The other actions set its `ruling`.
  package func judged(_ reply: HTTPReply) -> HTTPReply? {
    var scope = scope
    var parsed: JSON?
    for rule in rules where rule.covers(reply.status) {
      if rule.readsReply, parsed == nil {
        parsed = body(reply)
        scope.variables["status"] = JSON(reply.status)
        scope.variables["headers"] = reply.headers.json
      }
      let value = parsed ?? .null
      if let condition = rule.condition, (try? condition.first(value, in: scope))?.isTruthy != true { continue }
      return Self.apply(rule, to: reply, body: value, in: scope)
    }
    return nil
  }

  private static func apply(_ rule: ReplyRule, to reply: HTTPReply, body: JSON, in scope: Scope) -> HTTPReply {
    var result = reply
    switch rule.action {
    case .accept:
      if !reply.isSuccess { result.status = 200 }
    case .empty:
      result.status = 204
      result.body = []
      // Its validators and links describe the body that was dropped.
      result.headers = ["set-cookie": reply.headers["set-cookie"]]
    case .skip: result.ruling = .skip
    case .fail: result.ruling = .fail(FetchError(reply, as: rule.errorKind))
    case .retry:
      let wait = rule.wait.flatMap { try? Duration.read(OptionInput($0.input.setting, record: body, scope: scope)) }
      var error = FetchError(reply)
      if reply.isSuccess { error.message += " (a rule says to try again)" }
      result.ruling = .retry(error, wait: wait)
    }
    return result
  }
}
