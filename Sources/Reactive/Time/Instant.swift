import Platform

/// A moment on the wall clock, to the microsecond. Its arithmetic saturates at the distant past and future.
public struct Instant: Comparable, Hashable, Sendable, CustomStringConvertible {
  public typealias Stride = Duration

  public let unixMicroseconds: Int

  public static let distantPast = Instant(unixMicroseconds: .min)
  public static let distantFuture = Instant(unixMicroseconds: .max)

  public init(unixMicroseconds: Int) { self.unixMicroseconds = unixMicroseconds }
  public init(unixMilliseconds: Int) { unixMicroseconds = unixMilliseconds.saturating(times: 1000) }
  public init(unixSeconds: Int) { unixMicroseconds = unixSeconds.saturating(times: 1_000_000) }

  /// Rounded down.
  public var unixMilliseconds: Int { unixMicroseconds.floored(by: 1000) }
  /// Rounded down.
  public var unixSeconds: Int { unixMicroseconds.floored(by: 1_000_000) }

  /// `2026-03-01T08:12:00Z`. A moment outside the years 1 to 9999 is written as the nearest one inside.
  public var iso8601: String { CivilTime(unixSeconds: writable.unixSeconds).iso8601() }

  /// `2026-03-01T08:12:00.120Z`.
  public var iso8601Milliseconds: String {
    let seconds = writable.unixSeconds
    let milliseconds = writable.unixMilliseconds
    return CivilTime(unixSeconds: seconds).iso8601(milliseconds: milliseconds - seconds * 1000)
  }

  public var description: String { iso8601Milliseconds }

  public func advanced(by duration: Duration) -> Instant { self + duration }
  public func distance(to other: Instant) -> Duration { other - self }

  private var writable: Instant {
    Instant(unixMicroseconds: min(max(unixMicroseconds, -62_135_596_800_000_000), 253_402_300_799_999_999))
  }

  public static func < (left: Instant, right: Instant) -> Bool { left.unixMicroseconds < right.unixMicroseconds }

  public static func + (instant: Instant, duration: Duration) -> Instant {
    let step = duration.inMicroseconds
    let (sum, overflow) = instant.unixMicroseconds.addingReportingOverflow(step)
    return overflow ? (step > 0 ? .distantFuture : .distantPast) : Instant(unixMicroseconds: sum)
  }

  public static func - (instant: Instant, duration: Duration) -> Instant {
    let step = duration.inMicroseconds
    let (difference, overflow) = instant.unixMicroseconds.subtractingReportingOverflow(step)
    return overflow ? (step > 0 ? .distantPast : .distantFuture) : Instant(unixMicroseconds: difference)
  }

  public static func - (later: Instant, earlier: Instant) -> Duration {
    .microseconds(later.unixMicroseconds) - .microseconds(earlier.unixMicroseconds)
  }

  public static func += (instant: inout Instant, duration: Duration) { instant = instant + duration }
  public static func -= (instant: inout Instant, duration: Duration) { instant = instant - duration }
}

extension Int {
  fileprivate func saturating(times factor: Int) -> Int {
    let (product, overflow) = multipliedReportingOverflow(by: factor)
    return overflow ? (self < 0 ? .min : .max) : product
  }

  fileprivate func floored(by divisor: Int) -> Int { self / divisor - (self % divisor < 0 ? 1 : 0) }
}
