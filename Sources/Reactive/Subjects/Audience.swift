/// The subscribers of one shared source, in the order in which they came. Any thread may call it.
///
/// One value reaches all of them before the next reaches any. A second sender waits, and what a subscriber sends from
/// inside a delivery is queued. Subscribing and cancelling never wait for a delivery.
final class Audience<Output, Failure: Error> {
  typealias Ending = (Outlet<Output, Failure>) -> Void

  private final class Member {
    let outlet: Outlet<Output, Failure>
    let catchesUp: Bool
    /// The latest value for which it had no demand.
    var missed: Output?

    init(_ outlet: Outlet<Output, Failure>, catchesUp: Bool) {
      self.outlet = outlet
      self.catchesUp = catchesUp
    }

    func offer(_ value: Output) {
      // This is `Turn.run`, without a closure to allocate for each value.
      guard let entry = outlet.chain.turn.enter() else { return outlet.chain.turn.post { self.accept(value) } }
      accept(value)
      outlet.chain.turn.leave(entry)
    }

    private func accept(_ value: Output) {
      let hasRoom = outlet.room > .none
      if catchesUp { remember(value, isMissed: !hasRoom) }
      if hasRoom { outlet.send(value) }
    }

    @inline(never) private func remember(_ value: Output, isMissed: Bool) {
      withExtendedLifetime(exchange(&missed, with: isMissed ? .some(value) : .none)) {}
    }
  }

  /// Held for the whole of a delivery.
  private let turn = Turn()
  private let keepsLatest: Bool
  /// Guards the variables below, and is never held during a delivery.
  private let lock = Lock()
  private var byTicket: [Int: Member] = [:]
  private var nextTicket = 0
  /// The values of `byTicket` in order. Nil if they have changed since they were last needed.
  @exclusivity(unchecked) private var ordered: [Member]?
  @exclusivity(unchecked) private var ending: Ending?
  private var latestValue: Output?

  /// An audience that drops a value for a subscriber without demand.
  init() { keepsLatest = false }

  /// An audience that gives the latest value to a new subscriber, and to one that has been without demand.
  init(latest: Output) {
    keepsLatest = true
    latestValue = .some(latest)
  }

  /// Only for an audience that was made with one.
  var latest: Output {
    guard let value = lock.withLock({ latestValue }) else { preconditionFailure("this audience keeps no value") }
    return value
  }

  func add(_ outlet: Outlet<Output, Failure>) {
    let member = Member(outlet, catchesUp: keepsLatest)
    var ticket = 0
    let ending = lock.withLock { () -> Ending? in
      guard self.ending == nil else { return self.ending }
      nextTicket += 1
      ticket = nextTicket
      byTicket[ticket] = member
      ordered = nil
      member.missed = latestValue
      return nil
    }
    if let ending { return ending(outlet) }
    outlet.onClose { [weak self, ticket] in self?.remove(ticket) }
    guard keepsLatest else { return }
    outlet.drive { if outlet.room > .none, let value = member.missed.take() { outlet.send(value) } }
  }

  func send(_ value: Output) {
    let hasTurn = turn.take()
    let members = keepsLatest ? keep(value) : lock.withLock { currentMembers }
    guard hasTurn else { return turn.post { for member in members { member.offer(value) } } }
    for member in members { member.offer(value) }
    turn.leave()
  }

  /// Runs `ending` for each subscriber, now and in future. Only the first call counts.
  func end(with ending: @escaping Ending) {
    let hasTurn = turn.take()
    let members = lock.withLock { () -> [Member] in
      defer { self.ending = self.ending ?? ending }
      return currentMembers
    }
    let tell = { for member in members { member.outlet.chain.turn.run { ending(member.outlet) } } }
    guard hasTurn else { return turn.post(tell) }
    tell()
    turn.leave()
  }

  private var currentMembers: [Member] {
    guard ending == nil else { return [] }
    if let ordered { return ordered }
    let members = byTicket.sorted { $0.key < $1.key }.map(\.value)
    ordered = members
    return members
  }

  /// Makes this the latest value, and returns the members that have not had it.
  @inline(never) private func keep(_ value: Output) -> [Member] {
    // The old value is released outside the lock, since its `deinit` may call back in.
    var replaced: Output?
    defer { withExtendedLifetime(replaced) {} }
    return lock.withLock {
      if ending == nil { replaced = exchange(&latestValue, with: .some(value)) }
      return currentMembers
    }
  }

  private func remove(_ ticket: Int) {
    let removed = lock.withLock {
      ordered = nil
      return byTicket.removeValue(forKey: ticket)
    }
    withExtendedLifetime(removed) {}
  }
}
