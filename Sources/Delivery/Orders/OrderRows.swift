import Platform
import Store

/// An order of `resend --after` or `--since`, to move a cursor back.
struct Rewind: Equatable {
  let id: Int
  let after: Int
  /// Where the cursor stood, and how many of the sink's records lie between `after` and there.
  let through: Int
  let records: Int

  /// An estimate, which is exact if the sink's records are spread evenly over the journal.
  func recordsLeft(after seq: Int) -> Int {
    guard seq < through, after < through else { return 0 }
    return min(Int((Double(records) * Double(through - seq) / Double(through - after)).rounded(.up)), records)
  }
}

/// An order of `resend --failed`.
struct FailedResend: Equatable {
  let id: Int
  /// The undeliverable records up to this `seq` have had their try.
  var after = 0
}

/// The rows of `SinkRows.orders` for one cursor. Commands write them, and the cursor's worker carries them out.
///
/// A key is a `Kind`, the sink's stored name and the cursor's key. A value is a list of numbers.
struct OrderRows {
  /// The raw values are part of the state's format.
  enum Kind: UInt8, CaseIterable {
    /// It holds for all of a sink's cursors, so its key has that of none.
    case pause = 0
    case rewind = 1
    /// The id of the last rewind that was carried out.
    case lastRewind = 2
    case failed = 3
  }

  struct Content {
    var isPaused = false
    /// The latest, which stays when it has been carried out.
    var rewind: Rewind?
    var lastRewindID = 0
    var failed: FailedResend?

    var pendingRewind: Rewind? { rewind?.id == lastRewindID ? nil : rewind }
  }

  let sink: String
  let cursorKey: Bytes
  let store: any Store

  func read() throws(StoreError) -> Content {
    let rows = try store.rows(of: SinkRows.orders, keys: Kind.allCases.map(key))
    return Content { rows[Int($0.rawValue)] }
  }

  func lastRewindID() throws(StoreError) -> Int { try read().lastRewindID }

  func key(_ kind: Kind) -> Bytes {
    var key = [kind.rawValue]
    key.append(counted: sink.utf8)
    return kind == .pause ? key : key + cursorKey
  }

  func setPaused(_ isPaused: Bool) throws(StoreError) {
    try store.update(SinkRows.orders, key: key(.pause)) { _ in isPaused ? Row([]) : nil }
  }

  func add(_ rewind: Rewind) throws(StoreError) {
    let row = Row(numbers: [rewind.id, rewind.after, rewind.through, rewind.records])
    try store.update(SinkRows.orders, key: key(.rewind)) { _ in row }
  }

  func markCarriedOut(_ rewind: Rewind, in batch: inout Batch) {
    batch.rows[SinkRows.orders, default: [:]].updateValue(Row(numbers: [rewind.id]), forKey: key(.lastRewind))
  }

  func add(_ failed: FailedResend) throws(StoreError) {
    try store.update(SinkRows.orders, key: key(.failed)) { _ in Row(numbers: [failed.id, failed.after]) }
  }

  /// Stores how far an order has come, unless a newer one has replaced it.
  func update(_ failed: FailedResend, isFinished: Bool) throws(StoreError) {
    try store.update(SinkRows.orders, key: key(.failed)) { row in
      guard row?.numbers.first == failed.id else { return row }
      return isFinished ? nil : Row(numbers: [failed.id, failed.after])
    }
  }

  func removeAll(in batch: inout Batch) {
    for kind in Kind.allCases { batch.rows[SinkRows.orders, default: [:]].updateValue(nil, forKey: key(kind)) }
  }
}

extension OrderRows.Content {
  init(row: (OrderRows.Kind) -> Row?) {
    self.init()
    isPaused = row(.pause) != nil
    lastRewindID = row(.lastRewind)?.numbers.first ?? 0
    if let numbers = row(.rewind)?.numbers, numbers.count >= 4 {
      rewind = Rewind(id: numbers[0], after: numbers[1], through: numbers[2], records: numbers[3])
    }
    if let numbers = row(.failed)?.numbers, numbers.count >= 2 {
      failed = FailedResend(id: numbers[0], after: numbers[1])
    }
  }
}

extension Row {
  init(numbers: [Int]) { self.init(numbers.reduce(into: Bytes()) { $0.append(number: $1) }) }

  var numbers: [Int] {
    var reader = ByteReader(value)
    var numbers: [Int] = []
    while let number = reader.number() { numbers.append(number) }
    return numbers
  }
}
