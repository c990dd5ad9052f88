import Platform

/// A limited resource, such as the connections of a budget. Each request under way takes one unit of it.
final class Slot {
  enum Kind: Equatable {
    /// `limits.connections`.
    case anyConnection
    /// The connections of a budget.
    case connection
    /// The connections to a host for which no budget sets `connections`.
    case host(String)
    /// The room in a rate. A request takes it only until it has been counted in the ledger.
    case rate
  }

  let kind: Kind
  fileprivate var limit: Int
  fileprivate var taken = 0
  /// The lanes that wait for this slot. A lane waits for one slot at a time: the one that it last found full.
  fileprivate var parked = Heap<Ticketed<Lane>>()
  /// For a host: the passes that stepped aside because it was busy, by the lane that they left.
  fileprivate var aside: [(lane: Lane, passes: Heap<Ticketed<Pass>>)] = []

  init(_ kind: Kind, limit: Int = 0) {
    self.kind = kind
    self.limit = limit
  }

  fileprivate var hasRoom: Bool { taken < limit }
}

/// The passes that count against the same budgets. They wait as one, so the work does not grow with their number.
final class Lane {
  /// Never empty.
  let needs: [Slot]
  let allowances: [Allowance]
  /// Whether a pass also needs a connection to its own host, because no budget sets `connections`.
  let needsHost: Bool
  fileprivate var passes = Heap<Ticketed<Pass>>()

  init(needs: [Slot], allowances: [Allowance], needsHost: Bool) {
    self.needs = needs
    self.allowances = allowances
    self.needsHost = needsHost
  }
}

private struct Ticketed<Value>: Comparable {
  let ticket: Int
  let value: Value

  static func < (left: Self, right: Self) -> Bool { left.ticket < right.ticket }
  static func == (left: Self, right: Self) -> Bool { left.ticket == right.ticket }
}

/// Lets passes go in the order of their tickets, each when all the slots that it needs are free.
///
/// A pass holds nothing while it waits, so one stuck host or slow rate delays no request that does not need it. Hosts
/// are too many to have lanes of their own: a pass whose host is busy steps aside until a connection to it ends.
struct WaitingRoom {
  private static let connectionsPerHost = 8

  /// The hosts that have requests under way or set aside.
  private var hosts: [String: Slot] = [:]
  /// Slots at which a lane may be able to move on.
  private var opened: [Slot] = []

  mutating func add(_ pass: Pass, to lane: Lane) {
    let isParked = lane.passes.count > 0
    lane.passes.insert(Ticketed(ticket: pass.ticket, value: pass))
    guard !isParked else { return }
    park(lane, at: lane.needs[0])
    open(lane.needs[0])
  }

  mutating func setLimit(_ limit: Int, of slot: Slot) {
    slot.limit = limit
    open(slot)
  }

  mutating func release(_ slot: Slot) {
    slot.taken -= 1
    open(slot)
    guard case .host(let name) = slot.kind else { return }
    if slot.taken == 0 && slot.aside.isEmpty { hosts[name] = nil }
    for index in slot.aside.indices.reversed() {
      if let pass = slot.aside[index].passes.popLeast()?.value { add(pass, to: slot.aside[index].lane) }
      if slot.aside[index].passes.count == 0 { slot.aside.remove(at: index) }
    }
  }

  /// The next pass that may go. It has now taken its slots.
  mutating func next() -> Pass? {
    while let slot = earliestOpenSlot(), let lane = slot.parked.popLeast()?.value {
      if let full = lane.needs.first(where: { !$0.hasRoom }) {
        park(lane, at: full)
      } else if let first = lane.passes.popLeast() {
        park(lane, at: slot)
        let pass = first.value
        let host = lane.needsHost ? self.slot(ofHost: pass.host) : nil
        if let host, !host.hasRoom {
          setAside(first, of: lane, at: host)
          continue
        }
        pass.slots = host.map { lane.needs + [$0] } ?? lane.needs
        for slot in pass.slots { slot.taken += 1 }
        return pass
      }
    }
    return nil
  }

  /// Takes all passes out of these lanes, for when the budgets change. Slots that are taken stay taken.
  mutating func removeAll(from lanes: some Sequence<Lane>) -> [Pass] {
    var queues: [Heap<Ticketed<Pass>>] = []
    for lane in lanes {
      queues.append(exchange(&lane.passes, with: Heap()))
      for slot in lane.needs { slot.parked = Heap() }
    }
    for host in hosts.values { queues += exchange(&host.aside, with: []).map(\.passes) }
    opened = []
    var entries: [Ticketed<Pass>] = []
    for var queue in queues {
      while let entry = queue.popLeast() { entries.append(entry) }
    }
    return entries.sorted().map(\.value)
  }

  private mutating func slot(ofHost name: String) -> Slot {
    if let known = hosts[name] { return known }
    let slot = Slot(.host(name), limit: Self.connectionsPerHost)
    hosts[name] = slot
    return slot
  }

  private func setAside(_ entry: Ticketed<Pass>, of lane: Lane, at host: Slot) {
    let index = host.aside.firstIndex { $0.lane === lane } ?? host.aside.count
    if index == host.aside.count { host.aside.append((lane, Heap())) }
    host.aside[index].passes.insert(entry)
  }

  private mutating func open(_ slot: Slot) {
    if slot.parked.count > 0, !opened.contains(where: { $0 === slot }) { opened.append(slot) }
  }

  private func park(_ lane: Lane, at slot: Slot) {
    if let first = lane.passes.least { slot.parked.insert(Ticketed(ticket: first.ticket, value: lane)) }
  }

  private mutating func earliestOpenSlot() -> Slot? {
    opened.removeAll { $0.parked.count == 0 || !$0.hasRoom }
    return opened.min { $0.parked.least?.ticket ?? .max < $1.parked.least?.ticket ?? .max }
  }
}
