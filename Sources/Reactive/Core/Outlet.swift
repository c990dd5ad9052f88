import Platform

/// The downstream end of every publisher, which keeps the contract so that no operator has to.
///
/// It counts demand, holds values until they are wanted, completes once, and turns calls that come back in from the
/// subscriber into turns of a loop, so the stack never grows.
///
/// Any thread may call `request` and `cancel`. All else is for the holder of the chain's turn.
final class Outlet<Output, Failure: Error>: Subscription {
  let chain: Chain
  /// Set if this is the last outlet of its chain, and so the one that tells the sources whether there is demand.
  private let ownEnd: ChainEnd?
  private var subscriber: (any Subscriber<Output, Failure>)?
  // Every value reads these, and checking their exclusivity would take most of its time.
  /// The subscriber's `onValue`, if it is an inlet.
  @exclusivity(unchecked) private var shortcut: ((Output) -> Void)?
  @exclusivity(unchecked) private var demand = Demand.none
  /// Mostly nothing waits. This class is not specialized, so asking `waiting` that would look up its type each time.
  @exclusivity(unchecked) private var waitingCount = 0
  @exclusivity(unchecked) private var isDelivering = false
  /// Whether `settle` was put off because of a delivery.
  @exclusivity(unchecked) private var needsSettling = false
  /// Whether it still takes values: it has neither completed nor been cancelled.
  @exclusivity(unchecked) private(set) var isOpen = true

  private var waiting = Deque<Output>()
  private var pump: (() -> Void)?
  private var cleanups: [() -> Void] = []
  private var isPumping = false
  private var needsPumping = false
  private var isAwaitingEnd = false
  private var completion: Completion<Failure>?

  /// The demand that no value, delivered or waiting, has met yet.
  var room: Demand { isOpen ? demand - .max(waitingCount) : .none }

  /// How many values wait for which there is no demand.
  var backlog: Int { (Demand.max(waitingCount) - demand).max ?? 0 }

  private init(to subscriber: any Subscriber<Output, Failure>, in chain: Chain?) {
    self.subscriber = subscriber
    ownEnd = chain == nil ? ChainEnd() : nil
    self.chain = chain ?? Chain(end: ownEnd)
  }

  /// Hands a new outlet to the subscriber and then, unless it cancelled at once, to `connect`.
  ///
  /// The outlet joins the chain of an inlet. For any other subscriber, it is the end of a new chain.
  static func open(to subscriber: any Subscriber<Output, Failure>, _ connect: @escaping (Outlet) -> Void) {
    let inlet = (subscriber as AnyObject) as? Inlet<Output, Failure>
    let outlet = Outlet(to: subscriber, in: inlet?.chain)
    outlet.chain.turn.run(mayHoldLock: true) {
      outlet.shortcut = inlet?.onValue
      if let inlet { inlet.link(to: outlet) } else { subscriber.receive(subscription: outlet) }
      if outlet.isOpen { connect(outlet) }
    }
  }

  /// Runs `pump` now and whenever the room may have changed, but never inside itself or inside a delivery.
  func drive(_ pump: @escaping () -> Void) {
    guard isOpen else { return }
    self.pump = pump
    settle()
  }

  /// Whether there is room, and demand at the end of the chain too. If not, the pump runs again when that changes.
  func mayStartWork() -> Bool {
    guard room > .none else { return false }
    if !chain.isWanted, !isAwaitingEnd {
      isAwaitingEnd = true
      chain.whenWanted { [weak self] in
        self?.isAwaitingEnd = false
        self?.settle()
      }
    }
    return chain.isWanted
  }

  /// Runs `cleanup` when the outlet completes or is cancelled, or now if that has happened.
  func onClose(_ cleanup: @escaping () -> Void) {
    if isOpen { cleanups.append(cleanup) } else { cleanup() }
  }

