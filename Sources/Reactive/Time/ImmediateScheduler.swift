import Platform

/// A scheduler that runs every action inside the call, whatever its delay. It makes a test synchronous.
public final class ImmediateScheduler: Scheduler {
  public static let shared = ImmediateScheduler()

  private init() {}

  public var now: Instant { Instant(unixMicroseconds: SystemClock.wall.now.inMicroseconds) }
  public var uptime: Duration { SystemClock.sinceBoot.now }

  public func schedule(_ action: @escaping @Sendable () -> Void) { action() }

  @discardableResult
  public func schedule(after delay: Duration, _ action: @escaping @Sendable () -> Void) -> Alarm {
    action()
    return Alarm {}
  }
}
