/// A run of text that JSON takes as it is. Most of a reply is such text, so it is searched sixteen bytes at a time.
struct PlainRun {
  private typealias Block = SIMD16<UInt8>
  private typealias Mask = SIMDMask<SIMD16<Int8>>

  /// The place of the first quote, backslash or control character; else the end of the bytes.
  private(set) var end: Int
  /// If true, every byte of the run is ASCII. Bytes just after the run may make it false.
  private(set) var isASCII: Bool

  @inline(__always)
  init(in bytes: UnsafeRawBufferPointer, from start: Int) {
    var place = start
    var beyondASCII = Mask(repeating: false)
    var stops: (low: UInt64, high: UInt64) = (0, 0)
    while stops.low | stops.high == 0, place < bytes.count, bytes.count &- start >= 16 {
      // The last block overlaps the one before it.
      place = min(place, bytes.count &- 16)
      let block = bytes.loadUnaligned(fromByteOffset: place, as: Block.self)
      // Only these forms become vector instructions. Comparing with a plain number is a loop over the bytes.
      let marks = (block .== Block(repeating: 0x22)) .| (block .== Block(repeating: 0x5C))
      stops = Self.words(of: marks .| (block .< Block(repeating: 0x20)))
      beyondASCII = (beyondASCII .| (block .> Block(repeating: 0x7F)))
      place &+= 16
    }
    let bits = Self.words(of: beyondASCII)
    isASCII = bits.low | bits.high == 0
    if stops.low | stops.high != 0 {
      let bit = stops.low != 0 ? stops.low.trailingZeroBitCount : 64 &+ stops.high.trailingZeroBitCount
      place = place &- 16 &+ bit / 8
    } else {
      while place < bytes.count, bytes[place] >= 0x20, bytes[place] != 0x22, bytes[place] != 0x5C {
        if bytes[place] > 0x7F { isASCII = false }
        place &+= 1
      }
    }
    end = place
  }

  /// Sixteen bytes as two numbers, in each of which the first byte is the lowest.
  @inline(__always) private static func words(of mask: Mask) -> (low: UInt64, high: UInt64) {
    let words = unsafeBitCast(mask, to: SIMD2<UInt64>.self)
    return (UInt64(littleEndian: words[0]), UInt64(littleEndian: words[1]))
  }
}
