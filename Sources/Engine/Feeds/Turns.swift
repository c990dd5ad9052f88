import Configuration
import Cron

/// Decides when a feed's next poll is due, which is called its turn. It holds no state, and reads no clock.
struct Turns {
  /// When this many feeds have the same period, their polls are spread over it.
  static let crowd = 100
  private static let year = Duration.seconds(365 * 86_400)

  let schedule: FeedDefinition.Schedule
  let memory: FeedMemory
  /// What quotas allow.
  var pace: QuotaShares.Pace?
  /// The feed's place in its period, from 0 to 1.
  var phase: Double
  var isCrowded = false
  /// A source that pushes loses messages while it is away, so it never waits for more than a minute after a failure.
  var isPush = false

  /// The next turn, or nil if there is none. It may be in the past, in which case one poll stands for all missed turns.
  func next(now: Instant) -> Instant? {
    let last = memory.lastTurn
    let least = max(pace?.interval ?? .zero, isPush ? .zero : backoff, pauseWhileGone(now: now))
    switch schedule {
    case .cron(let cron):
      return cron.next(after: last.map { $0 + max(least - .microseconds(1), .zero) } ?? memory.since)
    case .continuous: return last.map { $0 + max(least, pauseAfterFailure) } ?? now
    case .never:
      let isUnfinished = memory.failuresInARow > 0 || !memory.source.position.isNull
      return isUnfinished ? last.map { $0 + max(least, pauseAfterFailure) } ?? now : nil
    case .every(let every):
      guard let last else { return now }
      let interval = max(every, least)
      let spreads = pace.map(\.takesTurns) ?? (isCrowded && interval == every && now < last + every)
      return spreads ? inPhase(from: last + interval * 0.9, period: interval) : last + interval
    }
  }

  /// The usual time between turns, for sharing quotas.
  static func interval(of schedule: FeedDefinition.Schedule, now: Instant) -> Duration {
    switch schedule {
    case .every(let every): return every
    case .continuous: return .seconds(1)
    case .never: return year
    case .cron(let cron):
      let samples = 32
      let times = Array(sequence(first: now) { cron.next(after: $0) }.dropFirst().prefix(samples + 1))
      guard let first = times.first, let last = times.last, times.count > 1 else { return year }
      return (last - first) / (times.count - 1)
    }
  }

  /// A feed that has failed for over ten minutes, five times or more, waits a quarter of that time, up to an hour.
  private var backoff: Duration {
    guard memory.failuresInARow >= 5, let since = memory.failingSince, let last = memory.lastTurn,
      last - since > .seconds(600)
    else { return .zero }
    return min((last - since) / 4, .seconds(3600))
  }

  /// After 410 Gone, the service is unlikely to come back. The wait doubles with each such answer, up to a day.
  private func pauseWhileGone(now: Instant) -> Duration {
    guard memory.goneInARow > 0 else { return .zero }
    let day = Duration.seconds(86_400)
    let interval = Self.interval(of: schedule == .never ? .continuous : schedule, now: now)
    return interval >= day ? .zero : min(max(interval, .milliseconds(500)) * (1 << min(memory.goneInARow, 20)), day)
  }

  /// A `continuous` feed has no period, so after a failure it would otherwise ask again at once.
  private var pauseAfterFailure: Duration {
    memory.failuresInARow == 0 ? .zero : min(.seconds(1 << min(memory.failuresInARow - 1, 6)), .seconds(60))
  }

  private func inPhase(from earliest: Instant, period: Duration) -> Instant {
    let length = max(period.inMicroseconds, 1)
    let wait = (Int(phase * Double(length)) - earliest.unixMicroseconds % length) % length
    return earliest + .microseconds(wait < 0 ? wait + length : wait)
  }
}
