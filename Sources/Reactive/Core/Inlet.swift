/// The upstream end of every operator: a subscriber that knows how much it has asked for and not yet received.
final class Inlet<Input, Failure: Error>: Subscriber, Cancellable {
  /// One object for both closures, so that letting go of them needs no look-up of their generic types.
  private final class Handlers {
    let onValue: (Input) -> Void
    let onCompletion: (Completion<Failure>) -> Void

    init(onValue: @escaping (Input) -> Void, onCompletion: @escaping (Completion<Failure>) -> Void) {
      self.onValue = onValue
      self.onCompletion = onCompletion
    }
  }

  private var subscription: (any Subscription)?
  /// Nil once the upstream has completed or been cancelled.
  private var handlers: Handlers?
  private(set) var outstanding = Demand.none

  var isOpen: Bool { handlers != nil }

  init(value: @escaping (Input) -> Void, completion: @escaping (Completion<Failure>) -> Void) {
    handlers = Handlers(onValue: value, onCompletion: completion)
  }

  /// Asks for as many more as bring the outstanding demand up to `wanted`.
  func demand(upTo wanted: Demand) {
    guard wanted > outstanding else { return }
    let more = wanted - outstanding
    outstanding = wanted
    subscription?.request(more)
  }

  func cancel() {
    let released: AnyObject? = handlers
    handlers = nil
    subscription.take()?.cancel()
    withExtendedLifetime(released) {}
  }

  func receive(subscription: any Subscription) {
    guard isOpen, self.subscription == nil else { return subscription.cancel() }
    self.subscription = subscription
    if outstanding > .none { subscription.request(outstanding) }
  }

  func receive(_ input: Input) -> Demand {
    outstanding -= .max(1)
    handlers?.onValue(input)
    return .none
  }

  func receive(completion: Completion<Failure>) {
    let last = handlers
    let released = subscription.take()
    handlers = nil
    last?.onCompletion(completion)
    withExtendedLifetime(released) {}
  }
}
