extension Publishers {
  /// The nth values of all publishers together. It finishes when one has finished and has nothing waiting.
  public struct ZipMany<Upstream: Publisher>: Publisher {
    public typealias Output = [Upstream.Output]
    public typealias Failure = Upstream.Failure

    private let upstreams: [AnyPublisher<Upstream.Output, Failure>]

    public init(_ upstreams: some Sequence<Upstream>) { self.upstreams = upstreams.map { AnyPublisher($0) } }

    public func receive(subscriber: some Subscriber<Output, Failure>) {
      let join = Join(
        machine: Reactive.Zip<Upstream.Output>(ports: upstreams.count),
        demand: { port, room, memory in room - .max(memory.length(ofQueue: port)) },
        isExhausted: { port, memory in memory.length(ofQueue: port) == 0 })
      join.publisher(of: upstreams).subscribe(subscriber)
    }
  }
}

extension Publisher {
  /// The nth values of both publishers together.
  public func zip<Other: Publisher>(
    _ other: Other
  ) -> AnyPublisher<(Output, Other.Output), Failure> where Other.Failure == Failure {
    pair(with: other) { Publishers.ZipMany($0) }
  }

  /// The nth values of the three publishers together.
  public func zip<Second: Publisher, Third: Publisher>(
    _ second: Second, _ third: Third
  ) -> AnyPublisher<(Output, Second.Output, Third.Output), Failure>
  where Second.Failure == Failure, Third.Failure == Failure {
    zip(second).zip(third).map { ($0.0, $0.1, $1) }
  }

  /// The nth values of the four publishers together.
  public func zip<Second: Publisher, Third: Publisher, Fourth: Publisher>(
    _ second: Second, _ third: Third, _ fourth: Fourth
  ) -> AnyPublisher<(Output, Second.Output, Third.Output, Fourth.Output), Failure>
  where Second.Failure == Failure, Third.Failure == Failure, Fourth.Failure == Failure {
    zip(second, third).zip(fourth).map { ($0.0, $0.1, $0.2, $1) }
  }

  /// `zip` of two publishers, and then `map`.
  public func zip<Other: Publisher, Mapped>(
    _ other: Other, _ transform: @escaping (Output, Other.Output) -> Mapped
  ) -> AnyPublisher<Mapped, Failure> where Other.Failure == Failure {
    zip(other).map(transform)
  }

  /// `zip` of three publishers, and then `map`.
  public func zip<Second: Publisher, Third: Publisher, Mapped>(
    _ second: Second, _ third: Third, _ transform: @escaping (Output, Second.Output, Third.Output) -> Mapped
  ) -> AnyPublisher<Mapped, Failure> where Second.Failure == Failure, Third.Failure == Failure {
    zip(second, third).map(transform)
  }

  /// `zip` of four publishers, and then `map`.
  public func zip<Second: Publisher, Third: Publisher, Fourth: Publisher, Mapped>(
    _ second: Second, _ third: Third, _ fourth: Fourth,
    _ transform: @escaping (Output, Second.Output, Third.Output, Fourth.Output) -> Mapped
  ) -> AnyPublisher<Mapped, Failure>
  where Second.Failure == Failure, Third.Failure == Failure, Fourth.Failure == Failure {
    zip(second, third, fourth).map(transform)
  }
}
