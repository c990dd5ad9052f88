import Configuration
import Platform

/// A machine's memory in the store, for one group at a time. Every change goes straight into the draft.
final class StoredMemory<Held: Storable>: Memory {
  private struct Port {
    let cells: Table
    let queueEnds: Table
    let queues: Table
    /// The positions in the group's queue, once they have been read.
    var positions: Range<Int>?
  }

  private struct Summary: Equatable {
    var count = 0
    var wait: StepDeadlines.Wait?
  }

  let timetable: StepDeadlines
  private let groups: Table
  private var ports: [Port]
  private var group = Group.whole
  private var key = Group.whole.bytes
  private var knownSummary: Summary?

  /// - Parameter places: one for each port. The first also has the counter and the wait.
  init(_ places: [StepStorage], deadline: @escaping (_ since: Instant) -> Instant? = { _ in nil }) {
    timetable = StepDeadlines(places[0], deadline: deadline)
    groups = places[0].table(.groups)
    ports = places.map { Port(cells: $0.table(.cells), queueEnds: $0.table(.queueEnds), queues: $0.table(.queues)) }
  }

  func select(_ group: Group) {
    guard group != self.group else { return }
    (self.group, key, knownSummary) = (group, group.bytes, nil)
    for port in ports.indices { ports[port].positions = nil }
  }

  var count: Int {
    get { summary.count }
    set { summary.count = newValue }
  }

  var waitingSince: Instant? {
    get { summary.wait?.since }
    set {
      guard newValue != waitingSince else { return }
      if let wait = summary.wait { timetable.remove(wait) }
      summary.wait = newValue.map { timetable.add(group, since: $0) }
    }
  }

  subscript(cell port: Int) -> Held? {
    get { ports[port].cells[key].flatMap { Held(stored: $0[...]) } }
    set { ports[port].cells[key] = newValue?.stored }
  }

  func length(ofQueue port: Int) -> Int { self[positions: port].count }

  func first(inQueue port: Int) -> Held? {
    self[positions: port].first.flatMap { ports[port].queues[key(at: $0)] }.flatMap { Held(stored: $0[...]) }
  }

  func append(_ value: Held, toQueue port: Int) {
    let positions = self[positions: port]
    ports[port].queues[key(at: positions.upperBound)] = value.stored
    self[positions: port] = positions.lowerBound..<positions.upperBound + 1
  }

  func removeFirst(fromQueue port: Int) {
    let positions = self[positions: port]
    ports[port].queues[key(at: positions.lowerBound)] = nil
    self[positions: port] = positions.dropFirst()
  }

  private func key(at position: Int) -> Bytes { key + Bytes(sortable: position) }

  private var summary: Summary {
    get {
      if let knownSummary { return knownSummary }
      var reader = ByteReader(groups[key] ?? [])
      let summary = Summary(count: reader.number() ?? 0, wait: StepDeadlines.Wait(key: reader.rest))
      knownSummary = summary
      return summary
    }
    set {
      knownSummary = newValue
      groups[key] = newValue == Summary() ? nil : Bytes(numbers: newValue.count) + (newValue.wait?.key ?? [])
    }
  }

  private subscript(positions port: Int) -> Range<Int> {
    get {
      if let positions = ports[port].positions { return positions }
      var reader = ByteReader(ports[port].queueEnds[key] ?? [])
      let (start, end) = (reader.number() ?? 0, reader.number() ?? 0)
      ports[port].positions = start..<max(start, end)
      return start..<max(start, end)
    }
    set {
      ports[port].positions = newValue.isEmpty ? 0..<0 : newValue
      ports[port].queueEnds[key] = newValue.isEmpty ? nil : Bytes(numbers: newValue.lowerBound, newValue.upperBound)
    }
  }
}
