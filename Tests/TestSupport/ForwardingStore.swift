import Platform
import Store

/// A store that hands to a real one every call that it does not implement itself.
package protocol ForwardingStore: Store {
  var inner: any Store { get }
}

extension ForwardingStore {
  package func rows(of owner: Owner, keys: [Bytes]) throws(StoreError) -> [Row?] {
    try inner.rows(of: owner, keys: keys)
  }
  package func scan(_ owner: Owner, after key: Bytes?, limit: Int) throws(StoreError) -> [(key: Bytes, row: Row)] {
    try inner.scan(owner, after: key, limit: limit)
  }
  package func update(_ owner: Owner, key: Bytes, _ change: (Row?) -> Row?) throws(StoreError) {
    try inner.update(owner, key: key, change)
  }
  package func commit(_ batch: Batch) throws(StoreError) { try inner.commit(batch) }
  package var bytesCommitted: Int { inner.bytesCommitted }
  package func head() throws(StoreError) -> Int { try inner.head() }
  package func read(after seq: Int, streams: Set<String>?, maxBytes: Int) throws(StoreError) -> JournalSlice {
    try inner.read(after: seq, streams: streams, maxBytes: maxBytes)
  }
  package func last(_ count: Int, of streams: Set<String>, through seq: Int) throws(StoreError) -> [JournalEntry] {
    try inner.last(count, of: streams, through: seq)
  }
  package func trimmedThrough() throws(StoreError) -> Int { try inner.trimmedThrough() }
  package func trim(before time: Int, maxBytes: Int, floor: Int, now: Int) throws(StoreError) -> Int {
    try inner.trim(before: time, maxBytes: maxBytes, floor: floor, now: now)
  }
  package func observe(_ headMoved: @escaping @Sendable () -> Void) -> any AnyObject & Sendable {
    inner.observe(headMoved)
  }
  package func close() { inner.close() }
}
