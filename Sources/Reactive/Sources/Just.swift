/// A publisher of one value.
public struct Just<Output>: Publisher {
  public typealias Failure = Never

  public let output: Output

  public init(_ output: Output) { self.output = output }

  public func receive(subscriber: some Subscriber<Output, Never>) {
    Outlet.open(to: subscriber) { $0.resolve(.success(output)) }
  }
}

/// A publisher that fails at once.
public struct Fail<Output, Failure: Error>: Publisher {
  public let error: Failure

  public init(error: Failure) { self.error = error }
  public init(outputType: Output.Type, failure: Failure) { error = failure }

  public func receive(subscriber: some Subscriber<Output, Failure>) {
    Outlet.open(to: subscriber) { $0.complete(.failure(error)) }
  }
}

/// A publisher of nothing, which finishes at once or never.
public struct Empty<Output, Failure: Error>: Publisher, Equatable {
  public let completeImmediately: Bool

  public init(completeImmediately: Bool = true) { self.completeImmediately = completeImmediately }

  public init(completeImmediately: Bool = true, outputType: Output.Type, failureType: Failure.Type) {
    self.completeImmediately = completeImmediately
  }

  public func receive(subscriber: some Subscriber<Output, Failure>) {
    Outlet.open(to: subscriber) { if completeImmediately { $0.complete(.finished) } }
  }
}

extension Result {
  /// A publisher of the value, or of the failure.
  public var publisher: AnyPublisher<Success, Failure> {
    AnyPublisher { $0.resolve(self) }
  }
}

extension Optional {
  /// A publisher of the value if there is one. It finishes in either case.
  public var publisher: AnyPublisher<Wrapped, Never> {
    AnyPublisher { outlet in
      if let value = self { outlet.resolve(.success(value)) } else { outlet.complete(.finished) }
    }
  }
}

extension Just: Equatable where Output: Equatable {}
extension Fail: Equatable where Failure: Equatable {}
