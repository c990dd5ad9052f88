/// A source of values over time, which does nothing until a subscriber asks.
public protocol Publisher<Output, Failure> {
  associatedtype Output
  associatedtype Failure: Error

  /// Gives the subscriber its subscription. Conforming types implement this; callers use `subscribe(_:)`.
  func receive(subscriber: some Subscriber<Output, Failure>)
}

extension Publisher {
  /// Attaches a subscriber.
  public func subscribe(_ subscriber: some Subscriber<Output, Failure>) { receive(subscriber: subscriber) }

  /// Hides the publisher's type.
  public func eraseToAnyPublisher() -> AnyPublisher<Output, Failure> { AnyPublisher(self) }
}

/// A receiver of one subscription, then no more values than it demanded, then at most one completion.
public protocol Subscriber<Input, Failure>: AnyObject, CustomCombineIdentifierConvertible {
  associatedtype Input
  associatedtype Failure: Error

  func receive(subscription: any Subscription)
  /// Takes a value, and returns how many more it wants on top of those it has asked for.
  func receive(_ input: Input) -> Demand
  func receive(completion: Completion<Failure>)
}

extension Subscriber where Input == Void {
  public func receive() -> Demand { receive(()) }
}

/// The link through which a subscriber asks for values, or cancels.
public protocol Subscription: Cancellable, CustomCombineIdentifierConvertible {
  /// Adds to the demand. It may be called from inside `receive`.
  func request(_ demand: Demand)
}

/// Ready-made subscriptions.
public enum Subscriptions {
  /// A subscription that ignores demand and cancellation, for a publisher that completes at once.
  public static var empty: any Subscription { Inert() }

  private final class Inert: Subscription {
    func request(_ demand: Demand) {}
    func cancel() {}
  }
}

/// How a publisher ended.
public enum Completion<Failure: Error>: Sendable {
  case finished
  case failure(Failure)
}

extension Completion: Equatable where Failure: Equatable {}
extension Completion: Hashable where Failure: Hashable {}

/// The ready-made subscribers, and Combine's spelling of `Demand` and `Completion`.
public enum Subscribers {
  public typealias Demand = Reactive.Demand
  public typealias Completion = Reactive.Completion
}
