/// A subscriber known only by its input and failure, or one that is made of closures.
public final class AnySubscriber<Input, Failure: Error>: Subscriber {
  public let combineIdentifier: CombineIdentifier
  private let onSubscription: ((any Subscription) -> Void)?
  private let onValue: ((Input) -> Demand)?
  private let onCompletion: ((Completion<Failure>) -> Void)?

  public init(_ subscriber: some Subscriber<Input, Failure>) {
    combineIdentifier = subscriber.combineIdentifier
    onSubscription = { subscriber.receive(subscription: $0) }
    onValue = { subscriber.receive($0) }
    onCompletion = { subscriber.receive(completion: $0) }
  }

  public init(
    receiveSubscription: ((any Subscription) -> Void)? = nil, receiveValue: ((Input) -> Demand)? = nil,
    receiveCompletion: ((Completion<Failure>) -> Void)? = nil
  ) {
    combineIdentifier = CombineIdentifier()
    onSubscription = receiveSubscription
    onValue = receiveValue
    onCompletion = receiveCompletion
  }

  /// A subscriber that sends all that it gets to a subject.
  public convenience init(_ subject: some Subject<Input, Failure>) {
    self.init(
      receiveSubscription: { subject.send(subscription: $0) },
      receiveValue: { value in
        subject.send(value)
        return .none
      }, receiveCompletion: { subject.send(completion: $0) })
  }

  public func receive(subscription: any Subscription) { onSubscription?(subscription) }
  public func receive(_ input: Input) -> Demand { onValue?(input) ?? .none }
  public func receive(completion: Completion<Failure>) { onCompletion?(completion) }
}
