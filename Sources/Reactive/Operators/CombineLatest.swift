extension Publishers {
  /// The latest value of each publisher, whenever one emits, once all have.
  ///
  /// It finishes when all have, or at once when one finishes without a value.
  public struct CombineLatestMany<Upstream: Publisher>: Publisher {
    public typealias Output = [Upstream.Output]
    public typealias Failure = Upstream.Failure

    private let upstreams: [AnyPublisher<Upstream.Output, Failure>]

    public init(_ upstreams: some Sequence<Upstream>) { self.upstreams = upstreams.map { AnyPublisher($0) } }

    public func receive(subscriber: some Subscriber<Output, Failure>) {
      let join = Join(
        machine: Reactive.CombineLatest<Upstream.Output>(ports: upstreams.count), demand: { _, room, _ in room },
        isExhausted: { port, memory in memory[cell: port] == nil })
      join.publisher(of: upstreams).subscribe(subscriber)
    }
  }
}

extension Publisher {
  /// The latest values of both publishers, whenever either emits, once both have.
  @inlinable public func combineLatest<Other: Publisher>(
    _ other: Other
  ) -> AnyPublisher<(Output, Other.Output), Failure> where Other.Failure == Failure {
    // This much is inlined so that it is specialized. Otherwise each value would look up the type of the tuple.
    combine(with: other) { send, skip in
      let latest = LatestPair<Output, Other.Output>()
      return (
        { (left: Output) in
          latest.left = left
          if let right = latest.right { send((left, right)) } else { skip() }
        },
        { (right: Other.Output) in
          latest.right = right
          if let left = latest.left { send((left, right)) } else { skip() }
        }
      )
    }
  }

  /// The demand and completion of `combineLatest`, around the handlers for the values of each side.
  @usableFromInline func combine<Other: Publisher, Pair>(
    with other: Other,
    makeHandlers:
      @escaping (_ send: @escaping (Pair) -> Void, _ skip: @escaping () -> Void) -> (
        left: (Output) -> Void, right: (Other.Output) -> Void
      )
  ) -> AnyPublisher<Pair, Failure> where Other.Failure == Failure {
    AnyPublisher { outlet in
      var unfinished = 2
      func side<Value>(_ handle: @escaping (Value) -> Void) -> Inlet<Value, Failure> {
        let hasEmitted = Flag()
        return outlet.makeInlet(
          value: { value in
            hasEmitted.isSet = true
            handle(value)
          },
          completion: outlet.onFinish {
            unfinished -= 1
            if unfinished == 0 || !hasEmitted.isSet { outlet.complete(.finished) }
          })
      }
      let handlers = makeHandlers(outlet.send, outlet.skip)
      let left = side(handlers.left)
      let right = side(handlers.right)
      outlet.drive {
        // Both are asked before either has used the room up, so neither starves.
        let room = outlet.room
        left.demand(upTo: room)
        right.demand(upTo: room)
      } thenSubscribe: {
        left.subscribe(to: self)
        right.subscribe(to: other)
      }
    }
  }

  /// The latest values of the three publishers, whenever one emits, once all have.
  public func combineLatest<Second: Publisher, Third: Publisher>(
    _ second: Second, _ third: Third
  ) -> AnyPublisher<(Output, Second.Output, Third.Output), Failure>
  where Second.Failure == Failure, Third.Failure == Failure {
    combineLatest(second).combineLatest(third).map { ($0.0, $0.1, $1) }
  }

  /// The latest values of the four publishers, whenever one emits, once all have.
  public func combineLatest<Second: Publisher, Third: Publisher, Fourth: Publisher>(
    _ second: Second, _ third: Third, _ fourth: Fourth
  ) -> AnyPublisher<(Output, Second.Output, Third.Output, Fourth.Output), Failure>
  where Second.Failure == Failure, Third.Failure == Failure, Fourth.Failure == Failure {
    combineLatest(second, third).combineLatest(fourth).map { ($0.0, $0.1, $0.2, $1) }
  }

  /// `combineLatest` of two publishers, and then `map`.
  public func combineLatest<Other: Publisher, Mapped>(
    _ other: Other, _ transform: @escaping (Output, Other.Output) -> Mapped
  ) -> AnyPublisher<Mapped, Failure> where Other.Failure == Failure {
    combineLatest(other).map(transform)
  }

  /// `combineLatest` of three publishers, and then `map`.
  public func combineLatest<Second: Publisher, Third: Publisher, Mapped>(
    _ second: Second, _ third: Third, _ transform: @escaping (Output, Second.Output, Third.Output) -> Mapped
  ) -> AnyPublisher<Mapped, Failure> where Second.Failure == Failure, Third.Failure == Failure {
    combineLatest(second, third).map(transform)
  }

  /// `combineLatest` of four publishers, and then `map`.
  public func combineLatest<Second: Publisher, Third: Publisher, Fourth: Publisher, Mapped>(
    _ second: Second, _ third: Third, _ fourth: Fourth,
    _ transform: @escaping (Output, Second.Output, Third.Output, Fourth.Output) -> Mapped
  ) -> AnyPublisher<Mapped, Failure>
  where Second.Failure == Failure, Third.Failure == Failure, Fourth.Failure == Failure {
    combineLatest(second, third, fourth).map(transform)
  }

  /// Each value with the latest of another publisher. Values wait until that one has emitted.
  ///
  /// It finishes when this publisher has and nothing waits, or at once when the other finishes without a value.
  public func withLatestFrom<Other: Publisher>(
    _ other: Other
  ) -> AnyPublisher<(Output, Other.Output), Failure> where Other.Failure == Failure {
    let join = Join(
      machine: WithLatestFrom<Either<Output, Other.Output>>(ports: 2),
      demand: { port, room, memory in port == 0 ? room - .max(memory.length(ofQueue: 0)) : .unlimited },
      isExhausted: { port, memory in
        port == 0 ? memory.length(ofQueue: 0) == 0 || memory[cell: 1] != nil : memory[cell: 1] == nil
      })
    return pair(with: other) { join.publisher(of: $0, asking: [1, 0]) }
  }
}

// These are classes rather than captured variables, whose exclusivity would be checked for each value.

@usableFromInline final class LatestPair<Left, Right> {
  @usableFromInline @exclusivity(unchecked) var left: Left?
  @usableFromInline @exclusivity(unchecked) var right: Right?

  @inlinable init() {}
}

private final class Flag {
  @exclusivity(unchecked) var isSet = false
}
