import Glibc
import Platform

extension Bytes {
  /// The order of keys in a store: byte by byte, a prefix first.
  package func precedes(_ other: Bytes) -> Bool {
    let order = memcmp(self, other, Swift.min(count, other.count))
    return order == 0 ? count < other.count : order < 0
  }

  /// The places of the keys in a store's order. Taking them in this order visits each page of the database once.
  static func order(of keys: [Bytes]) -> [Int] {
    // Nearly all keys differ in their first 16 bytes, which compare as two numbers without a call or a cache miss.
    var starts = keys.indices.map { place in
      var words: (UInt64, UInt64) = (0, 0)
      Swift.withUnsafeMutableBytes(of: &words) { words in
        keys[place].withUnsafeBytes { words.copyMemory(from: UnsafeRawBufferPointer(rebasing: $0.prefix(16))) }
      }
      return (high: words.0.bigEndian, low: words.1.bigEndian, place: place)
    }
    starts.sort { left, right in
      if left.high != right.high { return left.high < right.high }
      if left.low != right.low { return left.low < right.low }
      return keys[left.place].precedes(keys[right.place])
    }
    return starts.map(\.place)
  }

  func hasSameBytes(as other: Bytes) -> Bool { count == other.count && memcmp(self, other, count) == 0 }

  /// The first key that follows `key`; the first of all, for nil.
  package static func least(after key: Bytes?) -> Bytes { key.map { $0 + [0] } ?? [] }
}