  /// Delivers or holds a value. Under unlimited demand the room stays the same, so the pump does not run.
  func send(_ value: Output) {
    guard isOpen else { return }
    guard !isDelivering, demand > .none, waitingCount == 0 else { return holdAndSettle(value) }
    let wasUnlimited = demand == .unlimited
    deliver(value)
    if needsSettling || !wasUnlimited { settle() }
  }

  /// Notes that a value was left out. It has used up demand upstream, which the pump renews.
  func skip() {
    if demand != .unlimited { settle() }
  }

  /// Sends values that nothing the subscriber does in between can overtake. The pump always runs.
  func sendAll(_ values: [Output]) {
    guard isOpen else { return }
    for value in values { hold(value) }
    settle()
  }

  /// Drops the value that has waited longest. False if none waits.
  func dropOldest() -> Bool { takeWaiting() != nil }

  /// Ends the output. `finished` comes after the values that wait; a failure overtakes those without demand.
  func complete(_ completion: Completion<Failure>) {
    guard isOpen else { return }
    self.completion = completion
    close()
    settle()
  }

  /// Ends with one last value, or with a failure.
  func resolve(_ result: Result<Output, Failure>) {
    guard isOpen else { return }
    switch result {
    case .success(let value):
      hold(value)
      complete(.finished)
    case .failure(let error):
      complete(.failure(error))
    }
  }

  func request(_ more: Demand) {
    if chain.turn.isHeldHere { add(more) } else { chain.turn.post { self.add(more) } }
  }

  func cancel() {
    if chain.turn.isHeldHere { releaseSubscriber() } else { chain.turn.post(releaseSubscriber) }
  }

  /// Delivers what can be delivered, then lets the pump run.
  func settle() {
    needsSettling = isDelivering
    guard !isDelivering else { return }
    while waitingCount > 0, demand > .none, let value = takeWaiting() { deliver(value) }
    guard isOpen else { return deliverCompletion() }
    ownEnd?.hasDemand = room > .none
    needsPumping = true
    guard !isPumping else { return }
    isPumping = true
    while needsPumping {
      needsPumping = false
      if let pump { pump() }
      ownEnd?.wakeWaiters()
    }
    isPumping = false
  }

  private func add(_ more: Demand) {
    demand += more
    settle()
  }

  @inline(never) private func holdAndSettle(_ value: Output) {
    hold(value)
    settle()
  }

  private func hold(_ value: Output) {
    waiting.append(value)
    waitingCount += 1
  }

  private func takeWaiting() -> Output? {
    waitingCount = max(waitingCount - 1, 0)
    return waiting.popFirst()
  }

  @inline(__always) private func deliver(_ value: Output) {
    demand -= .max(1)
    isDelivering = true
    chain.turn.runErrands()
    if demand == .unlimited, let shortcut { shortcut(value) } else { deliverCounted(value) }
    isDelivering = false
  }

  @inline(never) private func deliverCounted(_ value: Output) {
    let more = subscriber?.receive(value) ?? .none
    demand += more
  }

  private func deliverCompletion() {
    guard let completion else { return }
    if case .finished = completion, waitingCount > 0 { return }
    chain.turn.runErrands()
    let last = subscriber
    releaseSubscriber()
    last?.receive(completion: completion)
  }

  private func releaseSubscriber() {
    // These are held until the end, since releasing them may call back in.
    let released: AnyObject? = subscriber
    let releasedShortcut = shortcut
    subscriber = nil
    shortcut = nil
    var dropped: Any?
    if waitingCount > 0 {
      dropped = exchange(&waiting, with: Deque())
      waitingCount = 0
    }
    close()
    withExtendedLifetime(released) { withExtendedLifetime(releasedShortcut) { withExtendedLifetime(dropped) {} } }
  }

  private func close() {
    isOpen = false
    let released = pump.take()
    for cleanup in exchange(&cleanups, with: []) { cleanup() }
    withExtendedLifetime(released) {}
  }
}
