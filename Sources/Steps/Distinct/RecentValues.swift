import Hashing
import Platform

/// A bounded number of a `distinct` step's values, held in memory and stored as a log with many values in each row.
///
/// Appending to a log costs the store far less than a row under each value's hash, and a look-up needs no store at all.
package final class RecentValues {
  /// The most values that one step holds in memory. They take 13 MB.
  @TaskLocal package static var capacity = 390_000

  /// A value's hash and its time.
  private static let entrySize = 24
  /// It keeps a row within one cell of a page in SQLite.
  private static let entriesPerRow = 64
  private static let leastValuesBetweenPurges = 1024

  private let log: StateTable
  private let window: Duration
  private let capacity = RecentValues.capacity
  private var times: [Digest: Instant] = [:]
  /// No time in `times` is earlier.
  private var earliest = Instant.distantFuture
  private var valuesUntilPurge = 0
  private var rowNumber = 0
  private var openRow = Bytes()
  private var latestInRow = Instant.distantPast

  /// - Parameter extendsExpiry: the window has been made longer, so the store must keep each row for longer.
  init(log: StateTable, window: Duration, extendsExpiry: Bool, now: Instant) {
    self.log = log
    self.window = window
    log.forEachRow { key, row in
      var reader = ByteReader(row.value)
      var latest = Instant.distantPast
      while let value = reader.digest(), let microseconds = reader.word() {
        let time = Instant(unixMicroseconds: Int(truncatingIfNeeded: microseconds))
        latest = max(latest, time)
        if now < time + window { note(value, at: time) }
      }
      if extendsExpiry { log.put(key, row.value, until: expiry(ofRowWith: latest)) }
      var number = ByteReader(key)
      rowNumber = (number.sortable() ?? rowNumber) + 1
    }
  }

  var isFull: Bool { times.count >= capacity }

  func timePassed(_ key: Digest) -> Instant? { times[key] }

  /// Returns false if there is no room for the value.
  func add(_ key: Digest, at now: Instant) -> Bool {
    purgeIfDue(now: now)
    guard !isFull else { return false }
    note(key, at: now)
    if openRow.count == Self.entrySize * Self.entriesPerRow {
      rowNumber += 1
      openRow = []
      latestInRow = .distantPast
    }
    latestInRow = max(latestInRow, now)
    // The store shares the row, so it must be copied. This leaves room in the copy.
    openRow.reserveCapacity(openRow.count + Self.entrySize)
    openRow.append(word: key.high)
    openRow.append(word: key.low)
    openRow.append(word: UInt64(truncatingIfNeeded: now.unixMicroseconds))
    log.put(Bytes(sortable: rowNumber), openRow, until: expiry(ofRowWith: latestInRow))
    return true
  }

  private func note(_ key: Digest, at time: Instant) {
    times[key] = time
    earliest = min(earliest, time)
  }

  private func expiry(ofRowWith latest: Instant) -> Instant { latest + window + .milliseconds(1) }

  /// Drops the expired values from memory. It reads them all, so it waits for half as many new ones as it has left.
  private func purgeIfDue(now: Instant) {
    valuesUntilPurge -= 1
    guard valuesUntilPurge <= 0, earliest + window <= now else { return }
    times = times.filter { now < $0.value + window }
    earliest = times.values.min() ?? .distantFuture
    valuesUntilPurge = max(times.count / 2, Self.leastValuesBetweenPurges)
  }
}
