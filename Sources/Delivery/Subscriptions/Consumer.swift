import Platform
import Store

/// A socket client whose place in the journal is stored under a name.
package struct Consumer: Sendable {
  private let owner: Owner
  private let key: Bytes

  package init(name: String, sink: String) {
    owner = SinkRows.consumers.owner(sink)
    key = Bytes(name.utf8)
  }

  func lastAck(in store: any Store) throws(StoreError) -> Int? {
    guard let row = try store.rows(of: owner, keys: [key]).first ?? nil else { return nil }
    var reader = ByteReader(row.value)
    return reader.number()
  }

  package func ack(_ seq: Int, in store: any Store) throws(StoreError) {
    var value = Bytes()
    value.append(number: seq)
    try store.update(owner, key: key) { _ in Row(value) }
  }
}
