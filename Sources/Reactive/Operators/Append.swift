extension Publisher {
  /// The values of this publisher and then, once it has finished, those of another.
  public func append(_ suffix: some Publisher<Output, Failure>) -> AnyPublisher<Output, Failure> {
    AnyPublisher { outlet in
      var rest: AnyPublisher<Output, Failure>? = AnyPublisher(suffix)
      outlet.follow(AnyPublisher(self)) { completion in
        if case .finished = completion, let next = rest.take() { return next }
        outlet.complete(completion)
        return nil
      }
    }
  }

  /// The values of this publisher, then these.
  public func append(_ values: Output...) -> AnyPublisher<Output, Failure> {
    append(values.publisher.setFailureType(to: Failure.self))
  }

  /// The values of this publisher, then the elements of a sequence.
  @_disfavoredOverload
  public func append(_ elements: some Sequence<Output>) -> AnyPublisher<Output, Failure> {
    append(elements.publisher.setFailureType(to: Failure.self))
  }

  /// The values of another publisher and then, once it has finished, those of this one.
  public func prepend(_ prefix: some Publisher<Output, Failure>) -> AnyPublisher<Output, Failure> {
    prefix.append(self)
  }

  /// These values, then those of this publisher.
  public func prepend(_ values: Output...) -> AnyPublisher<Output, Failure> {
    prepend(values.publisher.setFailureType(to: Failure.self))
  }

  /// The elements of a sequence, then the values of this publisher.
  @_disfavoredOverload
  public func prepend(_ elements: some Sequence<Output>) -> AnyPublisher<Output, Failure> {
    prepend(elements.publisher.setFailureType(to: Failure.self))
  }
}

extension Publishers {
  /// The values of one publisher and then, once it has finished, those of another.
  public struct Concatenate<Prefix: Publisher, Suffix: Publisher>: Publisher
  where Prefix.Output == Suffix.Output, Prefix.Failure == Suffix.Failure {
    public typealias Output = Suffix.Output
    public typealias Failure = Suffix.Failure

    public let prefix: Prefix
    public let suffix: Suffix

    public init(prefix: Prefix, suffix: Suffix) {
      self.prefix = prefix
      self.suffix = suffix
    }

    public func receive(subscriber: some Subscriber<Output, Failure>) { prefix.append(suffix).subscribe(subscriber) }
  }
}
