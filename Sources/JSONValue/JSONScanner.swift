/// Reads the single tokens of JSON text: numbers, strings, words and punctuation.
struct JSONScanner {
  let bytes: UnsafeRawBufferPointer
  var place = 0

  /// The current byte. At the end it is 0, which is valid nowhere in JSON.
  @inline(__always) var byte: UInt8 { place < bytes.count ? bytes[place] : 0 }

  /// Moves past a number, and says whether it has neither a fraction nor an exponent.
  @inline(__always) mutating func skipNumber() throws(JSONError) -> Bool {
    _ = take("-")
    if !take("0") { try digits() }
    let integerEnd = place
    if take(".") { try digits() }
    if take("e") || take("E") {
      _ = take("+") || take("-")
      try digits()
    }
    return place == integerEnd
  }

  mutating func number() throws(JSONError) -> JSONNumber {
    let start = place
    let isNegative = byte == UInt8(ascii: "-")
    let isWhole = try skipNumber()
    if isWhole && place - start <= 18 {
      var value = 0
      for digit in (isNegative ? start + 1 : start)..<place { value = value &* 10 &+ Int(bytes[digit] &- 0x30) }
      return isNegative && value == 0 ? .double(-0.0) : .integer(isNegative ? -value : value)
    }
    let spelling = text(from: start)
    return (isWhole ? Int(spelling) : nil).map(JSONNumber.integer) ?? .literal(spelling)
  }

  mutating func digits() throws(JSONError) {
    let start = place
    while byte &- 0x30 < 10 { place += 1 }
    guard place > start else { throw unexpected("a digit") }
  }

  /// A raw control character is taken as itself: services send them, and they can mean nothing else.
  mutating func string() throws(JSONError) -> String {
    let start = place + 1
    place = PlainRun(in: bytes, from: start).end
    if byte == UInt8(ascii: "\"") {
      defer { place += 1 }
      return text(from: start)
    }
    var text = [UInt8](UnsafeRawBufferPointer(rebasing: bytes[start..<place]))
    while !take("\"") {
      guard place < bytes.count else { throw unexpected("a closing quote") }
      if take("\\") {
        try unescape(into: &text)
      } else {
        let end = PlainRun(in: bytes, from: place + 1).end
        text += UnsafeRawBufferPointer(rebasing: bytes[place..<end])
        place = end
      }
    }
    return String(decoding: text, as: UTF8.self)
  }

  mutating func unescape(into text: inout [UInt8]) throws(JSONError) {
    if take("u") { return UTF8.encode(try scalar()) { text.append($0) } }
    switch byte {
    case UInt8(ascii: "\""), UInt8(ascii: "\\"), UInt8(ascii: "/"): text.append(byte)
    case UInt8(ascii: "b"): text.append(0x08)
    case UInt8(ascii: "f"): text.append(0x0C)
    case UInt8(ascii: "n"): text.append(0x0A)
    case UInt8(ascii: "r"): text.append(0x0D)
    case UInt8(ascii: "t"): text.append(0x09)
    default: throw unexpected("an escape")
    }
    place += 1
  }

  mutating func scalar() throws(JSONError) -> Unicode.Scalar {
    var code = try hexUnit()
    let afterFirst = place
    if (0xD800..<0xDC00).contains(code), take(word: "\\u") {
      let low = try hexUnit()
      if (0xDC00..<0xE000).contains(low) {
        code = 0x10000 + (code - 0xD800) << 10 + (low - 0xDC00)
      } else {
        place = afterFirst
      }
    }
    return Unicode.Scalar(code) ?? "\u{FFFD}"
  }

  mutating func hexUnit() throws(JSONError) -> UInt32 {
    var code: UInt32 = 0
    for _ in 0..<4 {
      let digit = byte &- 0x30
      let letter = (byte | 0x20) &- 0x61
      guard digit < 10 || letter < 6 else { throw unexpected("a hexadecimal digit") }
      code = code << 4 | UInt32(digit < 10 ? digit : letter + 10)
      place += 1
    }
    return code
  }

  @inline(__always) func bytes(from start: Int) -> UnsafeRawBufferPointer {
    UnsafeRawBufferPointer(rebasing: bytes[start..<place])
  }

  private func text(from start: Int) -> String { String(decoding: bytes(from: start), as: UTF8.self) }

  @inline(__always) mutating func skipSpace() {
    while byte <= 0x20, byte == 0x20 || byte == 0x0A || byte == 0x0D || byte == 0x09 { place += 1 }
  }

  @inline(__always) mutating func take(_ mark: Unicode.Scalar) -> Bool {
    guard byte == UInt8(ascii: mark) else { return false }
    place += 1
    return true
  }

  @inline(__always) mutating func takeAfterSpace(_ mark: Unicode.Scalar) -> Bool {
    skipSpace()
    return take(mark)
  }

  @inline(__always) mutating func take(word: StaticString) -> Bool {
    guard byte == word.utf8Start.pointee else { return false }
    let rest = bytes[place...]
    guard word.withUTF8Buffer({ rest.starts(with: $0) }) else { return false }
    place += word.utf8CodeUnitCount
    return true
  }

  func unexpected(_ wanted: String) -> JSONError {
    guard place < bytes.count else { return error("expected \(wanted), but the text ends") }
    let found = (0x21..<0x7F).contains(byte) ? "'\(Unicode.Scalar(byte))'" : "byte 0x\(String(byte, radix: 16))"
    return error("expected \(wanted), found \(found)")
  }

  func error(_ reason: String, isTooDeep: Bool = false) -> JSONError {
    let before = bytes[..<place]
    let lineStart = before.lastIndex(of: 0x0A).map { $0 + 1 } ?? 0
    let line = before.count { $0 == 0x0A } + 1
    return JSONError(reason: reason, line: line, column: place - lineStart + 1, isTooDeep: isTooDeep)
  }
}
