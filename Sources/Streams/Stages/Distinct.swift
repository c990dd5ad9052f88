import Configuration
import Hashing
import Platform

/// The values that have passed a `distinct` step, each with its time. The store sweeps those that no longer count.
final class Distinct {
  /// A search costs about as much as reading this many keys in order.
  private static let keysASearch = 16
  private static let step = 1024

  private let passed: Table
  private let window: Duration
  private var searches = 0
  /// The stored keys, read a step at a time as searches pay for it, so that a quiet step never reads or holds them.
  private var filter: KeyFilter?
  private var lastKeyRead: Bytes?
  private var isFilterWhole = false

  init(at place: StepStorage, within window: Duration) {
    passed = place.table(.seen)
    self.window = window
    let (settings, key) = (place.table(.counters), Bytes("within".utf8))
    var reader = ByteReader(settings[key] ?? [])
    let before = reader.number()
    guard before != window.inMicroseconds else { return }
    if (before ?? 0) < window.inMicroseconds { postponeSweeps() }
    settings[key] = Bytes(numbers: window.inMicroseconds)
  }

  /// Whether a record with this value passes now; if so, the value is remembered.
  func admits(_ value: JSON, group: Group) -> Bool {
    guard !value.isNull else { return true }
    let (digest, now) = (group.followed(by: Digest(of: value)), passed.host.now)
    let key = digest.bytes
    if !isFilterWhole { fillFilter() }
    if !isFilterWhole || filter?.mayContain(digest) != false, var reader = passed[key].map(ByteReader.init),
      let time = reader.number(), now < Instant(unixMicroseconds: time) + window
    {
      return false
    }
    filter?.insert(digest)
    remember(key, passedAt: now)
    return true
  }

  private func fillFilter() {
    searches += 1
    guard searches >= Self.step, searches.isMultiple(of: Self.step / Self.keysASearch) else { return }
    if filter == nil { filter = KeyFilter() }
    let rows = passed.scan(after: lastKeyRead, limit: Self.step)
    for case let digest? in rows.map({ Digest(bytes: $0.key) }) { filter?.insert(digest) }
    (lastKeyRead, isFilterWhole) = (rows.last?.key, rows.count < Self.step)
  }

  private func remember(_ key: Bytes, passedAt time: Instant) {
    passed.put(key, Bytes(numbers: time.unixMicroseconds), until: time + window + .milliseconds(1))
  }

  /// After `within` was made longer, the store must not sweep values by the old one.
  private func postponeSweeps() {
    passed.forEachRow { key, row in
      var reader = ByteReader(row.value)
      if let time = reader.number() { remember(key, passedAt: Instant(unixMicroseconds: time)) }
    }
  }
}
