import Foundation
import Reactive

// Each operator that takes a scheduler, for a run loop.

extension Publisher {
  public func receive(on runLoop: RunLoop, options: SchedulerOptions? = nil) -> AnyPublisher<Output, Failure> {
    receive(on: runLoop.scheduler, options: options)
  }

  public func subscribe(on runLoop: RunLoop, options: SchedulerOptions? = nil) -> ScheduledPublisher<Output, Failure> {
    subscribe(on: runLoop.scheduler, options: options)
  }

  public func measureInterval(using runLoop: RunLoop, options: SchedulerOptions? = nil) -> AnyPublisher<
    Duration, Failure
  > {
    measureInterval(using: runLoop.scheduler, options: options)
  }

  public func debounce(for interval: Duration, scheduler runLoop: RunLoop, options: SchedulerOptions? = nil)
    -> AnyPublisher<Output, Failure>
  {
    debounce(for: interval, scheduler: runLoop.scheduler, options: options)
  }

  public func throttle(for interval: Duration, scheduler runLoop: RunLoop, latest: Bool = true) -> AnyPublisher<
    Output, Failure
  > {
    throttle(for: interval, scheduler: runLoop.scheduler, latest: latest)
  }

  public func delay(
    for interval: Duration, tolerance: Duration? = nil, scheduler runLoop: RunLoop, options: SchedulerOptions? = nil
  ) -> AnyPublisher<Output, Failure> {
    delay(for: interval, tolerance: tolerance, scheduler: runLoop.scheduler, options: options)
  }

  public func timeout(
    _ interval: Duration, scheduler runLoop: RunLoop, options: SchedulerOptions? = nil,
    customError: (() -> Failure)? = nil
  ) -> AnyPublisher<Output, Failure> {
    timeout(interval, scheduler: runLoop.scheduler, options: options, customError: customError)
  }

  @_disfavoredOverload
  public func debounce(for seconds: Double, scheduler runLoop: RunLoop, options: SchedulerOptions? = nil)
    -> AnyPublisher<Output, Failure>
  {
    debounce(for: seconds, scheduler: runLoop.scheduler, options: options)
  }

  @_disfavoredOverload
  public func throttle(for seconds: Double, scheduler runLoop: RunLoop, latest: Bool = true) -> AnyPublisher<
    Output, Failure
  > {
    throttle(for: seconds, scheduler: runLoop.scheduler, latest: latest)
  }

  @_disfavoredOverload
  public func delay(
    for seconds: Double, tolerance: Double? = nil, scheduler runLoop: RunLoop, options: SchedulerOptions? = nil
  ) -> AnyPublisher<Output, Failure> {
    delay(for: seconds, tolerance: tolerance, scheduler: runLoop.scheduler, options: options)
  }

  @_disfavoredOverload
  public func timeout(
    _ seconds: Double, scheduler runLoop: RunLoop, options: SchedulerOptions? = nil, customError: (() -> Failure)? = nil
  ) -> AnyPublisher<Output, Failure> {
    timeout(seconds, scheduler: runLoop.scheduler, options: options, customError: customError)
  }
}

extension Publishers.TimeGroupingStrategy {
  public static func byTime(_ runLoop: RunLoop, _ interval: Duration) -> Self {
    .byTime(runLoop.scheduler, interval)
  }

  public static func byTimeOrCount(_ runLoop: RunLoop, _ interval: Duration, _ count: Int) -> Self {
    .byTimeOrCount(runLoop.scheduler, interval, count)
  }

  @_disfavoredOverload
  public static func byTime(_ runLoop: RunLoop, _ seconds: Double) -> Self {
    .byTime(runLoop.scheduler, seconds)
  }

  @_disfavoredOverload
  public static func byTimeOrCount(_ runLoop: RunLoop, _ seconds: Double, _ count: Int) -> Self {
    .byTimeOrCount(runLoop.scheduler, seconds, count)
  }
}
