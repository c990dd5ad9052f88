extension Publisher {
  /// Transforms each value.
  public func map<Mapped>(_ transform: @escaping (Output) -> Mapped) -> AnyPublisher<Mapped, Failure> {
    AnyPublisher { outlet in outlet.relay(self, value: { outlet.send(transform($0)) }, completion: outlet.complete) }
  }

  /// Takes a property of each value.
  @_disfavoredOverload
  public func map<Property>(_ keyPath: KeyPath<Output, Property>) -> AnyPublisher<Property, Failure> {
    map { $0[keyPath: keyPath] }
  }

  /// Takes two properties of each value.
  public func map<First, Second>(
    _ first: KeyPath<Output, First>, _ second: KeyPath<Output, Second>
  ) -> AnyPublisher<(First, Second), Failure> {
    map { ($0[keyPath: first], $0[keyPath: second]) }
  }

  /// Takes three properties of each value.
  public func map<First, Second, Third>(
    _ first: KeyPath<Output, First>, _ second: KeyPath<Output, Second>, _ third: KeyPath<Output, Third>
  ) -> AnyPublisher<(First, Second, Third), Failure> {
    map { ($0[keyPath: first], $0[keyPath: second], $0[keyPath: third]) }
  }

  /// Transforms each value, and leaves out those that become nil.
  public func compactMap<Mapped>(_ transform: @escaping (Output) -> Mapped?) -> AnyPublisher<Mapped, Failure> {
    AnyPublisher { outlet in
      outlet.relay(
        self, value: { if let mapped = transform($0) { outlet.send(mapped) } else { outlet.skip() } },
        completion: outlet.complete)
    }
  }

  /// Transforms each value, and fails with what the closure throws: an error of the publisher's own failure type.
  public func tryMap<Mapped>(
    _ transform: @escaping (Output) throws(Failure) -> Mapped
  ) -> AnyPublisher<Mapped, Failure> {
    AnyPublisher { outlet in
      outlet.relay(
        self,
        value: { value in
          do throws(Failure) { outlet.send(try transform(value)) } catch { outlet.complete(.failure(error)) }
        }, completion: outlet.complete)
    }
  }

  /// Transforms each value, and fails with whatever the closure throws.
  @_disfavoredOverload
  public func tryMap<Mapped>(_ transform: @escaping (Output) throws -> Mapped) -> AnyPublisher<Mapped, any Error> {
    tryTransform(transform)
  }

  /// Emits the running result of folding each value into a state.
  public func scan<State>(_ initial: State, _ next: @escaping (State, Output) -> State) -> AnyPublisher<State, Failure>
  {
    run(Scan(initial, next: next))
  }

  /// Emits this value in place of each nil.
  public func replaceNil<Wrapped>(with replacement: Wrapped) -> AnyPublisher<Wrapped, Failure>
  where Output == Wrapped? {
    map { $0 ?? replacement }
  }
}
