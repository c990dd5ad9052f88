/// The upstream end of every operator: a subscriber that knows how much it has asked for and not yet received.
///
/// Any thread may call `cancel` and the `receive` methods. All else is for the holder of the chain's turn.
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

  private enum Upstream {
    /// An outlet of the same chain.
    case outlet
    /// A publisher from outside this library.
    case foreign
    /// One of those whose subscription is a `CostlySubscription`.
    case costly
  }

  let chain: Chain
  private var subscription: (any Subscription)?
  private var upstream = Upstream.outlet
  /// Nil once the upstream has completed or been cancelled.
  private var handlers: Handlers?
  @exclusivity(unchecked) private(set) var outstanding = Demand.none
  /// The part of `outstanding` that the upstream has not been told of.
  private var unsent = Demand.none
  private var isRequesting = false
  private var isAwaitingCostlyValue = false
  private var isAwaitingEnd = false

  var isOpen: Bool { handlers != nil }
  /// What takes a value. An outlet calls it directly once demand is unlimited, and so needs no counting.
  var onValue: ((Input) -> Void)? { handlers?.onValue }

  init(in chain: Chain, value: @escaping (Input) -> Void, completion: @escaping (Completion<Failure>) -> Void) {
    self.chain = chain
    handlers = Handlers(onValue: value, onCompletion: completion)
  }

  /// The end of a new chain, which asks for everything.
  static func sink(
    in chain: Chain = Chain(), value: @escaping (Input) -> Void, completion: @escaping (Completion<Failure>) -> Void
  ) -> Inlet {
    let inlet = Inlet(in: chain, value: value, completion: completion)
    inlet.demand(upTo: .unlimited)
    return inlet
  }

  /// Set the demand first. A publisher that emits as soon as it is subscribed to then finds that demand.
  func subscribe(to publisher: some Publisher<Input, Failure>) {
    if isOpen { publisher.subscribe(self) }
  }

  /// Asks for as many more as bring the outstanding demand up to `wanted`.
  func demand(upTo wanted: Demand) {
    guard wanted > outstanding else { return }
    unsent += wanted - outstanding
    outstanding = wanted
    sendDemand()
  }

  func link(to outlet: Outlet<Input, Failure>) { adopt(outlet, from: .outlet) }

  func cancel() { chain.turn.runWithoutWaiting(close) }

  func receive(subscription: any Subscription) {
    let isCostly = chain.end != nil && subscription is any CostlySubscription
    chain.turn.run(mayHoldLock: true) { self.adopt(subscription, from: isCostly ? .costly : .foreign) }
  }

  func receive(_ input: Input) -> Demand {
    // This is `Turn.run`, without a closure to allocate for each value.
    if let entry = chain.turn.enter(mayHoldLock: true) {
      accept(input)
      chain.turn.leave(entry)
    } else {
      chain.turn.post { self.accept(input) }
    }
    return .none
  }

  func receive(completion: Completion<Failure>) {
    chain.turn.run(mayHoldLock: true) { [self] in
      let last = handlers
      let released = subscription.take()
      handlers = nil
      last?.onCompletion(completion)
      withExtendedLifetime(released) {}
    }
  }

  private func adopt(_ subscription: any Subscription, from upstream: Upstream) {
    guard isOpen, self.subscription == nil else { return chain.turn.callOut(subscription.cancel) }
    self.subscription = subscription
    self.upstream = upstream
    sendDemand()
  }

  private func accept(_ input: Input) {
    outstanding -= .max(1)
    handlers?.onValue(input)
    guard isAwaitingCostlyValue else { return }
    isAwaitingCostlyValue = false
    sendDemand()
  }

  private func close() {
    let released: AnyObject? = handlers
    handlers = nil
    if let subscription = subscription.take() {
      if upstream == .outlet { subscription.cancel() } else { chain.turn.callOut(subscription.cancel) }
    }
    withExtendedLifetime(released) {}
  }

  private func sendDemand() {
    guard unsent > .none, let current = subscription else { return }
    if upstream == .outlet { return current.request(exchange(&unsent, with: .none)) }
    // A user's publisher may emit from inside `request`. Asking it again from there would grow the stack.
    guard !isRequesting else { return }
    isRequesting = true
    while unsent > .none, let subscription, let more = takeForeignDemand() {
      chain.turn.callOut { subscription.request(more) }
    }
    isRequesting = false
  }

  private func takeForeignDemand() -> Demand? {
    guard upstream == .costly else { return exchange(&unsent, with: .none) }
    guard !isAwaitingCostlyValue else { return nil }
    if !chain.isWanted, !isAwaitingEnd {
      isAwaitingEnd = true
      chain.whenWanted { [weak self] in
        self?.isAwaitingEnd = false
        self?.sendDemand()
      }
    }
    guard chain.isWanted else { return nil }
    isAwaitingCostlyValue = true
    unsent -= .max(1)
    return .max(1)
  }
}
