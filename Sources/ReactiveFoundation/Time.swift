import Foundation
import Platform
import Reactive

/// A scheduler of Foundation's. It uses the system's clocks, and cannot tell whether a caller is running on it.
public protocol FoundationScheduler: Scheduler {}

extension FoundationScheduler {
  public var now: Instant { Instant(unixMicroseconds: SystemClock.wall.now.inMicroseconds) }
  public var uptime: Duration { SystemClock.sinceBoot.now }
  public var isCurrent: Bool { false }

  /// Waits on a timer of Dispatch, and then schedules the action like any other.
  @discardableResult
  public func schedule(after delay: Duration, _ action: @escaping @Sendable () -> Void) -> Alarm {
    // The alarm can still be cancelled after its time has come, while the action waits for the scheduler.
    let pending = Locked<(@Sendable () -> Void)?>(action)
    let timer = Unchecked(DispatchSource.makeTimerSource(queue: timerQueue))
    timer.value.schedule(deadline: .now() + .microseconds(min(max(delay, .zero), longestDelay).inMicroseconds))
    timer.value.setEventHandler {
      timer.value.cancel()
      self.schedule { pending.withLock { $0.take() }?() }
    }
    timer.value.resume()
    return Alarm {
      timer.value.cancel()
      _ = pending.withLock { $0.take() }
    }
  }
}

/// It is serial, so that alarms reach their scheduler in the order of their times.
private let timerQueue = DispatchQueue(label: "ReactiveFoundation.timers")
/// Dispatch counts nanoseconds in 64 bits, which is 292 years.
private let longestDelay = Duration.seconds(200 * 365 * 86_400)

extension Instant {
  public init(_ date: Date) { self = Instant(unixSeconds: 0) + Duration(saturatingSeconds: date.timeIntervalSince1970) }

  /// The time that the wall clock will show then, unless it is set meanwhile.
  public init(_ time: DispatchTime) {
    let nanoseconds = Double(time.uptimeNanoseconds) - Double(DispatchTime.now().uptimeNanoseconds)
    self.init(Date(timeIntervalSinceNow: nanoseconds / 1e9))
  }

  public var date: Date { Date(timeIntervalSince1970: Double(unixMicroseconds) / 1e6) }
}

extension Duration {
  public init(_ timeInterval: TimeInterval) { self.init(saturatingSeconds: timeInterval) }

  /// The duration in seconds.
  public var timeInterval: TimeInterval { inSeconds }
}
