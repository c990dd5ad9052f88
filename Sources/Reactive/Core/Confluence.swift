import Platform

/// Publishers that flow into one outlet side by side.
///
/// Under limited demand they are asked for one value each, in turn, so none starves and at most one value of each waits.
final class Confluence<Output, Failure: Error> {
  private final class Lane {
    let ticket: Int
    /// Nil once its publisher has finished.
    @exclusivity(unchecked) var inlet: Inlet<Output, Failure>?
    var heldCount = 0
    /// Whether it has been asked for everything, and so needs no more turns.
    @exclusivity(unchecked) var isUnlimited = false

    init(ticket: Int) { self.ticket = ticket }
  }

  private let outlet: Outlet<Output, Failure>
  private let asksAhead: Bool
  private var lanes: [Int: Lane] = [:]
  private var unasked = Deque<Lane>()
  private var held = Deque<(lane: Lane, value: Output)>()
  private var nextTicket = 0

  /// How many have not finished, or have a value that is still held.
  var count: Int { lanes.count }

  /// - Parameter asksAhead: whether each is asked for a value even while the outlet has no room.
  init(into outlet: Outlet<Output, Failure>, asksAhead: Bool) {
    self.outlet = outlet
    self.asksAhead = asksAhead
    outlet.onClose { [self] in
      for (_, lane) in exchange(&lanes, with: [:]).sorted(by: { $0.key < $1.key }) { lane.inlet.take()?.cancel() }
    }
  }

  /// The outlet's pump runs when the publisher has finished.
  func add(_ publisher: some Publisher<Output, Failure>) {
    guard outlet.isOpen else { return }
    let lane = Lane(ticket: nextTicket)
    nextTicket += 1
    let inlet = Inlet<Output, Failure>(in: outlet.chain) { [self, outlet] value in
      if lane.isUnlimited { outlet.send(value) } else { receiveCounted(value, in: lane) }
    } completion: { [self] completion in
      lane.inlet = nil
      if lane.heldCount == 0 { lanes[lane.ticket] = nil }
      guard case .failure = completion else { return outlet.settle() }
      sendHeld()
      outlet.complete(completion)
    }
    lane.inlet = inlet
    lanes[lane.ticket] = lane
    if mayAsk { ask(lane) } else { unasked.append(lane) }
    inlet.subscribe(to: publisher)
  }

  /// Sends what is held, and asks those whose turn it is. The outlet's pump must call this.
  func pump() {
    sendHeld()
    while mayAsk, let lane = unasked.popFirst() { ask(lane) }
  }

  private var mayAsk: Bool { asksAhead || outlet.room > .none }

  @inline(never) private func receiveCounted(_ value: Output, in lane: Lane) {
    if outlet.room > .none, held.isEmpty {
      unasked.append(lane)
      outlet.send(value)
    } else {
      lane.heldCount += 1
      held.append((lane, value))
    }
    outlet.settle()
  }

  private func sendHeld() {
    while outlet.room > .none, let (lane, value) = held.popFirst() {
      lane.heldCount -= 1
      if lane.heldCount == 0 {
        if lane.inlet == nil { lanes[lane.ticket] = nil } else { unasked.append(lane) }
      }
      outlet.send(value)
    }
  }

  private func ask(_ lane: Lane) {
    // A publisher that ignores demand may have more values held, which its next must not overtake.
    guard lane.heldCount == 0 else { return }
    lane.isUnlimited = outlet.room == .unlimited
    lane.inlet?.demand(upTo: lane.isUnlimited ? .unlimited : .max(1))
  }
}
