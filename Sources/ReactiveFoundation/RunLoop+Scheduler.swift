import Foundation
import Platform
import Reactive

extension RunLoop {
  public typealias SchedulerTimeType = Instant
  public typealias SchedulerOptions = Reactive.SchedulerOptions

  /// A scheduler that runs actions in this run loop's default mode. A run loop is not `Sendable`, so it cannot be one.
  public var scheduler: any Scheduler {
    let runLoop = Unchecked(self)
    let isWaking = Locked(false)
    return CustomQueue { action in
      runLoop.value.perform(action)
      // `perform` does not wake a run loop that sleeps, and a timer is the only public way to do that.
      guard !isWaking.withLock({ exchange(&$0, with: true) }) else { return }
      let timer = Timer(timeInterval: 0, repeats: false) { _ in isWaking.withLock { $0 = false } }
      runLoop.value.add(timer, forMode: .default)
    }
  }

  public var now: Instant { scheduler.now }
  public var minimumTolerance: Duration { scheduler.minimumTolerance }

  /// Runs the action after those already waiting.
  public func schedule(options: SchedulerOptions? = nil, _ action: @escaping () -> Void) {
    scheduler.schedule(options: options, action)
  }

  /// Runs the action at a time.
  public func schedule(
    after date: Instant, tolerance: Duration? = nil, options: SchedulerOptions? = nil, _ action: @escaping () -> Void
  ) {
    scheduler.schedule(after: date, options: options, action)
  }

  /// Runs the action at a time and then at each interval, until the result is cancelled or released.
  public func schedule(
    after date: Instant, interval: Duration, tolerance: Duration? = nil, options: SchedulerOptions? = nil,
    _ action: @escaping () -> Void
  ) -> any Cancellable {
    scheduler.schedule(after: date, interval: interval, options: options, action)
  }

  /// The same, with the interval as a number of seconds.
  @_disfavoredOverload
  public func schedule(
    after date: Instant, interval seconds: Double, tolerance: Double? = nil, options: SchedulerOptions? = nil,
    _ action: @escaping () -> Void
  ) -> any Cancellable {
    scheduler.schedule(after: date, interval: seconds, options: options, action)
  }
}
