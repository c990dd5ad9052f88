import Platform

/// JSON writes 😀 as `\ud83d\ude00`, which libyaml refuses.
///
/// Each pair is respelled as `\U0001f600\0`, which has the same length, so columns do not move. After parsing,
/// `restored` removes the filler `\0` from a scalar. Where escapes are plain text, it puts the pair back.
enum SurrogatePairs {
  static func respelled(_ bytes: Bytes) -> Bytes {
    replacingEscapes(in: bytes) { escape in
      guard let high = number(after: "\\u", in: escape.prefix(6)), (0xD800...0xDBFF).contains(high),
        let low = number(after: "\\u", in: escape.suffix(6)), (0xDC00...0xDFFF).contains(low)
      else { return nil }
      let digits = String(0x10000 + (high - 0xD800) << 10 + low - 0xDC00, radix: 16)
      return "\\U" + String(repeating: "0", count: 8 - digits.count) + digits + "\\0"
    }
  }

  static func restored(_ text: String) -> String {
    let bytes = replacingEscapes(in: Bytes(text.utf8)) { escape in
      guard escape.suffix(2).elementsEqual("\\0".utf8), let value = number(after: "\\U", in: escape.prefix(10)),
        let scalar = Unicode.Scalar(value)
      else { return nil }
      return scalar.utf16.map { "\\u" + String($0, radix: 16) }.joined()
    }
    let scalars = Array(bytes.text.unicodeScalars)
    let kept = scalars.indices.filter { scalars[$0] != "\0" || $0 == 0 || scalars[$0 - 1].value < 0x10000 }
    return String(String.UnicodeScalarView(kept.map { scalars[$0] }))
  }

  private static func replacingEscapes(in bytes: Bytes, with replacement: (ArraySlice<UInt8>) -> String?) -> Bytes {
    var result = Bytes()
    var rest = bytes[...]
    while let start = rest.firstIndex(of: UInt8(ascii: "\\")) {
      result += rest[..<start]
      rest = rest[start...]
      let replaced = rest.count >= 12 ? replacement(rest.prefix(12)) : nil
      result += replaced.map { Bytes($0.utf8) } ?? Bytes(rest.prefix(2))
      rest = rest.dropFirst(replaced == nil ? 2 : 12)
    }
    return result + rest
  }

  private static func number(after prefix: String, in escape: ArraySlice<UInt8>) -> UInt32? {
    escape.starts(with: prefix.utf8) ? UInt32(Bytes(escape.dropFirst(2)).text, radix: 16) : nil
  }
}
