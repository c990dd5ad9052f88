/// A run of text that JSON takes as it is. Most of a reply is such text, so it is searched eight bytes at a time.
struct PlainRun {
  /// The place of the first quote, backslash or control character; else the end of the bytes.
  private(set) var end: Int
  /// If true, every byte of the run is ASCII. Bytes just after the run may make it false.
  private(set) var isASCII: Bool

  @inline(__always)
  init(in bytes: UnsafeRawBufferPointer, from start: Int) {
    let ones: UInt64 = 0x0101_0101_0101_0101
    var place = start
    var allBits: UInt64 = 0
    var found: UInt64 = 0
    while place &+ 8 <= bytes.count {
      let word = UInt64(littleEndian: bytes.loadUnaligned(fromByteOffset: place, as: UInt64.self))
      let quotes = word ^ (ones &* 0x22)
      let backslashes = word ^ (ones &* 0x5C)
      let borrows = (quotes &- ones) | (backslashes &- ones) | (word &- ones &* 0x20)
      found = borrows & ~word & (ones &* 0x80)
      allBits |= word
      if found != 0 {
        place &+= found.trailingZeroBitCount / 8
        break
      }
      place &+= 8
    }
    while found == 0, place < bytes.count, bytes[place] >= 0x20, bytes[place] != 0x22, bytes[place] != 0x5C {
      allBits |= UInt64(bytes[place])
      place &+= 1
    }
    end = place
    isASCII = allBits & (ones &* 0x80) == 0
  }
}
