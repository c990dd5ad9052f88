// The ways in which an operator connects its outlet to the publishers before it.

extension Outlet {
  /// An inlet of the same chain, which is cancelled when the outlet closes. It is not subscribed yet.
  func makeInlet<Input, InputFailure>(
    value: @escaping (Input) -> Void, completion: @escaping (Completion<InputFailure>) -> Void
  ) -> Inlet<Input, InputFailure> {
    let inlet = Inlet(in: chain, value: value, completion: completion)
    onClose(inlet.cancel)
    return inlet
  }

  /// A handler for an upstream's completion, which makes a failure the outlet's own.
  func onFinish(_ finished: @escaping () -> Void) -> (Completion<Failure>) -> Void {
    { if case .failure = $0 { self.complete($0) } else { finished() } }
  }

  /// Subscribes to `upstream` until either side ends.
  /// - Parameter demand: the outlet's pump, which returns how many values should be outstanding.
  func attach<Upstream: Publisher>(
    _ upstream: Upstream, value: @escaping (Upstream.Output) -> Void,
    completion: @escaping (Completion<Upstream.Failure>) -> Void, demand: @escaping () -> Demand
  ) {
    let inlet = makeInlet(value: value, completion: completion)
    drive { inlet.demand(upTo: demand()) }
    inlet.subscribe(to: upstream)
  }

  /// Subscribes to `upstream`, and passes the subscriber's demand on. `value` must call `send` or `skip`.
  func relay<Upstream: Publisher>(
    _ upstream: Upstream, value: @escaping (Upstream.Output) -> Void,
    completion: @escaping (Completion<Upstream.Failure>) -> Void
  ) {
    attach(upstream, value: value, completion: completion) { self.room }
  }

  /// Subscribes to `upstream`, and asks it for everything at once.
  func drain<Upstream: Publisher>(
    _ upstream: Upstream, value: @escaping (Upstream.Output) -> Void, finished: @escaping () -> Void
  ) where Upstream.Failure == Failure {
    attach(upstream, value: value, completion: onFinish(finished)) { .unlimited }
  }

  /// Runs `pump`, and after its first run `subscribe`. The pump does not run again before that has returned, so the
  /// first of several upstreams cannot use up the demand before the others are there.
  func drive(_ pump: @escaping () -> Void, thenSubscribe subscribe: @escaping () -> Void) {
    var subscribeOnce: (() -> Void)? = subscribe
    drive {
      pump()
      subscribeOnce.take()?()
    }
  }
}
