/// A subject that holds a value. A subscriber gets it first, and after a time without demand gets the latest.
public final class CurrentValueSubject<Output, Failure: Error>: Subject {
  private let audience: Audience<Output, Failure>

  public init(_ value: Output) { audience = Audience(latest: value) }

  /// Setting it sends it.
  public var value: Output {
    get { audience.latest }
    set { send(newValue) }
  }

  public func send(_ value: Output) { audience.send(value) }
  public func send(completion: Completion<Failure>) { audience.end { $0.complete(completion) } }
  public func receive(subscriber: some Subscriber<Output, Failure>) { Outlet.open(to: subscriber, audience.add) }
}

extension CurrentValueSubject: @unchecked Sendable where Output: Sendable {}
