extension Publisher {
  /// Asks for every value and hands each to a closure, until the result is cancelled or released.
  public func sink(
    receiveCompletion: @escaping (Completion<Failure>) -> Void, receiveValue: @escaping (Output) -> Void
  ) -> AnyCancellable {
    let inlet = Inlet.sink(value: receiveValue, completion: receiveCompletion)
    subscribe(inlet)
    return AnyCancellable(inlet)
  }
}

extension Publisher where Failure == Never {
  /// Asks for every value and hands each to a closure, until the result is cancelled or released.
  public func sink(receiveValue: @escaping (Output) -> Void) -> AnyCancellable {
    sink(receiveCompletion: { _ in }, receiveValue: receiveValue)
  }

  /// Writes each value to a property. The object is kept until the publisher ends or the result is cancelled.
  public func assign<Root>(to property: ReferenceWritableKeyPath<Root, Output>, on object: Root) -> AnyCancellable {
    sink { object[keyPath: property] = $0 }
  }
}

extension Subscribers {
  /// A subscriber that asks for every value and hands each to a closure. Releasing it does not cancel it.
  public final class Sink<Input, Failure: Error>: Subscriber, Cancellable {
    public let receiveValue: (Input) -> Void
    public let receiveCompletion: (Completion<Failure>) -> Void
    private let inlet: Inlet<Input, Failure>

    public init(receiveCompletion: @escaping (Completion<Failure>) -> Void, receiveValue: @escaping (Input) -> Void) {
      self.receiveValue = receiveValue
      self.receiveCompletion = receiveCompletion
      inlet = .sink(value: receiveValue, completion: receiveCompletion)
    }

    public func receive(subscription: any Subscription) { inlet.receive(subscription: subscription) }
    public func receive(_ input: Input) -> Demand { inlet.receive(input) }
    public func receive(completion: Completion<Failure>) { inlet.receive(completion: completion) }
    public func cancel() { inlet.cancel() }
  }
}
