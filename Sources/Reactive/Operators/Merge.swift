extension Publishers {
  /// Every value of each publisher. It finishes when all have; the first failure ends it and cancels the rest.
  public struct MergeMany<Upstream: Publisher>: Publisher {
    public typealias Output = Upstream.Output
    public typealias Failure = Upstream.Failure

    public let publishers: [Upstream]

    public init(_ upstreams: some Sequence<Upstream>) { publishers = Array(upstreams) }
    public init(_ upstreams: Upstream...) { publishers = upstreams }

    public func receive(subscriber: some Subscriber<Output, Failure>) {
      Outlet.open(to: subscriber) { outlet in
        let confluence = Confluence(into: outlet, asksAhead: false)
        for publisher in publishers { confluence.add(publisher) }
        outlet.drive {
          confluence.pump()
          if confluence.count == 0 { outlet.complete(.finished) }
        }
      }
    }
  }
}

extension Publisher {
  /// Every value of the two publishers.
  public func merge(with second: some Publisher<Output, Failure>) -> AnyPublisher<Output, Failure> {
    merge(withAll: AnyPublisher(second))
  }

  /// Every value of the three publishers.
  public func merge(with second: some Publisher<Output, Failure>, _ third: some Publisher<Output, Failure>)
    -> AnyPublisher<Output, Failure>
  {
    merge(withAll: AnyPublisher(second), AnyPublisher(third))
  }

  /// Every value of the four publishers.
  public func merge(
    with second: some Publisher<Output, Failure>, _ third: some Publisher<Output, Failure>,
    _ fourth: some Publisher<Output, Failure>
  ) -> AnyPublisher<Output, Failure> {
    merge(withAll: AnyPublisher(second), AnyPublisher(third), AnyPublisher(fourth))
  }

  /// Every value of the five publishers.
  public func merge(
    with second: some Publisher<Output, Failure>, _ third: some Publisher<Output, Failure>,
    _ fourth: some Publisher<Output, Failure>, _ fifth: some Publisher<Output, Failure>
  ) -> AnyPublisher<Output, Failure> {
    merge(withAll: AnyPublisher(second), AnyPublisher(third), AnyPublisher(fourth), AnyPublisher(fifth))
  }

  /// Every value of the six publishers.
  public func merge(
    with second: some Publisher<Output, Failure>, _ third: some Publisher<Output, Failure>,
    _ fourth: some Publisher<Output, Failure>, _ fifth: some Publisher<Output, Failure>,
    _ sixth: some Publisher<Output, Failure>
  ) -> AnyPublisher<Output, Failure> {
    merge(
      withAll: AnyPublisher(second), AnyPublisher(third), AnyPublisher(fourth), AnyPublisher(fifth), AnyPublisher(sixth)
    )
  }

  /// Every value of the seven publishers.
  public func merge(
    with second: some Publisher<Output, Failure>, _ third: some Publisher<Output, Failure>,
    _ fourth: some Publisher<Output, Failure>, _ fifth: some Publisher<Output, Failure>,
    _ sixth: some Publisher<Output, Failure>, _ seventh: some Publisher<Output, Failure>
  ) -> AnyPublisher<Output, Failure> {
    merge(
      withAll: AnyPublisher(second), AnyPublisher(third), AnyPublisher(fourth), AnyPublisher(fifth),
      AnyPublisher(sixth), AnyPublisher(seventh))
  }

  /// Every value of the eight publishers.
  public func merge(
    with second: some Publisher<Output, Failure>, _ third: some Publisher<Output, Failure>,
    _ fourth: some Publisher<Output, Failure>, _ fifth: some Publisher<Output, Failure>,
    _ sixth: some Publisher<Output, Failure>, _ seventh: some Publisher<Output, Failure>,
    _ eighth: some Publisher<Output, Failure>
  ) -> AnyPublisher<Output, Failure> {
    merge(
      withAll: AnyPublisher(second), AnyPublisher(third), AnyPublisher(fourth), AnyPublisher(fifth),
      AnyPublisher(sixth), AnyPublisher(seventh), AnyPublisher(eighth))
  }

  private func merge(withAll others: AnyPublisher<Output, Failure>...) -> AnyPublisher<Output, Failure> {
    AnyPublisher(Publishers.MergeMany([AnyPublisher(self)] + others))
  }
}
