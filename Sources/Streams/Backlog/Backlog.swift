import Hashing
import Platform
import Store

/// The stored queue of a lane's records that slow steps have not yet had time for.
///
/// A new record goes to the end. If the first record is interrupted on its way, what is left of it takes its place at
/// the front. So records meet the steps in the same order as they would without a backlog.
final class Backlog {
  struct Entry {
    let key: Bytes
    var record: PostponedRecord
    /// Set if the record's stream or step was found missing. The store deletes the row after this time.
    var expiry: Instant?
  }

  private static let subject = Digest(of: "backlogs of streams").low
  private static let batchSize = 128
  /// Feeds are held back once a backlog has taken this many bytes, or has lasted this long, without becoming empty.
  private static let maxBytes = 8 << 20
  private static let maxAge = Duration.seconds(30)

  /// The lane's name when the backlog was made. With `each`, it says which node owns the backlog.
  let name: String
  let each: JSON?
  /// What to do once the backlog is empty.
  var waitingActions: [() -> Void] = []

  private let key: Bytes
  private let list: StateTable
  private let table: StateTable
  private let createdAt: Duration
  private(set) var bytesAdded = 0
  /// The next entries, which have been read from the store.
  private var upcoming = Deque<Entry>()
  private var lastKeyRead: Bytes?
  private var hasSkippedEntries = false
  private var streamsLogged: Set<String> = []

  init(name: String, each: JSON?, in store: BufferedStore, uptime: Duration) {
    let id = Digest(of: name).followed(by: Digest(of: each ?? .null))
    self.name = name
    self.each = each
    key = id.bytes
    list = Self.list(in: store)
    table = StateTable(Owner(subject: Self.subject, part: id.low), in: store)
    createdAt = uptime
  }

  /// The name and `each` of every stored backlog.
  static func stored(in store: BufferedStore) -> [(name: String, each: JSON?)] {
    var found: [(name: String, each: JSON?)] = []
    list(in: store).forEachRow { _, row in
      var reader = ByteReader(row.value)
      guard reader.number() != nil, let name = reader.counted() else { return }
      found.append((Array(name).text, JSON(stored: reader.rest)))
    }
    return found
  }

  /// Visits the records of all stored backlogs, except those that are only kept for a missing stream or step.
  static func forEachWaitingRecord(in store: BufferedStore, _ visit: (PostponedRecord) -> Void) {
    for (name, each) in stored(in: store) {
      Backlog(name: name, each: each, in: store, uptime: .zero).table.forEachRow { _, row in
        guard row.expires == nil, let record = PostponedRecord(stored: row.value) else { return }
        if case .missedEntrance = record.checkpoint { return }
        visit(record)
      }
    }
  }

  /// One row for each backlog: the number of its last entry, its name, and its `each`.
  private static func list(in store: BufferedStore) -> StateTable {
    StateTable(Owner(subject: subject, part: 0), in: store)
  }

  private var lastNumber: Int? {
    var reader = ByteReader(list[key] ?? [])
    return reader.number()
  }

  func isLong(at uptime: Duration) -> Bool { bytesAdded > Self.maxBytes || uptime - createdAt > Self.maxAge }

  /// Starts after the entries that are stored already. In a backlog that was not being worked on, all were skipped.
  func startAtEnd() {
    guard let lastNumber else { return }
    hasSkippedEntries = true
    lastKeyRead = Bytes(sortable: lastNumber)
  }

  func append(_ records: [PostponedRecord]) {
    var lastNumber = lastNumber ?? 0
    for record in records {
      lastNumber += 1
      let stored = record.stored
      bytesAdded += stored.count
      table[Bytes(sortable: lastNumber)] = stored
    }
    var row = Bytes(numbers: lastNumber)
    row.append(counted: name.utf8)
    list[key] = row + (each?.stored ?? [])
  }

  /// Takes the next entry. It stays in the store until it is finished.
  /// - Parameter willTake: hears of each batch of records that is read from the store.
  func next(willTake: ([PostponedRecord]) -> Void) -> Entry? {
    while upcoming.isEmpty {
      let rows = table.scan(after: lastKeyRead, limit: Self.batchSize)
      guard let last = rows.last else { return nil }
      lastKeyRead = last.key
      let entries = rows.compactMap { key, row -> Entry? in
        guard let record = PostponedRecord(stored: row.value) else {
          table[key] = nil
          return nil
        }
        return Entry(key: key, record: record, expiry: row.expires.map(Instant.init(unixMilliseconds:)))
      }
      for entry in entries { upcoming.append(entry) }
      willTake(entries.map(\.record))
    }
    return upcoming.popFirst()
  }

  /// Removes the entry that was taken last, and puts the records that are left of it in its place.
  func finish(_ entry: Entry, leaving remainder: [PostponedRecord]) {
    table[entry.key] = nil
    for (index, record) in remainder.enumerated().reversed() {
      // A key that extends the entry's key sorts before that of the next entry.
      let key = entry.key + Bytes(sortable: index)
      table[key] = record.stored
      upcoming.prepend(Entry(key: key, record: record))
    }
  }

  /// Passes over an entry whose stream or step has left the configuration. It is tried again after each reload and
  /// restart, until the grace period is over.
  /// - Returns: whether it is the first entry of its stream to be set aside.
  func skip(_ entry: Entry, now: Instant) -> Bool {
    if let expiry = entry.expiry, expiry <= now {
      table[entry.key] = nil
      return false
    }
    hasSkippedEntries = true
    guard entry.expiry == nil else { return false }
    table.put(entry.key, entry.record.stored, until: now + StepStateIndex.gracePeriod)
    return isFirstNotice(about: entry)
  }

  /// Passes over an entry that is kept for a missing stream. It is tried again after each reload and restart.
  func keepForLater() { hasSkippedEntries = true }

  /// True only once for each stream, so that the log gets one line for many records.
  func isFirstNotice(about entry: Entry) -> Bool { streamsLogged.insert(entry.record.stream).inserted }

  /// Called when no entry is left to take.
  func close() {
    if !hasSkippedEntries { list[key] = nil }
  }
}
