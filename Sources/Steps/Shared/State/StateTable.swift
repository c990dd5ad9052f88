import Platform
import Store

/// The rows of one owner in the store. A change is committed with the event that makes it.
package struct StateTable {
  private let owner: Owner
  private let store: BufferedStore

  package init(_ owner: Owner, in store: BufferedStore) {
    self.owner = owner
    self.store = store
  }

  package subscript(key: Bytes) -> Bytes? {
    get { store.row(owner, key)?.value }
    nonmutating set {
      if let newValue { store.put(owner, key, Row(newValue)) } else { store.remove(owner, key) }
    }
  }

  /// Writes a row that the store may delete after `expiry`, a wall time.
  package func put(_ key: Bytes, _ value: Bytes, until expiry: Instant) {
    store.put(owner, key, Row(value, expires: expiry.unixMilliseconds))
  }

  /// Appends to a row of the commit that is being made. Returns false if the key has none there, or it has no room.
  func append(_ bytes: Bytes, toNewRow key: Bytes, maxSize: Int) -> Bool {
    store.append(bytes, toNewRow: key, of: owner, maxSize: maxSize)
  }

  func rows(_ keys: [Bytes]) -> [Row?] { store.rows(owner, keys: keys) }

  /// Reads rows in one call to the store, so that reading them one by one soon afterwards needs none.
  @discardableResult
  func readAhead(_ keys: [Bytes]) -> [Row?] { store.readAhead(owner, keys: keys) }

  package func scan(after key: Bytes?, limit: Int) -> [(key: Bytes, row: Row)] {
    store.scan(owner, after: key, limit: limit)
  }

  package func forEachRow(_ visit: (_ key: Bytes, Row) -> Void) { store.forEachRow(of: owner, visit) }

  /// The number of rows. It reads them all.
  var count: Int {
    var count = 0
    store.forEachRow(of: owner, rowsAtOnce: 1024) { _, _ in count += 1 }
    return count
  }

  func clear() { store.clear(owner) }

  /// Removes the rows whose keys begin with `prefix` and are longer than it.
  func removeAll(under prefix: Bytes) {
    let batchSize = 256
    var last = prefix
    while true {
      let keys = scan(after: last, limit: batchSize).map(\.key).prefix { $0.starts(with: prefix) }
      for key in keys { self[key] = nil }
      guard keys.count == batchSize, let end = keys.last else { return }
      last = end
    }
  }
}

/// A stored number that only rises. What is numbered with it keeps its order across restarts.
struct StoredCounter {
  private let table: StateTable
  private let key: Bytes
  private(set) var last: Int

  init(in table: StateTable, named name: String) {
    self.table = table
    key = Bytes(name.utf8)
    var reader = ByteReader(table[key] ?? [])
    last = reader.number() ?? 0
  }

  mutating func next() -> Int {
    last += 1
    table[key] = Bytes(numbers: last)
    return last
  }
}
