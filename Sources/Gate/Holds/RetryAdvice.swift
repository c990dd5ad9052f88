import PluginKit

/// What a reply says about asking again: whether to retry, and who must pause for how long.
struct RetryAdvice: Equatable {
  /// The length of the pause. Nil if the reply calls for none.
  private(set) var wait: Duration?
  private(set) var scope = Hold.Scope.sender
  private(set) var isWorthRetrying = false

  /// - Parameter backoff: the pause after a 429 that names none.
  init(_ reply: HTTPReply, now: Instant, backoff: Duration = .zero) {
    let isServerFault = reply.status == 408 || reply.status >= 500
    let isRefusal = reply.status == 429 || reply.status == 403
    let policies = RateLimitPolicy.all(in: reply.headers)
    let spent = policies.filter(\.isSpent)
    guard isServerFault || isRefusal || !spent.isEmpty else { return }

    // The times in a reply are on the service's clock.
    let now = reply.headers["date"].flatMap { Instant(parsing: $0) } ?? now
    func resets(_ policies: [RateLimitPolicy]) -> [Duration] {
      policies.compactMap { $0.reset.flatMap { Self.wait($0, now: now) } }
    }
    let reset = spent.isEmpty ? (reply.status == 429 ? resets(policies).min() : nil) : resets(spent).max()
    // A service counts its limits for each key. Any other refusal may be meant for the whole machine.
    let refusalScope: Hold.Scope = spent.isEmpty ? .host : .credential

    if isServerFault || isRefusal, let asked = Self.retryAfter(in: reply.headers, reset: reset, now: now) {
      wait = asked
      scope = isRefusal ? refusalScope : .sender
    } else if reset != nil || reply.status == 429 {
      wait = reset ?? min(backoff, Hold.longestWait)
      scope = refusalScope
    }
    isWorthRetrying = (isServerFault || isRefusal && wait != nil) && wait ?? .zero <= Hold.longestWait
  }

  private static func retryAfter(in headers: Parameters, reset: Duration?, now: Instant) -> Duration? {
    if let milliseconds = headers["retry-after-ms"].flatMap(number) { return bounded(seconds: milliseconds / 1000) }
    guard let text = headers["retry-after"] else { return nil }
    // Some services write milliseconds here. That shows when it then agrees with the reset, which is in whole seconds.
    if let reset, reset > .zero, let asked = number(text), asked >= 100, abs(asked / 1000 - reset.inSeconds) < 1 {
      return max(reset, bounded(seconds: asked / 1000))
    }
    return wait(text, now: now)
  }

  /// Reads seconds from now, Unix seconds or milliseconds, a duration such as `6m0s`, or a date.
  private static func wait(_ text: String, now: Instant) -> Duration? {
    if let number = number(text) {
      let unixSeconds = number >= 1e12 ? number / 1000 : number
      return bounded(seconds: number >= 1e9 ? unixSeconds - Double(now.unixMicroseconds) / 1e6 : number)
    }
    let duration = (try? Quantities.duration(text)) ?? Instant(parsing: text).map { $0 - now }
    return duration.map { bounded(seconds: $0.inSeconds) }
  }

  /// A header that a proxy has repeated reads `5, 5`.
  private static func number(_ text: String) -> Double? {
    Double(text.prefix { $0 != "," }).flatMap { $0 >= 0 && $0.isFinite ? $0 : nil }
  }

  private static func bounded(seconds: Double) -> Duration {
    .milliseconds(Int((min(max(seconds, 0), Hold.longest.inSeconds) * 1000).rounded()))
  }
}

extension RetryPolicy {
  /// The wait after a failed try. It doubles up to a minute, and `jitter`, in `0..<1`, adds up to a quarter.
  func wait(after attempt: Int, jitter: Double) -> Duration {
    let longest = max(backoff, Hold.longestWait).inSeconds
    let seconds = min(backoff.inSeconds * Double(1 << min(attempt - 1, 30)), longest)
    return .seconds(seconds * (1 + jitter / 4))
  }
}
