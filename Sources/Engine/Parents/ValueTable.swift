import Configuration
import Hashing
import Platform
import Store

/// One value of `forEach.from`, without its record.
struct StoredValue {
  let key: String
  /// Changes whenever the parent record is `added` or `changed`. A poll is owed until one has ended with this version.
  var version: UInt64
  /// A hash of the parent record's content.
  var content: UInt64
  /// The feed or stream that emitted the record.
  var parent: String
  /// The feed where the record began, and the key of the value that it came from there, if that feed has values.
  let origin: String
  let originKey: String?

  var digest: Digest { Digest(of: key) }
  var each: FeedDefinition.Each { FeedDefinition.Each(.string(key)) }

  /// - Parameter stored: the record's `stored`. It holds the time of its poll, and so differs each time that it comes.
  init(of record: Record, stored: Bytes, from parent: String) {
    key = record.valueKey
    version = max(Digest(of: stored).low, 1)
    content = record.contentDigest.low
    self.parent = parent
    origin = record[.feed].string ?? ""
    originKey = record.eachKey
  }

  init(_ bytes: Bytes) {
    var reader = ByteReader(bytes)
    key = reader.text() ?? ""
    version = reader.word() ?? 1
    content = reader.word() ?? 0
    parent = reader.text() ?? ""
    origin = reader.text() ?? ""
    originKey = reader.text()
  }

  var bytes: Bytes {
    var bytes = Bytes()
    bytes.append(text: key)
    bytes.append(word: version)
    bytes.append(word: content)
    for text in [parent, origin, originKey] { bytes.append(text: text) }
    return bytes
  }
}

extension Record {
  /// The key of the `forEach` value that this record came from.
  var eachKey: String? { self[extra: .each].map { FeedDefinition.Each($0).key } }

  /// The key of the value that this record is for a feed with `forEach.from`.
  var valueKey: String { eachKey.map { "\($0)/\(id)" } ?? id }
}

/// The stored values of one feed with `forEach.from`.
///
/// The records have rows of their own, which are read only for a poll. So an idle value costs little, however large its
/// record is. The rows have another subject than the feed's memory, so that `reset` keeps the values.
struct ValueTable {
  /// A row's key begins with the value's key, so that those below one value of the parent stand together.
  private static let longestKeyPrefix = 512

  private let subject: UInt64
  /// A `StoredValue` for each value.
  private var index: Owner { Owner(subject: subject, part: 0) }
  /// By the digest of the value's key: its version, and then its record.
  private var records: Owner { Owner(subject: subject, part: 1) }

  init(feed: String) { subject = Digest(of: "values of feed:" + feed).low }

  // MARK: Reading

  func value(_ key: String, in store: BufferedStore) -> StoredValue? { values([key], in: store)[0] }

  func values(_ keys: [String], in store: BufferedStore) -> [StoredValue?] {
    store.rows(index, keys: keys.map(Self.rowKey)).map { row in row.map { StoredValue($0.value) } }
  }

  func parent(of digest: Digest, in store: BufferedStore) -> (version: UInt64, record: Record)? {
    var reader = ByteReader(store.row(records, digest.bytes)?.value ?? [])
    guard let version = reader.word(), let record = Record(stored: reader.rest) else { return nil }
    return (version, record)
  }

  func isEmpty(in store: BufferedStore) -> Bool { store.scan(index, after: nil, limit: 1).isEmpty }

  func forEach(in store: BufferedStore, _ visit: (StoredValue) -> Void) {
    store.forEachRow(of: index, rowsAtOnce: 1024) { _, row in visit(StoredValue(row.value)) }
  }

  /// The values whose records came from the value with this key, or from a feed without values.
  func values(below originKey: String?, in store: BufferedStore) -> [StoredValue] {
    let pageSize = 32
    let prefix = originKey.map { Bytes(($0 + "/").utf8.prefix(Self.longestKeyPrefix)) } ?? []
    var found: [StoredValue] = []
    var last: Bytes? = prefix
    while let after = last {
      let rows = store.scan(index, after: after, limit: pageSize).prefix { $0.key.starts(with: prefix) }
      found += rows.map { StoredValue($0.row.value) }.filter { $0.originKey == originKey }
      last = rows.count == pageSize ? rows.last?.key : nil
    }
    return found
  }

  // MARK: Writing

  /// - Parameter record: the record's `stored`, or nil to keep the one that is there.
  func put(_ value: StoredValue, record: Bytes?, in store: BufferedStore) {
    store.put(index, Self.rowKey(value.key), Row(value.bytes))
    guard let record else { return }
    var bytes = Bytes()
    bytes.append(word: value.version)
    store.put(records, value.digest.bytes, Row(bytes + record))
  }

  func remove(_ key: String, in store: BufferedStore) {
    store.remove(index, Self.rowKey(key))
    store.remove(records, Digest(of: key).bytes)
  }

  /// Moves a value to another table, unless that has a value with its key already.
  func move(_ value: StoredValue, to other: ValueTable, in store: BufferedStore) {
    if other.value(value.key, in: store) == nil {
      other.put(value, record: parent(of: value.digest, in: store)?.record.stored, in: store)
    }
    remove(value.key, in: store)
  }

  func clear(in store: BufferedStore) { store.clear(subject: subject) }

  private static func rowKey(_ key: String) -> Bytes {
    Bytes(key.utf8.prefix(longestKeyPrefix)) + Digest(of: key).bytes
  }
}
