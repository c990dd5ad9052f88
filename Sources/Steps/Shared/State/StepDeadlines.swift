import Platform

/// The waits of one step's groups, in the order in which they began. Only the first few are kept in memory.
final class StepDeadlines {
  struct Wait: Comparable {
    /// When the wait began, on the stream's clock.
    let since: Instant
    /// Orders the waits that began at the same time.
    let number: Int

    static func < (left: Wait, right: Wait) -> Bool { (left.since, left.number) < (right.since, right.number) }

    var key: Bytes { Bytes(sortable: since.unixMicroseconds, number) }
  }

  private static let batchSize = 64

  /// Called when `first` may have changed.
  var onChange: () -> Void = {}

  private let storage: StepStorage
  private let table: StateTable
  private let counterName: String
  private lazy var numbers = StoredCounter(in: storage.table(.counters), named: counterName)
  /// The earliest waits, in order.
  private var cached: [(wait: Wait, group: RecordGroup)] = []
  /// Every stored wait up to this one is in `cached`. Reading on from here avoids scanning over deleted rows.
  private var cachedThrough: Wait?
  private var areAllCached = false

  /// - Parameter part: another table, for a step with two kinds of wait.
  init(in storage: StepStorage, part: StepStorage.Part = .waits) {
    self.storage = storage
    table = storage.table(part)
    counterName = part == .waits ? "turn" : "turn \(part.rawValue)"
  }

  /// Has the stream call `action` for each wait that has lasted this long. The action must remove the wait.
  /// Without a duration, no wait ends.
  func fire(
    after duration: Duration?, inSingleRun rule: StepTimer.SingleRunRule, in context: StepContext,
    _ action: @escaping (Wait, RecordGroup) -> Void
  ) {
    let timer = StepTimer(
      inSingleRun: rule,
      deadline: { [unowned self] in duration.flatMap { duration in first.map { $0.wait.since + duration } } },
      fire: { [unowned self] in if let first { action(first.wait, first.group) } })
    onChange = timer.reschedule
    context.host.add(timer)
  }

  var first: (wait: Wait, group: RecordGroup)? {
    if cached.isEmpty, !areAllCached { readMore() }
    return cached.first
  }

  /// `first` and some of the waits that follow it.
  var earliest: [(wait: Wait, group: RecordGroup)] { first == nil ? [] : cached }

  /// A number that is greater than any that was given before.
  func nextNumber() -> Int { numbers.next() }

  /// - Parameter groupNumber: is stored with the wait, for `forEachNumberedWait`.
  func add(_ group: RecordGroup, since: Instant, groupNumber: Int? = nil) -> Wait {
    let wait = Wait(since: since, number: nextNumber())
    var row = group.bytes
    if let groupNumber { row.append(number: groupNumber) }
    table[wait.key] = row
    guard areAllCached || isCached(wait) else { return wait }
    let index = cached.lastIndex { $0.wait < wait }.map { $0 + 1 } ?? 0
    cached.insert((wait, group), at: index)
    if cached.count > Self.batchSize {
      cached.removeLast()
      cachedThrough = cached.last?.wait
      areAllCached = false
    }
    if index == 0 { onChange() }
    return wait
  }

  func remove(_ wait: Wait) {
    table[wait.key] = nil
    guard areAllCached || isCached(wait), let index = cached.firstIndex(where: { $0.wait == wait }) else { return }
    cached.remove(at: index)
    if index == 0 { onChange() }
  }

  /// Visits the waits that were added with their group's number. It reads all waits.
  func forEachNumberedWait(_ visit: (Wait, RecordGroup, _ groupNumber: Int) -> Void) {
    table.forEachRow { key, row in
      var reader = ByteReader(row.value)
      guard let group = reader.digest(), let number = reader.number(), let wait = Wait(key: key[...]) else {
        return
      }
      visit(wait, group, number)
    }
  }

  private func isCached(_ wait: Wait) -> Bool { cachedThrough.map { wait <= $0 } ?? false }

  private func readMore() {
    let rows = table.scan(after: cachedThrough?.key, limit: Self.batchSize)
    cached = rows.compactMap { key, row in
      var reader = ByteReader(row.value)
      guard let wait = Wait(key: key[...]), let group = reader.digest() else { return nil }
      return (wait, group)
    }
    cachedThrough = cached.last?.wait ?? cachedThrough
    areAllCached = rows.count < Self.batchSize
  }
}

extension StepDeadlines.Wait {
  init?(key: ArraySlice<UInt8>) {
    var reader = ByteReader(Array(key))
    self.init(from: &reader)
  }

  init?(from reader: inout ByteReader) {
    guard let since = reader.sortable(), let number = reader.sortable() else { return nil }
    self.init(since: Instant(unixMicroseconds: since), number: number)
  }
}
