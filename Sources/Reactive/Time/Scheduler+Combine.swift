// Combine's spellings of a scheduler's types and methods. A tolerance only allows a delay, so none is ever used.

/// How a scheduler is to run an operator's actions. `ReactiveFoundation` makes these for dispatch queues.
public struct SchedulerOptions: Sendable {
  fileprivate let apply: @Sendable (any Scheduler) -> any Scheduler

  /// - Parameter apply: returns a scheduler that runs actions on the given one, with these options.
  package init(apply: @escaping @Sendable (any Scheduler) -> any Scheduler) { self.apply = apply }
}

extension Scheduler {
  public typealias SchedulerTimeType = Instant
  public typealias SchedulerOptions = Reactive.SchedulerOptions

  public var minimumTolerance: Duration { .zero }

  /// Runs the action after those already waiting.
  public func schedule(options: SchedulerOptions?, _ action: @escaping () -> Void) {
    let action = Unchecked(action)
    applying(options).schedule { action.value() }
  }

  /// Runs the action at a time of this scheduler's clock.
  public func schedule(
    after date: Instant, tolerance: Duration? = nil, options: SchedulerOptions? = nil, _ action: @escaping () -> Void
  ) {
    let action = Unchecked(action)
    applying(options).schedule(after: date - now) { action.value() }
  }

  /// Runs the action at a time of this scheduler's clock and then at each interval, until the result is cancelled or
  /// released.
  public func schedule(
    after date: Instant, interval: Duration, tolerance: Duration? = nil, options: SchedulerOptions? = nil,
    _ action: @escaping () -> Void
  ) -> any Cancellable {
    let scheduler = applying(options)
    return Just(date).delay(for: date - now, scheduler: scheduler)
      .append(Publishers.Timer(every: interval, scheduler: scheduler))
      .sink { _ in action() }
  }

  /// The same, with the interval as a number of seconds.
  @_disfavoredOverload
  public func schedule(
    after date: Instant, interval seconds: Double, tolerance: Double? = nil, options: SchedulerOptions? = nil,
    _ action: @escaping () -> Void
  ) -> any Cancellable {
    schedule(after: date, interval: Duration(saturatingSeconds: seconds), options: options, action)
  }

  func applying(_ options: SchedulerOptions?) -> any Scheduler { options?.apply(self) ?? self }
}

extension Instant {
  /// This instant, a number of seconds later.
  @_disfavoredOverload
  public func advanced(by seconds: Double) -> Instant { self + Duration(saturatingSeconds: seconds) }
}
