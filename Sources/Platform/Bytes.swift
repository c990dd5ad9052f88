import CLinux

@usableFromInline package typealias Bytes = [UInt8]

extension Bytes {
  /// The bytes read as UTF-8; what is not becomes U+FFFD.
  package var text: String { String(decoding: self, as: UTF8.self) }

  /// Where `wanted` first stands at or after `start`.
  package func firstIndex(ofRun wanted: Bytes, from start: Int = 0) -> Int? {
    withUnsafeBytes { UnsafeRawBufferPointer(rebasing: $0[start...]).firstIndex(ofRun: wanted) }.map { $0 + start }
  }

  /// The bytes with every occurrence of a text replaced.
  package func replacing(_ text: String, by replacement: String) -> Bytes {
    let run = Bytes(text.utf8)
    var result = Bytes()
    var start = 0
    while let found = firstIndex(ofRun: run, from: start) {
      result += self[start..<found]
      result += replacement.utf8
      start = found + run.count
    }
    return start == 0 ? self : result + self[start...]
  }

  /// Appends a number in as few bytes as it needs (zigzag LEB128). `ByteReader` reads it back.
  @usableFromInline package mutating func append(number: Int) {
    var rest = UInt(bitPattern: (number << 1) ^ (number >> 63))
    while rest >= 0x80 {
      append(UInt8(truncatingIfNeeded: rest) | 0x80)
      rest >>= 7
    }
    append(UInt8(rest))
  }

  /// Appends eight bytes, the highest first, so that such keys sort as their numbers do.
  package mutating func append(word: UInt64) {
    Swift.withUnsafeBytes(of: word.bigEndian) { append(contentsOf: $0.assumingMemoryBound(to: UInt8.self)) }
  }

  /// Appends bytes after their count.
  @inlinable package mutating func append(counted bytes: some Collection<UInt8>) {
    append(number: bytes.count)
    append(contentsOf: bytes)
  }
}

extension UnsafeRawBufferPointer {
  /// Where `wanted` first stands, found in linear time.
  package func firstIndex(ofRun wanted: Bytes) -> Int? {
    guard let base = baseAddress else { return nil }
    return linux_find_bytes(base, count, wanted, wanted.count).map { $0 - base }
  }
}

/// Reads what `append(number:)`, `append(word:)` and `append(counted:)` wrote. Nil means that the bytes ran out.
package struct ByteReader {
  private let bytes: Bytes
  private var place = 0

  package init(_ bytes: Bytes) { self.bytes = bytes }

  package var rest: ArraySlice<UInt8> { bytes[place...] }

  package mutating func number() -> Int? {
    var value: UInt = 0
    var shift: UInt = 0
    while place < bytes.count, shift < 64 {
      let byte = bytes[place]
      place += 1
      value |= UInt(byte & 0x7F) << shift
      if byte < 0x80 { return Int(bitPattern: value >> 1) ^ -Int(value & 1) }
      shift += 7
    }
    return nil
  }

  package mutating func word() -> UInt64? {
    guard let start = take(8)?.lowerBound else { return nil }
    return bytes.withUnsafeBytes { UInt64(bigEndian: $0.loadUnaligned(fromByteOffset: start, as: UInt64.self)) }
  }

  package mutating func counted() -> ArraySlice<UInt8>? {
    guard let count = number(), let range = take(count) else { return nil }
    return bytes[range]
  }

  private mutating func take(_ count: Int) -> Range<Int>? {
    guard count >= 0, count <= bytes.count - place else { return nil }
    place += count
    return place - count..<place
  }
}
