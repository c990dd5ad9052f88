import Glibc

/// The clocks of the system.
package enum SystemClock {
  /// The time since 1970, which an administrator or NTP may step.
  case wall
  /// Never steps, and stands still while the machine sleeps.
  case monotonic
  /// Never steps, and counts time asleep.
  case sinceBoot

  package var now: Duration {
    var time = timespec()
    clock_gettime(self == .wall ? CLOCK_REALTIME : self == .monotonic ? CLOCK_MONOTONIC : CLOCK_BOOTTIME, &time)
    return .seconds(time.tv_sec) + .nanoseconds(time.tv_nsec)
  }
}

extension Duration {
  package var asTimespec: timespec {
    timespec(tv_sec: Int(components.seconds), tv_nsec: Int(components.attoseconds / 1_000_000_000))
  }
}
