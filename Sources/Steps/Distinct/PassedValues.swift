import Expressions
import Hashing
import Platform

/// The values that have passed a `distinct` step, each with its time. The store deletes those that have expired.
///
/// A value goes to `RecentValues` while there is room. Otherwise it gets a row of its own, as all did in the first release.
final class PassedValues: Prefetcher {
  /// One look-up in the store costs about as much as reading this many keys in order.
  private static let keysPerLookUp = 16
  private static let keysPerScan = 1024

  private unowned let host: any StepHost
  private let table: StateTable
  private let expression: Expression
  private let window: Duration
  private let recent: RecentValues
  /// Whether any value may have a row of its own.
  private var hasRows: Bool
  private var lookUps = 0
  /// The stored keys. It is filled bit by bit as look-ups add up, so a quiet step never reads or holds them.
  private var filter: BloomFilter?
  private var lastKeyScanned: Bytes?
  private var isFilterComplete = false
  private var expectedKeys: [Digest] = []
  /// The rows that were read ahead. The value is nil for a key that has no row.
  private var prefetched: [Digest: Bytes?] = [:]

  init(of expression: Expression, within window: Duration, in context: StepContext) {
    host = context.host
    table = context.storage.table(.seen)
    self.expression = expression
    self.window = window
    let isLonger = Self.store(window, in: context.storage.table(.counters))
    recent = RecentValues(
      log: context.storage.table(.queues), window: window, extendsExpiry: isLonger, now: context.host.now)
    hasRows = !table.scan(after: nil, limit: 1).isEmpty
    if isLonger, hasRows { extendExpiry() }
    host.add(self)
  }

  /// Remembers the value, unless it has passed within the window. Returns whether it is new.
  func insert(_ value: JSON, group: RecordGroup) -> Bool {
    let key = group.followed(by: Digest(of: value))
    let now = host.now
    if let time = recent.timePassed(key), now < time + window { return false }
    if hasRows, let time = storedRow(key).flatMap(Self.timePassed), now < time + window { return false }
    if recent.add(key, at: now) { return true }
    hasRows = true
    filter?.insert(key)
    let row = remember(key.bytes, passedAt: now)
    if !prefetched.isEmpty, prefetched[key] != nil { prefetched[key] = row }
    return true
  }

  var readsRows: Bool { hasRows || recent.isFull }

  func expect(_ record: Record, group: RecordGroup) {
    guard readsRows, let value = try? expression.first(record.json, in: Scope(now: host.now)) else { return }
    let key = group.followed(by: Digest(of: value))
    if mayBeStored(key) { expectedKeys.append(key) }
  }

  func prefetch() {
    let keys = exchange(&expectedKeys, with: [])
    let rows = table.rows(keys.map(\.bytes)).map { $0?.value }
    prefetched = Dictionary(zip(keys, rows)) { first, _ in first }
  }

  private func mayBeStored(_ key: Digest) -> Bool { !isFilterComplete || filter?.mayContain(key) != false }

  private func storedRow(_ key: Digest) -> Bytes? {
    if !isFilterComplete { fillFilter() }
    if !prefetched.isEmpty, let row = prefetched[key] { return row }
    return mayBeStored(key) ? table[key.bytes] : nil
  }

  private func fillFilter() {
    lookUps += 1
    guard lookUps >= Self.keysPerScan, lookUps.isMultiple(of: Self.keysPerScan / Self.keysPerLookUp) else { return }
    if filter == nil { filter = BloomFilter() }
    let rows = table.scan(after: lastKeyScanned, limit: Self.keysPerScan)
    for case let key? in rows.map({ Digest(bytes: $0.key) }) { filter?.insert(key) }
    lastKeyScanned = rows.last?.key
    isFilterComplete = rows.count < Self.keysPerScan
  }

  @discardableResult
  private func remember(_ key: Bytes, passedAt time: Instant) -> Bytes {
    let row = Bytes(numbers: time.unixMicroseconds)
    table.put(key, row, until: time + window + .milliseconds(1))
    return row
  }

  private static func timePassed(in row: Bytes) -> Instant? {
    var reader = ByteReader(row)
    return reader.number().map(Instant.init(unixMicroseconds:))
  }

  /// Stores the window, and returns whether an edit has made it longer.
  private static func store(_ window: Duration, in settings: StateTable) -> Bool {
    let key = Bytes("within".utf8)
    var reader = ByteReader(settings[key] ?? [])
    let oldWindow = reader.number()
    if oldWindow != window.inMicroseconds { settings[key] = Bytes(numbers: window.inMicroseconds) }
    return (oldWindow ?? 0) < window.inMicroseconds
  }

  /// Gives each row a later expiry, so that the store keeps it for the whole window.
  private func extendExpiry() {
    table.forEachRow { key, row in
      if let time = Self.timePassed(in: row.value) { remember(key, passedAt: time) }
    }
  }
}
