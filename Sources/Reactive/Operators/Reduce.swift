// Each of these asks for everything at the subscription, and keeps its one result until that is demanded.

extension Publisher {
  /// Emits one value when the publisher finishes: all of its values, folded.
  public func reduce<Folded>(
    _ initial: Folded, _ next: @escaping (Folded, Output) -> Folded
  ) -> AnyPublisher<Folded, Failure> {
    fold(into: initial) { $0 = next($0, $1) }
  }

  /// Emits one array when the publisher finishes: all of its values.
  public func collect() -> AnyPublisher<[Output], Failure> {
    fold(into: []) { $0.append($1) }
  }

  /// Emits the number of values when the publisher finishes.
  public func count() -> AnyPublisher<Int, Failure> {
    reduce(0) { count, _ in count + 1 }
  }

  /// Emits the last value, if there was any, when the publisher finishes.
  public func last() -> AnyPublisher<Output, Failure> {
    best { _, _ in true }
  }

  /// Emits the last value that passed the test, if any did, when the publisher finishes.
  public func last(where isWanted: @escaping (Output) -> Bool) -> AnyPublisher<Output, Failure> {
    filter(isWanted).last()
  }

  /// Emits the least value, if there was any, when the publisher finishes. Of equal ones it is the first.
  public func min(by areInOrder: @escaping (Output, Output) -> Bool) -> AnyPublisher<Output, Failure> {
    best { least, value in areInOrder(value, least) }
  }

  /// Emits the greatest value, if there was any, when the publisher finishes. Of equal ones it is the first.
  public func max(by areInOrder: @escaping (Output, Output) -> Bool) -> AnyPublisher<Output, Failure> {
    best(areInOrder)
  }

  /// Emits true as soon as a value passes the test, or false when the publisher finishes.
  public func contains(where isWanted: @escaping (Output) -> Bool) -> AnyPublisher<Bool, Failure> {
    AnyPublisher { outlet in
      outlet.drain(self) { value in
        if isWanted(value) { outlet.resolve(.success(true)) }
      } finished: {
        outlet.resolve(.success(false))
      }
    }
  }

  /// Emits false as soon as a value fails the test, or true when the publisher finishes.
  public func allSatisfy(_ isRight: @escaping (Output) -> Bool) -> AnyPublisher<Bool, Failure> {
    contains { !isRight($0) }.map { !$0 }
  }

  /// Passes only the completion.
  public func ignoreOutput() -> AnyPublisher<Never, Failure> {
    AnyPublisher { outlet in outlet.drain(self, value: { _ in }, finished: { outlet.complete(.finished) }) }
  }

  private func fold<Folded>(
    into initial: Folded, _ add: @escaping (inout Folded, Output) -> Void
  ) -> AnyPublisher<Folded, Failure> {
    AnyPublisher { outlet in
      var folded = initial
      outlet.drain(self, value: { add(&folded, $0) }, finished: { outlet.resolve(.success(folded)) })
    }
  }

  /// Keeps one value, which each later one may replace, and emits it at the finish.
  private func best(_ isReplaced: @escaping (_ kept: Output, _ by: Output) -> Bool) -> AnyPublisher<Output, Failure> {
    AnyPublisher { outlet in
      var kept: Output?
      outlet.drain(self) { value in
        if let earlier = kept, !isReplaced(earlier, value) { return }
        kept = .some(value)
      } finished: {
        if let kept { outlet.resolve(.success(kept)) } else { outlet.complete(.finished) }
      }
    }
  }
}

extension Publisher where Output: Equatable {
  /// Emits true as soon as this value comes, or false when the publisher finishes.
  public func contains(_ wanted: Output) -> AnyPublisher<Bool, Failure> { contains { $0 == wanted } }
}

extension Publisher where Output: Comparable {
  /// Emits the least value, if there was any, when the publisher finishes.
  public func min() -> AnyPublisher<Output, Failure> { min(by: <) }

  /// Emits the greatest value, if there was any, when the publisher finishes.
  public func max() -> AnyPublisher<Output, Failure> { max(by: <) }
}

// Inside a publisher, the operators `min` and `max` hide Swift's functions of those names. These stand in for them.
extension Publisher {
  public func min<Value: Comparable>(_ first: Value, _ second: Value, _ rest: Value...) -> Value {
    rest.reduce(Swift.min(first, second), Swift.min)
  }

  public func max<Value: Comparable>(_ first: Value, _ second: Value, _ rest: Value...) -> Value {
    rest.reduce(Swift.max(first, second), Swift.max)
  }

  public static func min<Value: Comparable>(_ first: Value, _ second: Value, _ rest: Value...) -> Value {
    rest.reduce(Swift.min(first, second), Swift.min)
  }

  public static func max<Value: Comparable>(_ first: Value, _ second: Value, _ rest: Value...) -> Value {
    rest.reduce(Swift.max(first, second), Swift.max)
  }
}
