import Platform

extension Subscribers {
  /// A subscriber that asks for every value and writes each to a property. Releasing it does not cancel it.
  public final class Assign<Root, Input>: Subscriber, Cancellable {
    public typealias Failure = Never

    public let keyPath: ReferenceWritableKeyPath<Root, Input>
    private let target = Locked<Root?>(nil)
    private let inlet: Inlet<Input, Never>

    public init(object: Root, keyPath: ReferenceWritableKeyPath<Root, Input>) {
      self.keyPath = keyPath
      target.withLock { $0 = object }
      inlet = .sink(value: { object[keyPath: keyPath] = $0 }, completion: { _ in })
    }

    /// Nil once the publisher has finished, or the assignment is cancelled.
    public var object: Root? { target.withLock { $0 } }

    public func receive(subscription: any Subscription) { inlet.receive(subscription: subscription) }
    public func receive(_ input: Input) -> Demand { inlet.receive(input) }
    public func receive(completion: Completion<Never>) {
      inlet.receive(completion: completion)
      _ = target.withLock { $0.take() }
    }

    public func cancel() {
      inlet.cancel()
      _ = target.withLock { $0.take() }
    }
  }
}
