import Delivery
import Platform
import Records
import Store

// What goes over the socket: one JSON value on each line.

extension JSON {
  var line: Bytes { serialized + [.newline] }
}

extension ClientCursor {
  /// Reads the next entries, and returns them as lines, after any notice.
  mutating func readLines(from store: any Store) throws(StoreError) -> Bytes {
    let (notice, entries) = try read(from: store)
    var bytes = notice?.json.line ?? []
    bytes.reserveCapacity(entries.reduce(bytes.count) { $0 + $1.body.count + 64 })
    var splicer = Splicer()
    for entry in entries {
      splicer.append(entry, to: &bytes)
      bytes.append(.newline)
    }
    return bytes
  }
}
