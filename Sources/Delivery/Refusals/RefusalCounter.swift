import Store

/// Counts how often a sink refuses its next record, and decides by the option `retry` when that is given up.
struct RefusalCounter {
  enum Verdict: Equatable {
    case tryAgain(after: Duration)
    case giveUp
    /// The remaining tries would take longer than `run --once` waits.
    case leaveToNextRun
  }

  private struct Tries {
    let seq: Int
    var count = 0
    /// The time of the first refusal.
    let since: Instant
  }

  static let longestWaitOfOnce = Duration.seconds(30)
  private static let lastingRefusal = Duration.seconds(30)
  private static let longestPause = Duration.seconds(60)
  /// Without `retry`, the pauses between the three tries of a refusal that may pass. They bridge a receiver's restart.
  private static let usualPauses: [Duration] = [.seconds(1), .seconds(9)]
  /// `run --once` must end, so once it has given up a record, it waits only briefly for those that follow.
  private static let shortPauses: [Duration] = [.milliseconds(100), .milliseconds(400)]

  private let retry: SinkRetry?
  private let cursor: Cursor
  private let isOnce: Bool
  private var tries: Tries?
  /// Whether `SinkRows.refusals` may hold a row. With `retry`, the count goes on across restarts.
  private var mayBeStored: Bool

  init(retry: SinkRetry?, cursor: Cursor, isOnce: Bool) {
    self.retry = retry
    self.cursor = cursor
    self.isOnce = isOnce
    mayBeStored = retry != nil
  }

  /// - Parameter hasGivenUp: whether the sink has given up another record in this run.
  mutating func count(_ refusal: SinkRefusal, of seq: Int, at now: Instant, hasGivenUp: Bool) throws(StoreError)
    -> Verdict
  {
    guard !refusal.isFinal else { return .giveUp }
    var current = try earlierTries(of: seq) ?? Tries(seq: seq, since: now)
    current.count += 1
    tries = current
    guard let retry else {
      let pauses = isOnce && hasGivenUp ? Self.shortPauses : Self.usualPauses
      return refusal.mayPass && current.count <= pauses.count ? .tryAgain(after: pauses[current.count - 1]) : .giveUp
    }
    let elapsed = max(now - current.since, .zero)
    guard let pause = Self.pause(retry, after: current.count, elapsed: elapsed, asked: refusal.wait) else {
      return .giveUp
    }
    mayBeStored = true
    try cursor.setValue(
      Row(numbers: [seq, current.count, current.since.unixMilliseconds]).value, in: .refusals, at: now)
    let isTooLong = isOnce && !Self.endsSoon(retry, after: current.count, elapsed: elapsed, asked: refusal.wait)
    return isTooLong ? .leaveToNextRun : .tryAgain(after: pause)
  }

  /// Whether the record has been refused for so long that `health` should say so.
  func isLasting(at now: Instant) -> Bool { tries.map { now - $0.since >= Self.lastingRefusal } ?? false }

  /// Called when a record has been delivered or given up.
  mutating func reset(at now: Instant) {
    tries = nil
    // If this fails, a resend of that very record gets fewer tries.
    if exchange(&mayBeStored, with: false) { try? cursor.setValue(nil, in: .refusals, at: now) }
  }

  private func earlierTries(of seq: Int) throws(StoreError) -> Tries? {
    if let tries { return tries.seq == seq ? tries : nil }
    guard mayBeStored, let value = try cursor.value(in: .refusals) else { return nil }
    let numbers = Row(value).numbers
    guard numbers.count >= 3, numbers[0] == seq else { return nil }
    return Tries(seq: seq, count: numbers[1], since: Instant(unixMilliseconds: numbers[2]))
  }

  /// The pause after so many tries; nil if there is no further one. The last try comes when `for` ends.
  private static func pause(_ retry: SinkRetry, after count: Int, elapsed: Duration, asked: Duration?) -> Duration? {
    guard count < retry.attempts ?? (retry.for == nil ? 3 : .max) else { return nil }
    let backoff = min(retry.backoff * (1 << min(count - 1, 20)), max(retry.backoff, longestPause))
    guard let limit = retry.for else { return asked ?? backoff }
    return elapsed < limit ? asked ?? min(backoff, limit - elapsed) : nil
  }

  private static func endsSoon(_ retry: SinkRetry, after count: Int, elapsed: Duration, asked: Duration?) -> Bool {
    var total = Duration.zero
    var count = count
    while total <= longestWaitOfOnce {
      guard let next = pause(retry, after: count, elapsed: elapsed + total, asked: asked) else { return true }
      total += max(next, .milliseconds(1))
      count += 1
    }
    return false
  }
}
