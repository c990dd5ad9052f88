import Foundation
import Reactive

// Combine lets one call mix both spellings of an interval, as in `delay(for: .seconds(1), tolerance: 0.1, …)`.

extension Publisher {
  @_disfavoredOverload
  public func delay(
    for interval: Duration, tolerance: Double, scheduler: any Scheduler, options: SchedulerOptions? = nil
  ) -> AnyPublisher<Output, Failure> {
    delay(for: interval, scheduler: scheduler, options: options)
  }

  @_disfavoredOverload
  public func delay(
    for seconds: Double, tolerance: Duration, scheduler: any Scheduler, options: SchedulerOptions? = nil
  ) -> AnyPublisher<Output, Failure> {
    delay(for: seconds, scheduler: scheduler, options: options)
  }

  @_disfavoredOverload
  public func delay(
    for interval: Duration, tolerance: Double, scheduler runLoop: RunLoop, options: SchedulerOptions? = nil
  ) -> AnyPublisher<Output, Failure> {
    delay(for: interval, scheduler: runLoop, options: options)
  }

  @_disfavoredOverload
  public func delay(
    for seconds: Double, tolerance: Duration, scheduler runLoop: RunLoop, options: SchedulerOptions? = nil
  ) -> AnyPublisher<Output, Failure> {
    delay(for: seconds, scheduler: runLoop, options: options)
  }
}
