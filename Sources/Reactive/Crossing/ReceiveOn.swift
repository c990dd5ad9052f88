extension Publisher {
  /// Delivers the values and the completion on a scheduler, in order. The sender does not wait for the subscriber.
  public func receive(on scheduler: any Scheduler, options: SchedulerOptions? = nil) -> AnyPublisher<Output, Failure> {
    deliver(by: Courier.post, to: scheduler.applying(options))
  }

  /// Like `receive(on:)`, but what is emitted on the scheduler already passes at once.
  func staying(on scheduler: any Scheduler) -> AnyPublisher<Output, Failure> {
    deliver(by: Courier.runOrPost, to: scheduler)
  }

  private func deliver(
    by method: @escaping (Courier) -> (@escaping () -> Void) -> Void, to scheduler: any Scheduler
  ) -> AnyPublisher<Output, Failure> {
    AnyPublisher { outlet in
      let post = method(Courier(to: scheduler))
      let far = Chain(end: outlet.chain.end, courier: outlet.chain.courier)
      let nearTurn = outlet.chain.turn
      outlet.bridge(to: self, in: far, up: far.turn.runWithoutWaiting) { event in post { nearTurn.run(event) } }
    }
  }
}

extension Outlet {
  /// Subscribes to `upstream` in another chain, and passes everything on between the two.
  /// - Parameters:
  ///   - up: runs the subscription, a request or the cancellation in the turn of `far`.
  ///   - down: runs a value or the completion in this outlet's turn.
  @discardableResult
  func bridge(
    to upstream: some Publisher<Output, Failure>, in far: Chain, up: @escaping (@escaping () -> Void) -> Void,
    down: @escaping (@escaping () -> Void) -> Void
  ) -> Inlet<Output, Failure> {
    // The inlet's own count belongs to the other turn, and leaves out the values that are on their way.
    var outstanding = Demand.none
    let inlet = Inlet<Output, Failure>(in: far) { value in
      down {
        outstanding -= .max(1)
        self.send(value)
      }
    } completion: { completion in
      down { self.complete(completion) }
    }
    onClose { up(inlet.cancel) }
    drive { [self] in
      guard room > outstanding else { return }
      let more = room - outstanding
      outstanding = room
      up { inlet.demand(upTo: inlet.outstanding + more) }
    }
    up { inlet.subscribe(to: upstream) }
    return inlet
  }
}
