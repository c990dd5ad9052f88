import CXXHash
import Platform

/// The changes to one owner's rows, by key. A nil row removes its key.
///
/// It is a dictionary that hashes a key's bytes in one call. An array as a key feeds the hasher byte by byte, which
/// would cost more than SQLite's own work on the row.
package struct RowChanges: Sendable, Sequence, ExpressibleByDictionaryLiteral {
  private struct Hashed: QuicklyHashable {
    let bytes: Bytes

    func hash(seed: UInt64) -> UInt64 { bytes.withUnsafeBytes { xxh3_64($0.baseAddress, $0.count, seed) } }

    static func == (left: Hashed, right: Hashed) -> Bool { left.bytes.hasSameBytes(as: right.bytes) }
  }

  private var rows: [Hashed: Row?] = [:]

  package init(_ changes: some Sequence<(key: Bytes, value: Row?)>) {
    rows.reserveCapacity(changes.underestimatedCount)
    for (key, row) in changes { updateValue(row, forKey: key) }
  }

  package init(dictionaryLiteral changes: (Bytes, Row?)...) { self.init(changes.lazy.map { (key: $0, value: $1) }) }

  package var count: Int { rows.count }
  package var isEmpty: Bool { rows.isEmpty }
  package var underestimatedCount: Int { count }

  /// Roughly the bytes that the changes take in a store.
  package var size: Int { rows.reduce(0) { $0 + 32 + $1.key.bytes.count + ($1.value?.value.count ?? 0) } }

  /// Nil where the key is not changed.
  package subscript(key: Bytes) -> Row?? {
    get { rows[Hashed(bytes: key)] }
    set { rows[Hashed(bytes: key)] = newValue }
  }

  /// Returns the change that it replaces.
  @discardableResult
  package mutating func updateValue(_ row: Row?, forKey key: Bytes) -> Row?? {
    rows.updateValue(row, forKey: Hashed(bytes: key))
  }

  /// Appends to a row's value without copying it.
  mutating func append(_ bytes: Bytes, toRow key: Bytes) { rows[Hashed(bytes: key)]??.value += bytes }

  /// In no order.
  var all: [(key: Bytes, value: Row?)] { rows.map { (key: $0.key.bytes, value: $0.value) } }

  package func makeIterator() -> IndexingIterator<[(key: Bytes, value: Row?)]> { all.makeIterator() }
}
