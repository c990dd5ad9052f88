extension Publisher {
  /// Makes a publisher of each value and merges their outputs, with at most `maxPublishers` under way.
  ///
  /// It asks for that many values at the subscription, and holds at most one value of each inner publisher.
  /// It finishes when this publisher and all the inner ones have. The failure of any of them ends it.
  public func flatMap<Inner: Publisher>(
    maxPublishers: Demand = .unlimited, _ transform: @escaping (Output) -> Inner
  ) -> AnyPublisher<Inner.Output, Failure> where Inner.Failure == Failure {
    AnyPublisher { outlet in
      let inner = Confluence(into: outlet, asksAhead: true)
      var isOuterFinished = false
      var isTransforming = false
      outlet.attach(
        self,
        value: { value in
          // Until it is added, the pump would not count this publisher, and so would ask for one too many.
          isTransforming = true
          let publisher = transform(value)
          isTransforming = false
          inner.add(publisher)
        },
        completion: outlet.onFinish {
          isOuterFinished = true
          outlet.settle()
        },
        demand: {
          inner.pump()
          let underWay = inner.count + (isTransforming ? 1 : 0)
          if isOuterFinished, underWay == 0 { outlet.complete(.finished) }
          return maxPublishers - .max(underWay)
        })
    }
  }

  /// `flatMap`, where the inner publishers cannot fail.
  @_disfavoredOverload
  public func flatMap<Inner: Publisher>(
    maxPublishers: Demand = .unlimited, _ transform: @escaping (Output) -> Inner
  ) -> AnyPublisher<Inner.Output, Failure> where Inner.Failure == Never {
    flatMap(maxPublishers: maxPublishers) { transform($0).setFailureType(to: Failure.self) }
  }
}

extension Publisher where Failure == Never {
  /// `flatMap`, where only the inner publishers can fail.
  @_disfavoredOverload
  public func flatMap<Inner: Publisher>(
    maxPublishers: Demand = .unlimited, _ transform: @escaping (Output) -> Inner
  ) -> AnyPublisher<Inner.Output, Inner.Failure> {
    setFailureType(to: Inner.Failure.self).flatMap(maxPublishers: maxPublishers, transform)
  }
}
