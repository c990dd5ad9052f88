/// Base64 and base32 (RFC 4648). libcrypto is not used, as it has no base32 and does not decode without padding.
package struct BaseEncoding: Sendable {
  package static let base64 = BaseEncoding(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", bitsPerDigit: 6, digitsPerGroup: 4)
  package static let base32 = BaseEncoding("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", bitsPerDigit: 5, digitsPerGroup: 8)

  private let digits: [UInt8]
  /// The value of each byte that is a digit.
  private let values: [Int?]
  private let bitsPerDigit: Int
  private let digitsPerGroup: Int

  private init(_ alphabet: String, bitsPerDigit: Int, digitsPerGroup: Int) {
    digits = Array(alphabet.utf8)
    values = (0...UInt8.max).map(digits.firstIndex)
    self.bitsPerDigit = bitsPerDigit
    self.digitsPerGroup = digitsPerGroup
  }

  /// The result has padding, and no line breaks.
  package func encode(_ bytes: some Sequence<UInt8>) -> [UInt8] {
    var output: [UInt8] = []
    var bits = 0
    var bitCount = 0
    for byte in bytes {
      bits = (bits << 8 | Int(byte)) & 0xFFFF
      bitCount += 8
      while bitCount >= bitsPerDigit {
        bitCount -= bitsPerDigit
        output.append(digits[(bits >> bitCount) & (digits.count - 1)])
      }
    }
    if bitCount > 0 { output.append(digits[(bits << (bitsPerDigit - bitCount)) & (digits.count - 1)]) }
    while output.count % digitsPerGroup != 0 { output.append(UInt8(ascii: "=")) }
    return output
  }

  /// Padding may be left out. Nil if a byte is no digit, or the last digit completes no byte.
  package func decode(_ text: some Sequence<UInt8>) -> [UInt8]? {
    var output: [UInt8] = []
    var bits = 0
    var bitCount = 0
    for byte in text {
      if byte == UInt8(ascii: "=") { break }
      guard let value = values[Int(byte)] else { return nil }
      bits = (bits << bitsPerDigit | value) & 0xFFFF
      bitCount += bitsPerDigit
      if bitCount >= 8 {
        bitCount -= 8
        output.append(UInt8(truncatingIfNeeded: bits >> bitCount))
      }
    }
    return bitCount < bitsPerDigit ? output : nil
  }
}

extension [UInt8] {
  package var base64: String { String(decoding: BaseEncoding.base64.encode(self), as: UTF8.self) }
}
