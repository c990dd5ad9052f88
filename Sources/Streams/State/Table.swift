import Configuration
import Platform
import Store

/// The rows of one owner, seen through the engine's draft.
struct Table {
  let owner: Owner
  unowned let host: any StreamHost

  subscript(key: Bytes) -> Bytes? {
    get { host.bufferedStore.row(owner, key)?.value }
    nonmutating set {
      if let newValue {
        host.bufferedStore.put(owner, key, Row(newValue))
      } else {
        host.bufferedStore.remove(owner, key)
      }
    }
  }

  func put(_ key: Bytes, _ value: Bytes, until expiry: Instant) {
    host.bufferedStore.put(owner, key, Row(value, expires: expiry.unixMilliseconds))
  }

  func rows(_ keys: [Bytes]) -> [Row?] { host.bufferedStore.rows(owner, keys: keys) }

  func scan(after key: Bytes?, limit: Int) -> [(key: Bytes, row: Row)] {
    host.bufferedStore.scan(owner, after: key, limit: limit)
  }

  func forEachRow(_ visit: (_ key: Bytes, Row) -> Void) { host.bufferedStore.forEachRow(of: owner, visit) }

  /// Removes the rows whose keys begin with `prefix` and go on.
  func removeAll(under prefix: Bytes) {
    var last = prefix
    while true {
      let keys = scan(after: last, limit: 256).map(\.key).prefix { $0.starts(with: prefix) }
      for key in keys { self[key] = nil }
      guard keys.count == 256, let end = keys.last else { return }
      last = end
    }
  }
}

/// A number in the store that only rises, so that what it orders keeps its order across restarts.
struct Counter {
  private let table: Table
  private let key: Bytes
  private(set) var last: Int

  init(in table: Table, named name: String) {
    (self.table, key) = (table, Bytes(name.utf8))
    var reader = ByteReader(table[key] ?? [])
    last = reader.number() ?? 0
  }

  mutating func next() -> Int {
    last += 1
    table[key] = Bytes(numbers: last)
    return last
  }
}
