// All of these but `measureInterval` emit on their scheduler, whichever thread their values come from.

extension Publisher {
  /// Emits the last value once none has come for `quiet`.
  ///
  /// A value that still waits when the publisher finishes is emitted first, where Combine drops it.
  public func debounce(
    for quiet: Duration, scheduler: any Scheduler, options: SchedulerOptions? = nil
  ) -> AnyPublisher<Output, Failure> {
    run(Debounce(for: quiet), on: scheduler.applying(options))
  }

  /// Emits a value at once, then at most one in each interval: the latest, or else the first.
  ///
  /// A value that still waits when the publisher finishes is emitted first.
  public func throttle(
    for interval: Duration, scheduler: any Scheduler, latest: Bool = true
  ) -> AnyPublisher<Output, Failure> {
    run(Throttle(for: interval, latest: latest), on: scheduler)
  }

  /// Passes each value, and the completion, `interval` later.
  public func delay(
    for interval: Duration, tolerance: Duration? = nil, scheduler: any Scheduler, options: SchedulerOptions? = nil
  ) -> AnyPublisher<Output, Failure> {
    let scheduler = scheduler.applying(options)
    return AnyPublisher { outlet in
      let run = MachineRun(Delay<Output>(for: interval), into: outlet, scheduler: scheduler)
      let lastAlarm = outlet.makeAlarm(on: scheduler)
      outlet.attach(self) {
        run.receive($0)
      } completion: { completion in
        lastAlarm.set(after: interval) { run.flush(then: completion) }
      } demand: {
        run.keepTime()
        return outlet.room - .max(run.memory.length(ofQueue: 0))
      }
    }
    .staying(on: scheduler)
  }

  /// Ends if no value comes for `interval` after the subscription or the last value: with the error, or by finishing.
  public func timeout(
    _ interval: Duration, scheduler: any Scheduler, options: SchedulerOptions? = nil,
    customError: (() -> Failure)? = nil
  ) -> AnyPublisher<Output, Failure> {
    let scheduler = scheduler.applying(options)
    return AnyPublisher { outlet in
      let alarm = outlet.makeAlarm(on: scheduler)
      let restart = {
        alarm.set(after: interval) { outlet.complete(customError.map { .failure($0()) } ?? .finished) }
      }
      restart()
      outlet.relay(
        self,
        value: {
          restart()
          outlet.send($0)
        }, completion: outlet.complete)
    }
    .staying(on: scheduler)
  }

  /// Emits, for each value, the time since the one before or since the subscription.
  public func measureInterval(
    using scheduler: any Scheduler, options: SchedulerOptions? = nil
  ) -> AnyPublisher<Duration, Failure> {
    Deferred { () -> AnyPublisher<Duration, Failure> in
      var last = scheduler.uptime
      return map { _ in
        let now = scheduler.uptime
        return now - exchange(&last, with: now)
      }
    }
    .eraseToAnyPublisher()
  }
}

// The same operators, with their intervals as numbers of seconds. They are disfavoured because both types have a `.zero`.
extension Publisher {
  @_disfavoredOverload
  public func debounce(
    for seconds: Double, scheduler: any Scheduler, options: SchedulerOptions? = nil
  ) -> AnyPublisher<Output, Failure> {
    debounce(for: Duration(saturatingSeconds: seconds), scheduler: scheduler, options: options)
  }

  @_disfavoredOverload
  public func throttle(for seconds: Double, scheduler: any Scheduler, latest: Bool = true) -> AnyPublisher<
    Output, Failure
  > {
    throttle(for: Duration(saturatingSeconds: seconds), scheduler: scheduler, latest: latest)
  }

  @_disfavoredOverload
  public func delay(
    for seconds: Double, tolerance: Double? = nil, scheduler: any Scheduler, options: SchedulerOptions? = nil
  ) -> AnyPublisher<Output, Failure> {
    delay(for: Duration(saturatingSeconds: seconds), scheduler: scheduler, options: options)
  }

  @_disfavoredOverload
  public func timeout(
    _ seconds: Double, scheduler: any Scheduler, options: SchedulerOptions? = nil, customError: (() -> Failure)? = nil
  ) -> AnyPublisher<Output, Failure> {
    timeout(Duration(saturatingSeconds: seconds), scheduler: scheduler, options: options, customError: customError)
  }
}
