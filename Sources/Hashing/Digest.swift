import CXXHash
import JSONValue
import Platform

/// A 128-bit XXH3 hash. The state is keyed by these, so their values are part of its format.
package struct Digest: Hashable, Sendable {
  package let high: UInt64
  package let low: UInt64

  package init(high: UInt64, low: UInt64) {
    self.high = high
    self.low = low
  }

  package init(of bytes: [UInt8]) { self = bytes.withUnsafeBytes { Digest($0, seed: .bytes) } }

  package init(of text: String) { self.init(text, seed: .string) }

  /// Equal values have one digest: the order of a mapping's members does not count, nor a number's spelling.
  package init(of value: JSON) {
    switch value {
    case .null: self.init(high: 0, low: 0)
    case .bool(let value): self.init(high: 0, low: value ? 2 : 1)
    case .string(let text): self.init(of: text)
    case .number(let number):
      if let digits = number.longDigits {
        self.init(digits, seed: .digits)
      } else if let whole = number.int {
        self.init(high: 1, low: UInt64(truncatingIfNeeded: whole))
      } else {
        self.init(high: 2, low: number.double.bitPattern)
      }
    case .array(let elements): self = elements.reduce(.emptyList) { $0.followed(by: Digest(of: $1)) }
    case .object(let members):
      self =
        members.withPacked(Digest.init)
        ?? members.reduce(.emptyMapping) { $0.adding(key: Digest(of: $1.key), value: Digest(of: $1.value)) }
    }
  }

  /// The same digest as that of the value, which is not built for it.
  private init(_ value: PackedJSON.Cursor) {
    var child = value.first
    switch value.kind {
    case .plainText: self.init(value.plainText, seed: .string)
    case .array:
      self = .emptyList
      for _ in 0..<value.count {
        self = followed(by: Digest(child))
        child = child.next
      }
    case .object:
      self = .emptyMapping
      for _ in 0..<value.count {
        self = adding(key: Digest(child.plainText, seed: .string), value: Digest(child.next))
        child = child.next.next
      }
    case .null, .false, .true, .number, .escapedText: self.init(of: value.scalar)
    }
  }

  /// Following it by each element's digest gives the digest of a list.
  package static var emptyList: Digest { Digest(high: 3, low: 0) }
  private static var emptyMapping: Digest { Digest(high: 4, low: 0) }

  /// A mapping's digest is a sum, so that the order of its members does not count.
  private func adding(key: Digest, value: Digest) -> Digest {
    let member = key.followed(by: value)
    return Digest(high: high &+ member.high, low: low &+ member.low)
  }

  /// The digest of this and then another, in that order.
  package func followed(by next: Digest) -> Digest {
    let words = (high.littleEndian, low.littleEndian, next.high.littleEndian, next.low.littleEndian)
    let hash = withUnsafeBytes(of: words) { xxh3_128_of_32_bytes($0.baseAddress, Seed.pair.rawValue) }
    return Digest(high: hash.high64, low: hash.low64)
  }

  package var bytes: [UInt8] { withUnsafeBytes(of: (high.bigEndian, low.bigEndian)) { Array($0) } }

  /// Reads back `bytes`.
  package init?(bytes: [UInt8]) {
    guard bytes.count == 16 else { return nil }
    let words = bytes.withUnsafeBytes { $0.loadUnaligned(as: (UInt64, UInt64).self) }
    self.init(high: UInt64(bigEndian: words.0), low: UInt64(bigEndian: words.1))
  }

  package var hex: String { bytes.hex }

  private enum Seed: UInt64 { case bytes, string, digits, pair }

  private init(_ text: String, seed: Seed) {
    var text = text
    self = text.withUTF8 { Digest(UnsafeRawBufferPointer($0), seed: seed) }
  }

  private init(_ bytes: UnsafeRawBufferPointer, seed: Seed) {
    let hash = xxh3_128(bytes.baseAddress, bytes.count, seed.rawValue)
    self.init(high: hash.high64, low: hash.low64)
  }
}

extension Digest: QuicklyHashable {
  /// Its bits are well mixed already, so half of them make as good a key of a table.
  package func hash(seed: UInt64) -> UInt64 { Self.mix(low, seed: seed) }
}

extension [UInt8] {
  /// Two lower-case hexadecimal digits a byte.
  package var hex: String {
    let digits = Array("0123456789abcdef".utf8)
    return String(decoding: flatMap { [digits[Int($0 >> 4)], digits[Int($0 & 15)]] }, as: UTF8.self)
  }
}

extension ByteReader {
  /// Reads back a digest's `bytes`.
  package mutating func digest() -> Digest? {
    guard let high = word(), let low = word() else { return nil }
    return Digest(high: high, low: low)
  }
}
