import Platform

/// A limited resource, of which each request under way takes one.
enum Slot: Hashable, Sendable {
  /// `limits.connections`.
  case anyConnection
  /// A connection to a host for which no budget sets `connections`.
  case host(String)
  /// A connection of the budget with this key.
  case connection(String)
  /// Room in the rate of the budget with this key, until the request has been counted there.
  case rate(String)
}

/// Lets waiters go in the order of their tickets, each when all the slots that it needs are free.
///
/// A waiter holds nothing while it waits, so one stuck host or slow rate delays no request that does not need it.
/// Waiters with the same budgets form a lane, which waits as one, so the work does not grow with their number. Hosts
/// are too many to have lanes: a waiter whose host is busy steps aside until a connection to it ends.
struct WaitingRoom<Waiter> {
  static var connectionsPerHost: Int { 8 }

  private struct Ticketed<Value>: Comparable {
    let ticket: Int
    let value: Value

    static func < (left: Self, right: Self) -> Bool { left.ticket < right.ticket }
    static func == (left: Self, right: Self) -> Bool { left.ticket == right.ticket }
  }

  private typealias Entry = Ticketed<(waiter: Waiter, host: Slot?)>

  private final class Lane {
    let needs: [Slot]
    var waiters = Heap<Entry>()

    init(needs: [Slot]) { self.needs = needs }
  }

  private var limits: [Slot: Int] = [:]
  private var taken: [Slot: Int] = [:]
  private var lanes: [[Slot]: Lane] = [:]
  /// The lanes that wait for each slot. A lane waits for one slot at a time: the one that it last found full.
  private var parked: [Slot: Heap<Ticketed<Lane>>] = [:]
  /// The waiters whose host is busy, by host and then by the needs of their lane.
  private var aside: [Slot: [[Slot]: Heap<Entry>]] = [:]
  /// Slots at which a lane may be able to move on.
  private var opened: [Slot] = []

  /// `needs` is not empty. With a `host`, the waiter needs one of that host's connections too.
  mutating func add(_ waiter: Waiter, ticket: Int, needs: [Slot], host: String?) {
    join(Entry(ticket: ticket, value: (waiter, host.map(Slot.host))), needs: needs)
  }

  mutating func setLimit(_ limit: Int, of slot: Slot) {
    limits[slot] = limit
    open(slot)
  }

  mutating func release(_ slots: [Slot]) {
    for slot in slots {
      taken[slot] = taken[slot].flatMap { $0 > 1 ? $0 - 1 : nil }
      open(slot)
      for needs in aside[slot].map({ Array($0.keys) }) ?? [] {
        if let entry = aside[slot]?[needs]?.popLeast() { join(entry, needs: needs) }
        if aside[slot]?[needs]?.count == 0 { aside[slot]?[needs] = nil }
      }
      if aside[slot]?.isEmpty == true { aside[slot] = nil }
    }
  }

  /// The next waiter that may go, which has now taken its slots.
  mutating func next() -> (waiter: Waiter, slots: [Slot])? {
    while let slot = earliestOpenSlot(), let lane = parked[slot]?.popLeast()?.value {
      if parked[slot]?.count == 0 { parked[slot] = nil }
      if let full = lane.needs.first(where: { !hasRoom($0) }) {
        park(lane, at: full)
      } else if let first = lane.waiters.popLeast() {
        park(lane, at: slot)
        if let host = first.value.host, !hasRoom(host) {
          aside[host, default: [:]][lane.needs, default: Heap()].insert(first)
          continue
        }
        let slots = lane.needs + (first.value.host.map { [$0] } ?? [])
        for slot in slots { taken[slot, default: 0] += 1 }
        return (first.value.waiter, slots)
      }
    }
    return nil
  }

  /// Removes the limits and returns all waiters, for when the budgets change. Slots that are taken stay taken.
  mutating func removeAll() -> [Waiter] {
    var entries: [Entry] = []
    for var queue in lanes.values.map(\.waiters) + aside.values.flatMap(\.values) {
      while let entry = queue.popLeast() { entries.append(entry) }
    }
    limits = [:]
    lanes = [:]
    parked = [:]
    aside = [:]
    opened = []
    return entries.sorted().map(\.value.waiter)
  }

  private mutating func join(_ entry: Entry, needs: [Slot]) {
    if let lane = lanes[needs] { return lane.waiters.insert(entry) }
    let lane = Lane(needs: needs)
    lane.waiters.insert(entry)
    lanes[needs] = lane
    park(lane, at: needs[0])
    open(needs[0])
  }

  private func hasRoom(_ slot: Slot) -> Bool { taken[slot, default: 0] < limits[slot] ?? Self.connectionsPerHost }

  private mutating func open(_ slot: Slot) {
    if parked[slot] != nil, !opened.contains(slot) { opened.append(slot) }
  }

  private mutating func park(_ lane: Lane, at slot: Slot) {
    guard let first = lane.waiters.least else {
      lanes[lane.needs] = nil
      return
    }
    parked[slot, default: Heap()].insert(Ticketed(ticket: first.ticket, value: lane))
  }

  private mutating func earliestOpenSlot() -> Slot? {
    opened = opened.filter { parked[$0] != nil && hasRoom($0) }
    return opened.min { parked[$0]?.least?.ticket ?? .max < parked[$1]?.least?.ticket ?? .max }
  }
}
