/// Why bytes are not JSON, and where.
public struct JSONError: Error, Equatable, CustomStringConvertible {
  public let reason: String
  public let line: Int
  public let column: Int
  /// The text may be JSON, but is nested deeper than allowed.
  public let isTooDeep: Bool

  public var description: String { "\(reason) at line \(line), column \(column)" }
}

extension JSON {
  /// The depth allowed in JSON that this program wrote. Steps nest records in records, so it can pass `limits.depth`.
  package static let ownDepth = 20_000

  /// Reads one value in UTF-8. A BOM is skipped, and bad UTF-8 and lone surrogates become U+FFFD.
  /// Inside a list or mapping, `NaN` reads as null and `Infinity` as the largest number.
  public init(parsing bytes: some Collection<UInt8>, maxDepth: Int = 256) throws(JSONError) {
    func parse(_ bytes: UnsafeBufferPointer<UInt8>) -> Result<JSON, JSONError> {
      var parser = JSONParser(bytes: UnsafeRawBufferPointer(bytes), maxDepth: maxDepth)
      return Result { () throws(JSONError) in try parser.document() }
    }
    self = try (bytes.withContiguousStorageIfAvailable(parse) ?? Array(bytes).withUnsafeBufferPointer(parse)).get()
  }

  public init(parsing text: String, maxDepth: Int = 256) throws(JSONError) {
    try self.init(parsing: text.utf8, maxDepth: maxDepth)
  }

  /// Reads one value, or several lists or mappings one after another, as `jq` prints them.
  package static func values(in bytes: [UInt8], maxDepth: Int) throws(JSONError) -> [JSON] {
    try bytes.withUnsafeBufferPointer { bytes throws(JSONError) in
      var parser = JSONParser(bytes: UnsafeRawBufferPointer(bytes), maxDepth: maxDepth)
      return try parser.documents()
    }
  }
}

private struct JSONParser {
  let bytes: UnsafeRawBufferPointer
  let maxDepth: Int
  var place = 0
  /// The size of the last mapping. Items of a list are alike, so it is a good guess for the next.
  var likelyMembers = 4

  /// The current byte. At the end it is 0, which is valid nowhere in JSON.
  @inline(__always) var byte: UInt8 { place < bytes.count ? bytes[place] : 0 }

  mutating func document() throws(JSONError) -> JSON {
    skipByteOrderMark()
    let value = try value(depth: 0)
    try expectEnd()
    return value
  }

  mutating func documents() throws(JSONError) -> [JSON] {
    skipByteOrderMark()
    var values = [try value(depth: 0)]
    let mayBeFollowed = values[0].object != nil || values[0].array != nil
    skipSpace()
    while mayBeFollowed, byte == UInt8(ascii: "{") || byte == UInt8(ascii: "[") {
      values.append(try value(depth: 0))
      skipSpace()
    }
    try expectEnd()
    return values
  }

  mutating func skipByteOrderMark() {
    if bytes.starts(with: [0xEF, 0xBB, 0xBF]) { place = 3 }
  }

  mutating func expectEnd() throws(JSONError) {
    skipSpace()
    guard place == bytes.count else { throw unexpected("the end") }
  }

  mutating func value(depth: Int) throws(JSONError) -> JSON {
    skipSpace()
    switch byte {
    case UInt8(ascii: "\""): return .string(try string())
    case UInt8(ascii: "{"): return try object(depth: depth + 1)
    case UInt8(ascii: "["): return try array(depth: depth + 1)
    case UInt8(ascii: "-") where depth > 0 && take(word: "-Infinity"): return JSON(-Double.greatestFiniteMagnitude)
    case UInt8(ascii: "-"), UInt8(ascii: "0")...UInt8(ascii: "9"): return .number(try number())
    case UInt8(ascii: "t") where take(word: "true"): return .bool(true)
    case UInt8(ascii: "f") where take(word: "false"): return .bool(false)
    case UInt8(ascii: "n") where take(word: "null"): return .null
    // Python writes these for numbers that JSON lacks. On their own they are more likely a word than a number.
    case UInt8(ascii: "N") where depth > 0 && take(word: "NaN"): return .null
    case UInt8(ascii: "I") where depth > 0 && take(word: "Infinity"): return JSON(Double.greatestFiniteMagnitude)
    default: throw unexpected("a value")
    }
  }

  mutating func open(depth: Int) throws(JSONError) {
    guard depth <= maxDepth else { throw error("nested deeper than \(maxDepth) levels", isTooDeep: true) }
    place += 1
  }

  mutating func array(depth: Int) throws(JSONError) -> JSON {
    try open(depth: depth)
    var elements: [JSON] = []
    if takeAfterSpace("]") { return .array(elements) }
    repeat { elements.append(try value(depth: depth)) } while takeAfterSpace(",")
    guard take("]") else { throw unexpected("',' or ']'") }
    return .array(elements)
  }

  mutating func object(depth: Int) throws(JSONError) -> JSON {
    try open(depth: depth)
    var object = JSONObject()
    if takeAfterSpace("}") { return .object(object) }
    object.reserveCapacity(likelyMembers)
    repeat {
      skipSpace()
      guard byte == UInt8(ascii: "\"") else { throw unexpected("a key in quotes") }
      let key = try string()
      guard takeAfterSpace(":") else { throw unexpected("':'") }
      object[key] = try value(depth: depth)
    } while takeAfterSpace(",")
    guard take("}") else { throw unexpected("',' or '}'") }
    likelyMembers = min(object.count, 16)
    return .object(object)
  }

  mutating func number() throws(JSONError) -> JSONNumber {
    let start = place
    let isNegative = take("-")
    if !take("0") { try digits() }
    let integerEnd = place
    if take(".") { try digits() }
    if take("e") || take("E") {
      _ = take("+") || take("-")
      try digits()
    }
    let isWhole = place == integerEnd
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
    place = PlainRun.end(in: bytes, from: start)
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
        let end = PlainRun.end(in: bytes, from: place + 1)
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

  func text(from start: Int) -> String {
    String(decoding: UnsafeRawBufferPointer(rebasing: bytes[start..<place]), as: UTF8.self)
  }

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

  mutating func take(word: StaticString) -> Bool {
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
