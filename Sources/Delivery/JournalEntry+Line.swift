import Platform
import Records
import Store

extension JournalEntry {
  /// The whole record as JSON, without a line end.
  package var line: Bytes {
    var bytes = Bytes()
    bytes.reserveCapacity(body.count + 64)
    var splicer = Splicer()
    splicer.append(self, to: &bytes)
    return bytes
  }

  /// The record as expressions read it.
  package func record() throws(FetchError) -> JSON {
    guard let record = Record(stored: line) else { throw FetchError(.decoding, "the stored record cannot be read") }
    return record.json
  }
}

/// Puts `seq` and `stream` before the bodies of entries, spelling a stream's name once for a run of them.
package struct Splicer {
  private static let opening = Bytes(#"{"seq":"#.utf8)
  private var stream: String?
  private var middle = Bytes()

  package init() {}

  package mutating func append(_ entry: JournalEntry, to bytes: inout Bytes) {
    if entry.stream != stream {
      stream = entry.stream
      middle = Bytes(#","stream":\#(JSON.string(entry.stream)),"#.utf8)
    }
    bytes += Self.opening
    bytes += String(entry.seq).utf8
    bytes += middle
    bytes += entry.body
  }
}

extension UInt8 {
  static let newline = UInt8(ascii: "\n")
}
