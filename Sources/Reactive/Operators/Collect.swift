/// The names of operators over many publishers, and of the operators' options.
public enum Publishers {
  /// When `collect` ends a batch.
  public enum TimeGroupingStrategy {
    /// At each multiple of the interval since the subscription.
    case byTime(any Scheduler, Duration)
    /// The same, or sooner when the batch has this many values.
    case byTimeOrCount(any Scheduler, Duration, Int)

    /// `byTime`, with the interval as a number of seconds.
    @_disfavoredOverload
    public static func byTime(_ scheduler: any Scheduler, _ seconds: Double) -> Self {
      .byTime(scheduler, Duration(saturatingSeconds: seconds))
    }

    /// `byTimeOrCount`, with the interval as a number of seconds.
    @_disfavoredOverload
    public static func byTimeOrCount(_ scheduler: any Scheduler, _ seconds: Double, _ count: Int) -> Self {
      .byTimeOrCount(scheduler, Duration(saturatingSeconds: seconds), count)
    }
  }
}

extension Publisher {
  /// Emits the values in arrays of `count`, and what is left when the publisher finishes.
  public func collect(_ count: Int) -> AnyPublisher<[Output], Failure> {
    run(Collect(count: count)) { room, memory in room * Swift.max(count, 1) - .max(memory.length(ofQueue: 0)) }
  }

  /// Emits the values in arrays by time, never an empty one, and what is left when the publisher finishes.
  public func collect(
    _ strategy: Publishers.TimeGroupingStrategy, options: SchedulerOptions? = nil
  ) -> AnyPublisher<[Output], Failure> {
    switch strategy {
    case .byTime(let scheduler, let interval):
      run(Collect(count: nil, until: scheduler.periods(of: interval)), on: scheduler.applying(options))
    case .byTimeOrCount(let scheduler, let interval, let count):
      run(Collect(count: count, until: scheduler.periods(of: interval)), on: scheduler.applying(options)) {
        room, memory in
        room * Swift.max(count, 1) - .max(memory.length(ofQueue: 0))
      }
    }
  }
}

extension Scheduler {
  /// Cuts the time from now on into periods, and returns what gives the end of the one that a steady instant is in.
  func periods(of interval: Duration) -> (Instant) -> Instant {
    let origin = steadyNow
    let length = max(interval.inMicroseconds, 1)
    return { $0 + .microseconds(length - ($0 - origin).inMicroseconds % length) }
  }
}
