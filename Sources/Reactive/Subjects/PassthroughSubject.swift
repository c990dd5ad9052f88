/// A publisher that other code sends values into.
public protocol Subject<Output, Failure>: AnyObject, Publisher {
  func send(_ value: Output)
  func send(completion: Completion<Failure>)
  /// Takes the subscription of a publisher that feeds this subject. By default it asks for everything.
  func send(subscription: any Subscription)
}

extension Subject {
  public func send(subscription: any Subscription) { subscription.request(.unlimited) }
}

extension Subject where Output == Void {
  public func send() { send(()) }
}

/// A subject that hands each value to the subscribers that have demand for it, and keeps nothing.
public final class PassthroughSubject<Output, Failure: Error>: Subject {
  private let audience = Audience<Output, Failure>()

  public init() {}

  public func send(_ value: Output) { audience.send(value) }
  public func send(completion: Completion<Failure>) { audience.end { $0.complete(completion) } }
  public func receive(subscriber: some Subscriber<Output, Failure>) { Outlet.open(to: subscriber, audience.add) }
}

extension PassthroughSubject: @unchecked Sendable where Output: Sendable {}
