import Platform

/// A machine's memory in the store. It works on one group at a time, which `select` chooses.
final class StoredMemory<Held: Storable>: Memory {
  private struct Port {
    let cells: StateTable
    let queueEnds: StateTable
    let queues: StateTable
    /// The positions in the group's queue, once they have been read.
    var positions: Range<Int>?
    /// The first rows of the group's queue, last one first. Reading many at once saves round trips to the database.
    var readAhead: [Bytes?] = []
  }

  private struct Summary: Equatable {
    var count = 0
    var wait: StepDeadlines.Wait?
  }

  private static var readAheadCount: Int { 64 }

  let deadlines: StepDeadlines
  private let groups: StateTable
  private var ports: [Port]
  private var group = RecordGroup.ungrouped
  private var key = RecordGroup.ungrouped.bytes
  private var cachedSummary: Summary?

  /// - Parameter storages: one for each port. The first also holds each group's count and wait.
  init(_ storages: [StepStorage]) {
    deadlines = StepDeadlines(in: storages[0])
    groups = storages[0].table(.groups)
    ports = storages.map { Port(cells: $0.table(.cells), queueEnds: $0.table(.queueEnds), queues: $0.table(.queues)) }
  }

  func select(_ group: RecordGroup) {
    guard group != self.group else { return }
    self.group = group
    key = group.bytes
    cachedSummary = nil
    for port in ports.indices {
      ports[port].positions = nil
      ports[port].readAhead = []
    }
  }

  var count: Int {
    get { summary.count }
    set { summary.count = newValue }
  }

  var waitingSince: Instant? {
    get { summary.wait?.since }
    set {
      guard newValue != waitingSince else { return }
      if let wait = summary.wait { deadlines.remove(wait) }
      summary.wait = newValue.map { deadlines.add(group, since: $0) }
    }
  }

  subscript(cell port: Int) -> Held? {
    get { ports[port].cells[key].flatMap { Held(stored: $0[...]) } }
    set { ports[port].cells[key] = newValue?.stored }
  }

  func length(ofQueue port: Int) -> Int { self[positions: port].count }

  func first(inQueue port: Int) -> Held? {
    if ports[port].readAhead.isEmpty {
      let keys = self[positions: port].prefix(Self.readAheadCount).map(key(at:))
      ports[port].readAhead = ports[port].queues.rows(keys).reversed().map { $0?.value }
    }
    guard case let stored?? = ports[port].readAhead.last else { return nil }
    return Held(stored: stored[...])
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
    _ = ports[port].readAhead.popLast()
  }

  private func key(at position: Int) -> Bytes { key + Bytes(sortable: position) }

  private var summary: Summary {
    get {
      if let cachedSummary { return cachedSummary }
      var reader = ByteReader(groups[key] ?? [])
      let summary = Summary(count: reader.number() ?? 0, wait: StepDeadlines.Wait(key: reader.rest))
      cachedSummary = summary
      return summary
    }
    set {
      cachedSummary = newValue
      groups[key] = newValue == Summary() ? nil : Bytes(numbers: newValue.count) + (newValue.wait?.key ?? [])
    }
  }

  private subscript(positions port: Int) -> Range<Int> {
    get {
      if let positions = ports[port].positions { return positions }
      var reader = ByteReader(ports[port].queueEnds[key] ?? [])
      let start = reader.number() ?? 0
      let end = reader.number() ?? 0
      ports[port].positions = start..<max(start, end)
      return start..<max(start, end)
    }
    set {
      ports[port].positions = newValue.isEmpty ? 0..<0 : newValue
      ports[port].queueEnds[key] = newValue.isEmpty ? nil : Bytes(numbers: newValue.lowerBound, newValue.upperBound)
    }
  }
}
