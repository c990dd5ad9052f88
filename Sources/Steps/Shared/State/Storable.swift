import Hashing
import Platform

/// A value that a step can keep in the store. These encodings are part of the state's format.
package protocol Storable {
  init?(stored: ArraySlice<UInt8>)
  var stored: Bytes { get }
}

extension Record: Storable {}

extension JSON: Storable {
  package init?(stored: ArraySlice<UInt8>) {
    guard let value = try? JSON(parsing: stored, maxDepth: JSON.ownDepth) else { return nil }
    self = value
  }

  package var stored: Bytes { serialized }
}

extension Digest: Storable {
  package init?(stored: ArraySlice<UInt8>) { self.init(bytes: Array(stored)) }

  package var stored: Bytes { bytes }
}

extension Arrival: Storable where Value: Storable {
  package init?(stored: ArraySlice<UInt8>) {
    var reader = ByteReader(Array(stored))
    guard let time = reader.number(), let value = Value(stored: reader.rest) else { return nil }
    self.init(value, at: Instant(unixMicroseconds: time))
  }

  package var stored: Bytes { Bytes(numbers: time.unixMicroseconds) + value.stored }
}

extension GroupedRecord: Storable {
  package init?(stored: ArraySlice<UInt8>) {
    guard let group = RecordGroup(stored: stored.prefix(16)), let record = Record(stored: stored.dropFirst(16)) else {
      return nil
    }
    self.init(record: record, group: group)
  }

  package var stored: Bytes { group.bytes + record.stored }
}

extension Bytes {
  package init(numbers: Int...) {
    self.init()
    for number in numbers { append(number: number) }
  }

  /// Eight bytes that sort as the number does.
  package init(sortable number: Int) { self = Swift.withUnsafeBytes(of: number.sortableWord) { Bytes($0) } }

  /// Sixteen bytes that sort by the first number, and then by the second.
  init(sortable first: Int, _ second: Int) {
    self = Swift.withUnsafeBytes(of: (first.sortableWord, second.sortableWord)) { Bytes($0) }
  }
}

extension Int {
  fileprivate var sortableWord: UInt64 { (UInt64(truncatingIfNeeded: self) ^ (1 << 63)).bigEndian }
}

extension ByteReader {
  package mutating func sortable() -> Int? { word().map { Int(truncatingIfNeeded: $0 ^ (1 << 63)) } }
}
