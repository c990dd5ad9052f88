// The twins of operators whose closures may throw. What is thrown fails the publisher and cancels its upstream.

extension Publisher {
  /// `compactMap`, with a closure that may throw.
  public func tryCompactMap<Mapped>(
    _ transform: @escaping (Output) throws -> Mapped?
  ) -> AnyPublisher<Mapped, any Error> {
    tryTransform(transform).compactMap { $0 }
  }

  /// `filter`, with a closure that may throw.
  public func tryFilter(_ isIncluded: @escaping (Output) throws -> Bool) -> AnyPublisher<Output, any Error> {
    tryCompactMap { value -> Output? in try isIncluded(value) ? .some(value) : .none }
  }

  /// `scan`, with a closure that may throw.
  public func tryScan<State>(
    _ initial: State, _ next: @escaping (State, Output) throws -> State
  ) -> AnyPublisher<State, any Error> {
    withState(initial) { state in
      tryTransform { value in
        state.value = try next(state.value, value)
        return state.value
      }
    }
  }

  /// `reduce`, with a closure that may throw.
  public func tryReduce<Folded>(
    _ initial: Folded, _ next: @escaping (Folded, Output) throws -> Folded
  ) -> AnyPublisher<Folded, any Error> {
    tryScan(initial, next).reduce(initial) { $1 }
  }

  /// `removeDuplicates`, with a closure that may throw.
  public func tryRemoveDuplicates(
    by areEqual: @escaping (Output, Output) throws -> Bool
  ) -> AnyPublisher<Output, any Error> {
    tryPassing { last, value in try !areEqual(last, value) }
  }

  /// `first(where:)`, with a closure that may throw.
  public func tryFirst(where isWanted: @escaping (Output) throws -> Bool) -> AnyPublisher<Output, any Error> {
    tryFilter(isWanted).first()
  }

  /// `last(where:)`, with a closure that may throw.
  public func tryLast(where isWanted: @escaping (Output) throws -> Bool) -> AnyPublisher<Output, any Error> {
    tryFilter(isWanted).last()
  }

  /// `drop(while:)`, with a closure that may throw.
  public func tryDrop(while isDropped: @escaping (Output) throws -> Bool) -> AnyPublisher<Output, any Error> {
    withState(true) { isDropping in
      tryFilter { value in
        if isDropping.value { isDropping.value = try isDropped(value) }
        return !isDropping.value
      }
    }
  }

  /// `prefix(while:)`, with a closure that may throw.
  public func tryPrefix(while isIncluded: @escaping (Output) throws -> Bool) -> AnyPublisher<Output, any Error> {
    tryTransform { (value: $0, isIncluded: try isIncluded($0)) }.prefix { $0.isIncluded }.map { $0.value }
  }

  /// `contains(where:)`, with a closure that may throw.
  public func tryContains(where isWanted: @escaping (Output) throws -> Bool) -> AnyPublisher<Bool, any Error> {
    tryTransform(isWanted).contains(true)
  }

  /// `allSatisfy`, with a closure that may throw.
  public func tryAllSatisfy(_ isRight: @escaping (Output) throws -> Bool) -> AnyPublisher<Bool, any Error> {
    tryTransform(isRight).allSatisfy { $0 }
  }

  /// `min(by:)`, with a closure that may throw.
  public func tryMin(by areInOrder: @escaping (Output, Output) throws -> Bool) -> AnyPublisher<Output, any Error> {
    tryPassing { least, value in try areInOrder(value, least) }.last()
  }

  /// `max(by:)`, with a closure that may throw.
  public func tryMax(by areInOrder: @escaping (Output, Output) throws -> Bool) -> AnyPublisher<Output, any Error> {
    tryPassing(areInOrder).last()
  }

  /// `catch`, with a closure that may throw.
  public func tryCatch<Fallback: Publisher>(
    _ handler: @escaping (Failure) throws -> Fallback
  ) -> AnyPublisher<Output, any Error> where Fallback.Output == Output {
    self.catch { failure -> AnyPublisher<Output, any Error> in
      do { return try handler(failure).mapError { $0 as any Error } } catch { return AnyPublisher(Fail(error: error)) }
    }
  }

  /// The `tryMap` that takes any error, under a name that has no overloads.
  func tryTransform<Mapped>(_ transform: @escaping (Output) throws -> Mapped) -> AnyPublisher<Mapped, any Error> {
    mapError { $0 as any Error }.tryMap(transform)
  }

  /// Passes the first value, and then each that `passes` accepts after the last one to pass.
  private func tryPassing(
    _ passes: @escaping (_ last: Output, _ value: Output) throws -> Bool
  ) -> AnyPublisher<Output, any Error> {
    withState(Output?.none) { last in
      tryFilter { value in
        if let earlier = last.value, try !passes(earlier, value) { return false }
        last.value = .some(value)
        return true
      }
    }
  }
}
