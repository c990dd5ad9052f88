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
    /// Whether the queue has been read since its group was selected. Most groups are left again after one value.
    var hasBeenRead = false
    /// The key of the row that the selected group's last value went to.
    var lastRow: Bytes?
    /// Whether the machine has ever read a cell, and a queue. Only what it uses is worth reading ahead.
    var usesCells = false
    var usesQueues = false
  }

  private static var readAheadCount: Int { 64 }
  private static var bulkCount: Int { 1024 }
  private static var sharedRowSize: Int { 64 << 10 }

  var deadlines: StepDeadlines { summaries.deadlines }
  private let summaries: GroupSummaries
  private let numbersGroups: Bool
  private let sharesRows: Bool
  private let tally: StepTally?
  private var ports: [Port]
  private var group = RecordGroup.ungrouped
  /// The key of the selected group's cells and queues.
  private var key = RecordGroup.ungrouped.bytes
  private var cachedSummary: GroupSummary?

  /// - Parameters:
  ///   - storages: one for each port. The first also holds each group's count and wait.
  ///   - numbersGroups: stores a group's values under a rising number instead of its hash. Rows are then written and
  ///     deleted in the order of their keys, so that a commit touches few pages however many groups there are.
  ///     The number is forgotten with the group's wait, so the machine must hold values only while it waits.
  ///   - sharesRows: lets values that are queued one after another share a row, a line each, under the first one's
  ///     position. The machine must take its queues only whole, and a stored value must hold no line break.
  ///   - tally: hears of the values in the queues. With `numbersGroups` the cells wait too, and so count as well.
  init(_ storages: [StepStorage], numbersGroups: Bool = false, sharesRows: Bool = false, tally: StepTally? = nil) {
    self.sharesRows = sharesRows
    self.tally = tally
    self.numbersGroups = numbersGroups
    summaries = GroupSummaries(in: storages[0], numbersGroups: numbersGroups)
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
      ports[port].hasBeenRead = false
      ports[port].lastRow = nil
    }
    guard numbersGroups, group != .ungrouped else { return }
    if summary.wait == nil {
      summary.number = deadlines.nextNumber()
      for port in ports.indices { ports[port].positions = 0..<0 }
    }
    if let number = summary.number { key = Bytes(sortable: number) }
  }

  /// Reads what the machine will probably need of these groups, in a few calls to the store instead of a few for each.
  /// - Parameter withFirstValues: also reads the first value of each queue.
  func readAhead(_ expected: [RecordGroup], withFirstValues: Bool) {
    // A numbered group without a wait holds nothing.
    let keys = zip(expected, summaries.readAhead(expected)).compactMap { group, summary in
      numbersGroups && summary.wait == nil ? nil : summary.number.map(Bytes.init(sortable:)) ?? group.bytes
    }
    guard !keys.isEmpty else { return }
    for port in ports {
      if port.usesCells { port.cells.readAhead(keys) }
      guard port.usesQueues else { continue }
      let ends = port.queueEnds.readAhead(keys)
      guard withFirstValues else { continue }
      port.queues.readAhead(
        zip(keys, ends).compactMap { key, row in
          row.map { key + Bytes(sortable: Range(storedPositions: $0.value).lowerBound) }
        })
    }
  }

  var count: Int {
    get { summary.count }
    set { summaries.setCount(newValue, in: &summary, of: group) }
  }

  var waitingSince: Instant? {
    get { summary.wait?.since }
    set {
      guard newValue != waitingSince else { return }
      summaries.setWait(since: newValue, in: &summary, of: group)
    }
  }

  subscript(cell port: Int) -> Held? {
    get {
      ports[port].usesCells = true
      return ports[port].cells[key].flatMap { Held(stored: $0[...]) }
    }
    set {
      if numbersGroups, let tally, tally.isCounting {
        tally.add((newValue == nil ? 0 : 1) - (ports[port].cells[key] == nil ? 0 : 1))
      }
      if newValue != nil { tally?.noteReplaced() }
      ports[port].cells[key] = newValue?.stored
    }
  }

  func length(ofQueue port: Int) -> Int { self[positions: port].count }

  func first(inQueue port: Int) -> Held? {
    if ports[port].readAhead.isEmpty {
      let keys = self[positions: port].prefix(ports[port].hasBeenRead ? Self.readAheadCount : 1).map(key(at:))
      ports[port].hasBeenRead = true
      ports[port].readAhead = ports[port].queues.rows(keys).reversed().map { $0?.value }
    }
    guard case let stored?? = ports[port].readAhead.last else { return nil }
    return Held(stored: stored[...])
  }

  func append(_ value: Held, toQueue port: Int) {
    let positions = self[positions: port]
    let queues = ports[port].queues
    let stored = value.stored
    let fitsInLastRow =
      ports[port].lastRow.map { queues.append([.newline] + stored, toNewRow: $0, maxSize: Self.sharedRowSize) } ?? false
    if !fitsInLastRow {
      let row = key(at: positions.upperBound)
      queues[row] = stored
      if sharesRows { ports[port].lastRow = row }
    }
    self[positions: port] = positions.lowerBound..<positions.upperBound + 1
    tally?.add(1)
  }

  func removeFirst(fromQueue port: Int) {
    let positions = self[positions: port]
    ports[port].queues[key(at: positions.lowerBound)] = nil
    self[positions: port] = positions.dropFirst()
    _ = ports[port].readAhead.popLast()
    tally?.add(-1)
  }

  func popAll(fromQueue port: Int) -> [Held] {
    let positions = self[positions: port]
    let queues = ports[port].queues
    self[positions: port] = 0..<0
    tally?.add(-positions.count)
    ports[port].readAhead = []
    ports[port].lastRow = nil
    // If no other group has a queue, clearing the table is far cheaper than deleting many rows one by one.
    let clearsTable = positions.count >= Self.bulkCount && ports[port].queueEnds.scan(after: nil, limit: 1).isEmpty
    var values: [Held] = []
    var next = positions.lowerBound
    // After a shared row, the next positions probably have no rows of their own, so only one is asked for.
    var expectsSharedRow = sharesRows
    while next < positions.upperBound {
      let asked = positions[next...].prefix(expectsSharedRow ? 1 : Self.bulkCount)
      let keys = asked.map(key(at:))
      for (place, row) in queues.rows(keys).enumerated() where asked.lowerBound + place == next {
        let stored = row.map { sharesRows ? $0.value.lines : [$0.value[...]] } ?? []
        values += stored.compactMap(Held.init(stored:))
        next += max(stored.count, 1)
        expectsSharedRow = stored.count > 1
        if !clearsTable { queues[keys[place]] = nil }
      }
    }
    if clearsTable { queues.clear() }
    return values
  }

  private func key(at position: Int) -> Bytes { key + Bytes(sortable: position) }

  private var summary: GroupSummary {
    get {
      if let cachedSummary { return cachedSummary }
      let summary = summaries[group]
      cachedSummary = summary
      return summary
    }
    set { cachedSummary = newValue }
  }

  private subscript(positions port: Int) -> Range<Int> {
    get {
      ports[port].usesQueues = true
      if let positions = ports[port].positions { return positions }
      let positions = Range(storedPositions: ports[port].queueEnds[key] ?? [])
      ports[port].positions = positions
      return positions
    }
    set {
      ports[port].positions = newValue.isEmpty ? 0..<0 : newValue
      ports[port].queueEnds[key] = newValue.isEmpty ? nil : Bytes(numbers: newValue.lowerBound, newValue.upperBound)
    }
  }
}

extension Range<Int> {
  /// The positions of a queue, from its row in `queueEnds`.
  init(storedPositions: Bytes) {
    var reader = ByteReader(storedPositions)
    let start = reader.number() ?? 0
    self = start..<Swift.max(start, reader.number() ?? 0)
  }
}

extension Bytes {
  /// As `split` would give them, but found with `memmem`, which is many times faster on long lines.
  fileprivate var lines: [ArraySlice<UInt8>] {
    var lines: [ArraySlice<UInt8>] = []
    var start = 0
    while let end = firstIndex(ofRun: [.newline], from: start) {
      lines.append(self[start..<end])
      start = end + 1
    }
    return lines + [self[start...]]
  }
}
