extension Publishers {
  /// How `buffer` asks its upstream for values.
  public enum PrefetchStrategy: Sendable {
    /// For as many as fit, so it never overflows.
    case keepFull
    /// For all of them.
    case byRequest
  }

  /// What `buffer` does with a value that does not fit.
  public enum BufferingStrategy<Failure: Error> {
    case dropNewest
    case dropOldest
    case customError(() -> Failure)
  }
}

extension Publisher {
  /// Holds up to `size` values for a subscriber that has no demand for them yet. It fills from the subscription on.
  public func buffer(
    size: Int, prefetch: Publishers.PrefetchStrategy, whenFull: Publishers.BufferingStrategy<Failure>
  ) -> AnyPublisher<Output, Failure> {
    AnyPublisher { outlet in
      // Without an `end`, sources work to fill the buffer even while the last subscriber has no demand.
      var chain = outlet.chain
      chain.end = nil
      let inlet = Inlet<Output, Failure>(
        in: chain,
        value: { value in
          guard outlet.room == .none, outlet.backlog >= size else { return outlet.send(value) }
          switch whenFull {
          case .dropNewest: break
          case .dropOldest: if outlet.dropOldest() { outlet.send(value) }
          case .customError(let error): outlet.complete(.failure(error()))
          }
        }, completion: outlet.complete)
      outlet.onClose(inlet.cancel)
      outlet.drive {
        inlet.demand(upTo: prefetch == .byRequest ? .unlimited : outlet.room + .max(size - outlet.backlog))
      }
      inlet.subscribe(to: self)
    }
  }
}
