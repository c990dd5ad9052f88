extension Publisher {
  /// Subscribes to the chain so far, asks it for values and cancels it on a scheduler.
  public func subscribe(
    on scheduler: any Scheduler, options: SchedulerOptions? = nil
  ) -> ScheduledPublisher<Output, Failure> {
    ScheduledPublisher(upstream: AnyPublisher(self), scheduler: scheduler.applying(options))
  }
}

/// A chain that is subscribed to on a scheduler, and that any thread may therefore hold.
///
/// Its values come on whichever thread emits them. Add `receive(on:)` to choose that one too.
public struct ScheduledPublisher<Output, Failure: Error>: Publisher, @unchecked Sendable {
  fileprivate let upstream: AnyPublisher<Output, Failure>
  fileprivate let scheduler: any Scheduler

  public func receive(subscriber: some Subscriber<Output, Failure>) {
    Outlet.open(to: subscriber) { outlet in
      let courier = Courier(to: scheduler)
      let far = Chain(end: outlet.chain.end, courier: courier)
      let nearTurn = outlet.chain.turn
      var isOnScheduler = false
      let inlet = outlet.bridge(to: upstream, in: far) { action in
        courier.post {
          far.turn.run {
            isOnScheduler = true
            action()
            isOnScheduler = false
          }
        }
      } down: {
        nearTurn.run($0)
      }
      // An endless sequence keeps the scheduler busy, so a cancellation that waited behind it would never run.
      outlet.onClose { far.turn.runWithoutWaiting { if isOnScheduler { inlet.cancel() } } }
    }
  }
}
