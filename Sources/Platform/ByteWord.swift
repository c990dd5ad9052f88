/// Eight bytes of text, which are tested at once. Most text has long runs in which nothing is to be done.
///
/// Each test returns a mask with the top bit set in every byte that passes.
@usableFromInline package struct ByteWord {
  @usableFromInline let bits: UInt64

  @inlinable init(_ bytes: UnsafeRawBufferPointer, at offset: Int) {
    bits = UInt64(littleEndian: bytes.loadUnaligned(fromByteOffset: offset, as: UInt64.self))
  }

  @inlinable package func equal(to byte: UInt8) -> UInt64 { Self.below(1, in: bits ^ Self.repeating(byte)) }

  /// The bytes below the space.
  @inlinable package var controlCharacters: UInt64 { Self.below(0x20, in: bits) }

  @inlinable static func below(_ limit: UInt8, in bits: UInt64) -> UInt64 {
    ~(((bits & repeating(0x7F)) &+ repeating(0x80 &- limit)) | bits) & repeating(0x80)
  }

  @inlinable static func repeating(_ byte: UInt8) -> UInt64 { 0x0101_0101_0101_0101 &* UInt64(byte) }
}

extension TextCursor {
  /// Moves towards the first byte that `stops` marks. It may stay up to eight bytes short of the end of the text, so
  /// the caller goes on a byte at a time.
  /// - Parameter stops: gets eight bytes, and the eight that start one byte later.
  @inlinable @inline(__always) package mutating func skipAhead(until stops: (ByteWord, ByteWord) -> UInt64) {
    let raw = UnsafeRawBufferPointer(bytes)
    while place &+ 9 <= raw.count {
      let mask = stops(ByteWord(raw, at: place), ByteWord(raw, at: place &+ 1))
      guard mask == 0 else {
        place &+= mask.trailingZeroBitCount / 8
        return
      }
      place &+= 8
    }
  }

  /// Moves to the next such byte, or to the end.
  @inlinable package mutating func skip(to mark: Unicode.Scalar) {
    let wanted = UInt8(ascii: mark)
    skipAhead { word, _ in word.equal(to: wanted) }
    take { $0 != wanted }
  }
}

extension String {
  package func contains(ascii mark: Unicode.Scalar) -> Bool {
    TextCursor.reading(self) { cursor in
      cursor.skip(to: mark)
      return !cursor.isAtEnd
    }
  }
}
