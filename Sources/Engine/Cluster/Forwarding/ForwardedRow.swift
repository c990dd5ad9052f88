import Hashing
import Platform
import Records
import Store

/// A row of records on their way to the node that runs their streams. Its layout is part of the state's format.
///
/// The key is the queue, a time stamp and the sending node, so a queue's rows sort in the order in which they were sent.
/// The value lists records, each with the name of its source: a feed, `errors` or `health`.
struct ForwardedRow: Sendable {
  static let table = Owner(subject: Digest(of: "forwarded records").low, part: 0)
  /// The queue of records whose source no stream reads at present. Nobody reads it, and its rows expire.
  static let setAsideQueue: UInt64 = 0

  let key: Bytes
  let row: Row

  static func key(queue: UInt64, stamp: Int, sender: UInt64) -> Bytes {
    var key = Bytes()
    for word in [queue, UInt64(truncatingIfNeeded: stamp), sender] { key.append(word: word) }
    return key
  }

  /// A key just before all rows of a queue.
  static func start(of queue: UInt64) -> Bytes {
    var key = Bytes()
    key.append(word: queue)
    return key
  }

  static func append(_ record: some Collection<UInt8>, from source: String, to value: inout Bytes) {
    value.append(counted: source.utf8)
    value.append(counted: record)
  }

  var queue: UInt64 { word(0) }
  var stamp: Int { Int(truncatingIfNeeded: word(1)) }

  /// Each record in its stored form.
  var entries: [(source: String, record: ArraySlice<UInt8>)] {
    var entries: [(source: String, record: ArraySlice<UInt8>)] = []
    var reader = ByteReader(row.value)
    while let source = reader.counted(), let record = reader.counted() {
      entries.append((String(decoding: source, as: UTF8.self), record))
    }
    return entries
  }

  /// The key under which this row's records of one source go to another queue. It keeps the stamp, and so the order.
  func key(movedTo queue: UInt64, source: String) -> Bytes {
    var key = Self.key(queue: queue, stamp: stamp, sender: word(2))
    key.append(word: Digest(of: source).low)
    return key
  }

  private func word(_ index: Int) -> UInt64 {
    var reader = ByteReader(Bytes(key.dropFirst(8 * index)))
    return reader.word() ?? 0
  }
}
