extension Publishers {
  /// The time, at each multiple of an interval since the first demand. A tick that nobody demanded is dropped.
  public struct Timer: Publisher {
    public typealias Output = Instant
    public typealias Failure = Never

    private let interval: Duration
    private let scheduler: any Scheduler

    public init(every interval: Duration, scheduler: any Scheduler) {
      self.interval = interval
      self.scheduler = scheduler
    }

    public func receive(subscriber: some Subscriber<Instant, Never>) {
      Outlet.open(to: subscriber) { outlet in
        var endOfPeriod: ((Instant) -> Instant)?
        let alarm = outlet.makeAlarm(on: scheduler)
        outlet.drive {
          guard !alarm.isSet, outlet.room > .none else { return }
          let end = endOfPeriod ?? scheduler.periods(of: interval)
          let now = scheduler.steadyNow
          endOfPeriod = end
          alarm.set(after: end(now) - now) {
            outlet.send(scheduler.now)
            outlet.settle()
          }
        }
      }
    }
  }
}
