extension Publisher where Output: Publisher, Output.Failure == Failure {
  /// The values of the latest inner publisher. The one before is cancelled first, and unmet demand carries over.
  ///
  /// It finishes when this publisher and the last inner one have.
  public func switchToLatest() -> AnyPublisher<Output.Output, Failure> {
    AnyPublisher { outlet in
      var current: Inlet<Output.Output, Failure>?
      var isOuterFinished = false
      let finishIfDone = { if isOuterFinished, current?.isOpen != true { outlet.complete(.finished) } }
      outlet.onClose { current.take()?.cancel() }
      outlet.attach(
        self,
        value: { publisher in
          let inlet = Inlet(in: outlet.chain, value: outlet.send, completion: outlet.onFinish(finishIfDone))
          exchange(&current, with: inlet)?.cancel()
          inlet.demand(upTo: outlet.room)
          inlet.subscribe(to: publisher)
        },
        completion: outlet.onFinish {
          isOuterFinished = true
          finishIfDone()
        },
        demand: {
          current?.demand(upTo: outlet.room)
          return outlet.room > .none ? .unlimited : .none
        })
    }
  }
}

extension Publisher where Output: Publisher, Output.Failure == Never {
  /// `switchToLatest`, where the inner publishers cannot fail.
  @_disfavoredOverload
  public func switchToLatest() -> AnyPublisher<Output.Output, Failure> {
    map { $0.setFailureType(to: Failure.self) }.switchToLatest()
  }
}

extension Publisher where Output: Publisher, Failure == Never {
  /// `switchToLatest`, where only the inner publishers can fail.
  @_disfavoredOverload
  public func switchToLatest() -> AnyPublisher<Output.Output, Output.Failure> {
    setFailureType(to: Output.Failure.self).switchToLatest()
  }
}
