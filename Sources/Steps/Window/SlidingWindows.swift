import Platform

/// The stored values of a `window` step, apart for each group.
///
/// A window is a queue in two parts. Each value of the older part is stored with the totals from itself to the end of
/// that part, and the newer part has one running total. So a value that leaves is never subtracted, and leaves no
/// rounding error. When the older part is used up, the newer one takes its place, which rewrites each value once.
final class SlidingWindows {
  fileprivate struct Window {
    /// The older part has the positions `start..<split`, and the newer part `split..<end`.
    var start = 0
    var split = 0
    var end = 0
    var timeOfLast = Instant.distantPast
    /// Whether `idleChecks` has a wait for it.
    var hasIdleCheck = false
    var totalsOfNewerPart: WindowTotals?
  }

  fileprivate struct Entry {
    let time: Instant
    let value: JSONNumber
    /// Nil in the newer part.
    var totalsFromHere: WindowTotals?
  }

  private static let rowsAtOnce = 1024

  private let maxCount: Int
  private let within: Duration?
  private let context: StepContext
  private let windows: StateTable
  private let entries: StateTable
  /// When to look whether all of a group's values have left, so that its rows can be removed.
  private let idleChecks: StepDeadlines

  init(count: Int?, within: Duration?, in context: StepContext) {
    maxCount = count ?? .max
    self.within = within
    self.context = context
    windows = context.storage.table(.groups)
    entries = context.storage.table(.queues)
    idleChecks = StepDeadlines(in: context.storage)
    idleChecks.fire(after: within, inSingleRun: .firesIfDue, in: context) { [unowned self] wait, group in
      idleChecks.remove(wait)
      removeIfIdle(group)
    }
  }

  /// Adds a value to the group's window, and returns what goes into `data.window`.
  func add(_ value: JSONNumber, to group: RecordGroup) -> JSON {
    let now = context.realArrivalTime
    var window = self[group]
    let oldest = makeRoom(in: &window, of: group)
    entries[key(window.end, of: group)] = Entry(time: now, value: value).stored
    let newer = WindowTotals(of: value).combined(with: window.totalsOfNewerPart)
    window.totalsOfNewerPart = newer
    window.end += 1
    window.timeOfLast = now
    if within != nil, !window.hasIdleCheck {
      _ = idleChecks.add(group, since: now)
      window.hasIdleCheck = true
    }
    windows[group.bytes] = window.stored
    let totals = newer.combined(with: oldest?.totalsFromHere)
    let count = window.end - window.start
    return [
      "count": JSON(count), "sum": JSON(totals.sum), "mean": JSON(totals.sum / Double(count)),
      "min": .number(totals.min), "max": .number(totals.max), "first": .number(oldest?.value ?? value),
      "last": .number(value),
    ]
  }

  /// Removes the values that must leave before another is added. Returns the oldest one that stays.
  private func makeRoom(in window: inout Window, of group: RecordGroup) -> Entry? {
    var oldest: Entry?
    while window.start < window.end {
      let key = key(window.start, of: group)
      if window.end - window.start < maxCount, let entry = entries[key].flatMap(Entry.init(stored:)),
        !hasLeft(entry.time)
      {
        oldest = entry
        break
      }
      entries[key] = nil
      window.start += 1
    }
    if window.start > window.split { oldest?.totalsFromHere = makeAllOlder(in: &window, of: group) }
    if oldest == nil {
      window.split = window.end
      window.totalsOfNewerPart = nil
    }
    return oldest
  }

  /// Makes the whole window its older part, and returns its totals.
  private func makeAllOlder(in window: inout Window, of group: RecordGroup) -> WindowTotals? {
    var totals: WindowTotals?
    for end in stride(from: window.end, to: window.start, by: -Self.rowsAtOnce) {
      let keys = (max(end - Self.rowsAtOnce, window.start)..<end).map { key($0, of: group) }
      for (key, row) in zip(keys, entries.rows(keys)).reversed() {
        guard var entry = row.flatMap({ Entry(stored: $0.value) }) else { continue }
        totals = WindowTotals(of: entry.value).combined(with: totals)
        entry.totalsFromHere = totals
        entries[key] = entry.stored
      }
    }
    window.split = window.end
    window.totalsOfNewerPart = nil
    return totals
  }

  private func removeIfIdle(_ group: RecordGroup) {
    let window = self[group]
    guard hasLeft(window.timeOfLast) else {
      _ = idleChecks.add(group, since: window.timeOfLast)
      return
    }
    for position in window.start..<window.end { entries[key(position, of: group)] = nil }
    windows[group.bytes] = nil
  }

  private func hasLeft(_ time: Instant) -> Bool { within.map { time + $0 <= context.realArrivalTime } ?? false }

  private subscript(group: RecordGroup) -> Window { windows[group.bytes].flatMap(Window.init(stored:)) ?? Window() }

  private func key(_ position: Int, of group: RecordGroup) -> Bytes { group.bytes + Bytes(sortable: position) }
}

extension SlidingWindows.Window {
  fileprivate init?(stored: Bytes) {
    var reader = ByteReader(stored)
    guard let start = reader.number(), let split = reader.number(), let end = reader.number(), start <= end,
      let time = reader.number(), let hasIdleCheck = reader.number()
    else { return nil }
    self.init(
      start: start, split: split, end: end, timeOfLast: Instant(unixMicroseconds: time),
      hasIdleCheck: hasIdleCheck == 1, totalsOfNewerPart: WindowTotals(from: &reader))
  }

  fileprivate var stored: Bytes {
    var bytes = Bytes(numbers: start, split, end, timeOfLast.unixMicroseconds, hasIdleCheck ? 1 : 0)
    totalsOfNewerPart?.write(to: &bytes)
    return bytes
  }
}

extension SlidingWindows.Entry {
  fileprivate init?(stored: Bytes) {
    var reader = ByteReader(stored)
    guard let time = reader.number(), let value = reader.jsonNumber() else { return nil }
    self.init(time: Instant(unixMicroseconds: time), value: value, totalsFromHere: WindowTotals(from: &reader))
  }

  fileprivate var stored: Bytes {
    var bytes = Bytes(numbers: time.unixMicroseconds)
    bytes.append(jsonNumber: value)
    totalsFromHere?.write(to: &bytes)
    return bytes
  }
}
