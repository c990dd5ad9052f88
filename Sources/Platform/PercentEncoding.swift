extension UInt8 {
  /// RFC 3986's unreserved characters: letters, digits and `-._~`.
  @inlinable package var isUnreserved: Bool {
    isASCIILetter || isASCIIDigit || self == 0x2D || self == 0x2E || self == 0x5F || self == 0x7E
  }
}

extension Bytes {
  /// Appends bytes, writing each that is not kept as `%XX`.
  @inlinable package mutating func append(
    percentEncoding bytes: some Sequence<UInt8>, inUpperCase: Bool = true, keeping isKept: (UInt8) -> Bool
  ) {
    let letterA = UInt8(ascii: inUpperCase ? "A" : "a")
    func digit(_ value: UInt8) -> UInt8 { value < 10 ? UInt8(ascii: "0") + value : letterA + value - 10 }
    for byte in bytes {
      if isKept(byte) {
        append(byte)
      } else {
        append(UInt8(ascii: "%"))
        append(digit(byte >> 4))
        append(digit(byte & 15))
      }
    }
  }

  /// Undoes percent-encoding. A `%` that lacks its two hexadecimal digits stays, and makes `isValid` false.
  package var percentDecoded: (bytes: Bytes, isValid: Bool) {
    func digit(at index: Int) -> UInt8? {
      index < count ? Character(Unicode.Scalar(self[index])).hexDigitValue.map(UInt8.init) : nil
    }
    var decoded = Bytes()
    var isValid = true
    var index = 0
    while index < count {
      let isPercent = self[index] == UInt8(ascii: "%")
      if isPercent, let high = digit(at: index + 1), let low = digit(at: index + 2) {
        decoded.append(high << 4 | low)
        index += 3
      } else {
        isValid = isValid && !isPercent
        decoded.append(self[index])
        index += 1
      }
    }
    return (decoded, isValid)
  }
}
