/// The clock by which a stream's steps wait. It follows the wall clock, but does not jump when that is set.
///
/// Waits are stored as times on this clock. Its offset is stored too, so they keep their length through a restart.
package struct StreamClock {
  /// How far this clock is ahead of the wall clock.
  package private(set) var offset: Duration
  /// When the wall clock was last set forward, and the offset until then.
  private var lastJumpForward: (time: Instant, offsetBefore: Duration)?

  package init(offset: Duration = .zero) { self.offset = offset }

  package func streamTime(of wallTime: Instant) -> Instant { wallTime + offset }
  package func wallTime(of streamTime: Instant) -> Instant { streamTime - offset }

  /// - Parameter now: the wall time after the step.
  package mutating func wallClockStepped(by step: Duration, now: Instant) {
    lastJumpForward = step > .zero ? (streamTime(of: now - step), offset) : nil
    offset -= step
  }

  /// When a wait that began at `start` ends, if its end is a time of day. Both times are on this clock.
  ///
  /// If the wall clock has jumped over that time of day, the wait is over.
  /// - Parameter next: gives the first such wall time after another.
  func deadline(since start: Instant, next: (Instant) -> Instant?) -> Instant? {
    var wallStart = wallTime(of: start)
    if let jump = lastJumpForward, start < jump.time { wallStart = start - jump.offsetBefore }
    return next(wallStart).map(streamTime)
  }
}
