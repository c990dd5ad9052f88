import Platform

/// The downstream end of every publisher, which keeps the contract so that no operator has to.
///
/// It counts demand, holds values until they are wanted, completes once, and turns calls that come back in from the
/// subscriber into turns of a loop, so the stack never grows.
final class Outlet<Output, Failure: Error>: Subscription {
  private var subscriber: (any Subscriber<Output, Failure>)?
  private var demand = Demand.none
  private var waiting = Deque<Output>()
  /// Mostly nothing waits. This class is not specialized, so asking `waiting` that would look up its type each time.
  private var waitingCount = 0
  private var completion: Completion<Failure>?
  private var pump: (() -> Void)?
  private var cleanups: [() -> Void] = []
  private var isDelivering = false
  private var isPumping = false
  private var needsPumping = false

  /// Whether it still takes values: it has neither completed nor been cancelled.
  private(set) var isOpen = true

  /// The demand that no value, delivered or waiting, has met yet.
  var room: Demand { isOpen ? demand - .max(waitingCount) : .none }

  /// How many values wait for which there is no demand.
  var backlog: Int { (Demand.max(waitingCount) - demand).max ?? 0 }

  /// Hands a new outlet to the subscriber and then, unless it cancelled at once, to `connect`.
  static func open(to subscriber: any Subscriber<Output, Failure>, _ connect: (Outlet) -> Void) {
    let outlet = Outlet()
    outlet.subscriber = subscriber
    subscriber.receive(subscription: outlet)
    if outlet.isOpen { connect(outlet) }
  }

  /// Runs `pump` now and whenever the room may have changed, but never inside itself or inside a delivery.
  func drive(_ pump: @escaping () -> Void) {
    guard isOpen else { return }
    self.pump = pump
    settle()
  }

  /// Runs `cleanup` when the outlet completes or is cancelled, or now if that has happened.
  func onClose(_ cleanup: @escaping () -> Void) {
    if isOpen { cleanups.append(cleanup) } else { cleanup() }
  }

  func send(_ value: Output) {
    guard isOpen else { return }
    if !isDelivering, demand > .none, waitingCount == 0 { deliver(value) } else { hold(value) }
    settle()
  }

  /// Sends values that nothing the subscriber does in between can overtake.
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

  func request(_ more: Demand) {
    demand += more
    settle()
  }

  func cancel() {
    // These are held until the end, since releasing them may call back in.
    let released: AnyObject? = subscriber
    subscriber = nil
    var dropped: Any?
    if waitingCount > 0 {
      dropped = exchange(&waiting, with: Deque())
      waitingCount = 0
    }
    close()
    withExtendedLifetime(released) { withExtendedLifetime(dropped) {} }
  }

  /// Delivers what can be delivered, then lets the pump run.
  func settle() {
    guard !isDelivering else { return }
    while waitingCount > 0, demand > .none, let value = takeWaiting() { deliver(value) }
    if let completion {
      if case .finished = completion, waitingCount > 0 { return }
      let last = subscriber
      cancel()
      last?.receive(completion: completion)
      return
    }
    needsPumping = true
    guard !isPumping else { return }
    isPumping = true
    while needsPumping, let pump {
      needsPumping = false
      pump()
    }
    isPumping = false
  }

  private func hold(_ value: Output) {
    waiting.append(value)
    waitingCount += 1
  }

  private func takeWaiting() -> Output? {
    waitingCount = max(waitingCount - 1, 0)
    return waiting.popFirst()
  }

  private func deliver(_ value: Output) {
    demand -= .max(1)
    isDelivering = true
    let more = subscriber?.receive(value) ?? .none
    isDelivering = false
    demand += more
  }

  private func close() {
    isOpen = false
    let (released, cleanups) = (pump.take(), cleanups)
    self.cleanups = []
    for cleanup in cleanups { cleanup() }
    withExtendedLifetime(released) {}
  }
}

extension Outlet {
  /// Subscribes to `upstream` until either side ends. It is asked for nothing until the inlet is told to.
  func attach<Upstream: Publisher>(
    _ upstream: Upstream, value: @escaping (Upstream.Output) -> Void,
    completion: @escaping (Completion<Upstream.Failure>) -> Void
  ) -> Inlet<Upstream.Output, Upstream.Failure> {
    let inlet = Inlet(value: value, completion: completion)
    onClose(inlet.cancel)
    if isOpen { upstream.subscribe(inlet) }
    return inlet
  }

  /// The same, where a failure of `upstream` is the outlet's own.
  func attach<Upstream: Publisher>(
    _ upstream: Upstream, value: @escaping (Upstream.Output) -> Void, finished: @escaping () -> Void
  ) -> Inlet<Upstream.Output, Failure> where Upstream.Failure == Failure {
    attach(
      upstream, value: value,
      completion: { if case .failure = $0 { self.complete($0) } else { finished() } })
  }

  /// Passes the subscriber's demand on to `inlet`.
  func drive<Input, InputFailure>(from inlet: Inlet<Input, InputFailure>) {
    drive { inlet.demand(upTo: self.room) }
  }

  /// Asks `inlet` for everything, once the subscriber has asked for anything.
  func drain<Input, InputFailure>(_ inlet: Inlet<Input, InputFailure>) {
    drive { if self.room > .none { inlet.demand(upTo: .unlimited) } }
  }
}
