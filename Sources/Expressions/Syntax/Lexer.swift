import JSONValue
import Platform

enum Token: Equatable {
  case end
  /// A keyword, or the name of a function.
  case word(String)
  case field(String)
  case variable(String)
  case format(String)
  case number(JSONNumber)
  /// An operator, a bracket, or the quote that opens a string.
  case mark(String)
}

/// Cuts jq into tokens, one at a time, since only the parser knows where a `\(…)` or a template ends.
struct Lexer {
  let source: SourceText
  private(set) var token = Token.end
  /// Where the token starts.
  private(set) var start = 0
  /// Where the token ends.
  var place = 0

  init(_ source: SourceText) { self.source = source }

  /// A byte after the token; 0 past the end.
  func peek(_ ahead: Int = 0) -> UInt8 { place + ahead < source.bytes.count ? source.bytes[place + ahead] : 0 }

  mutating func advance() throws(ExpressionError) {
    skipSpace()
    start = place
    let byte = peek()
    if place == source.bytes.count {
      token = .end
    } else if byte.isNameStart {
      token = .word(name())
    } else if byte.isASCIIDigit || (byte == UInt8(ascii: ".") && peek(1).isASCIIDigit) {
      token = .number(try number())
    } else if peek(1).isNameStart, ".$@".utf8.contains(byte) {
      place += 1
      token =
        byte == UInt8(ascii: ".") ? .field(name()) : byte == UInt8(ascii: "$") ? .variable(name()) : .format(name())
    } else {
      place += try markLength()
      token = .mark(text(from: start))
    }
  }

  /// Reads on in a string, past its closing quote or the next `\(`.
  mutating func stringPart(openedAt opening: Int) throws(ExpressionError) -> (text: String, isLast: Bool) {
    var text: Bytes = []
    while place < source.bytes.count {
      let byte = peek()
      let isLiteral = source.isLiteral(at: place) && !source.isLiteral(at: opening)
      place += 1
      if byte == UInt8(ascii: "\""), !isLiteral { return (text.text, true) }
      if byte != UInt8(ascii: "\\") || isLiteral {
        text.append(byte)
      } else if peek() == UInt8(ascii: "(") {
        place += 1
        return (text.text, false)
      } else {
        text += try escapes().utf8
      }
    }
    throw source.error("this string has no closing quote", at: opening)
  }

  /// The escapes are JSON's. A run of `\u` is read at once, as it may hold surrogate pairs.
  private mutating func escapes() throws(ExpressionError) -> String {
    let start = place - 1
    if peek() == UInt8(ascii: "u") {
      place += 5
      while peek() == UInt8(ascii: "\\"), peek(1) == UInt8(ascii: "u") { place += 6 }
    } else {
      place += 1
    }
    place = min(place, source.bytes.count)
    guard let text = (try? JSON(parsing: "\"\(text(from: start))\""))?.string else {
      throw source.error("invalid escape in a string; a backslash itself is written `\\\\`", at: start)
    }
    return text
  }

  private mutating func skipSpace() {
    while true {
      while peek() == 0x20 || (0x09...0x0D).contains(peek()) { place += 1 }
      guard peek() == UInt8(ascii: "#") else { return }
      while place < source.bytes.count, peek() != 0x0A {
        // A backslash carries a comment over the end of its line.
        let length = peek() != UInt8(ascii: "\\") ? 1 : peek(1) == 0x0D ? 3 : 2
        place = min(place + length, source.bytes.count)
      }
    }
  }

  private mutating func name() -> String {
    let start = place
    while peek().isNameStart || peek().isASCIIDigit { place += 1 }
    return text(from: start)
  }

  private mutating func number() throws(ExpressionError) -> JSONNumber {
    while peek().isASCIIDigit { place += 1 }
    if peek() == UInt8(ascii: ".") { place += 1 }
    while peek().isASCIIDigit { place += 1 }
    if peek() | 0x20 == UInt8(ascii: "e") {
      let sign = "+-".utf8.contains(peek(1)) ? 1 : 0
      if peek(1 + sign).isASCIIDigit { place += 1 + sign }
      while peek().isASCIIDigit { place += 1 }
    }
    guard let number = JSONNumber(spelled: text(from: start)) else { throw source.error("invalid number", at: start) }
    // A `Double` is quicker to reckon with, where it is written the same.
    guard case .literal(let spelling) = number else { return number }
    return JSONNumber.double(number.double).description == spelling ? .double(number.double) : number
  }

  private func markLength() throws(ExpressionError) -> Int {
    switch (Unicode.Scalar(peek()), Unicode.Scalar(peek(1)), Unicode.Scalar(peek(2))) {
    case ("/", "/", "="): return 3
    case ("/", "/", _), (".", ".", _): return 2
    case (_, "=", _) where "=!<>|+-*/%".utf8.contains(peek()): return 2
    case ("'", _, _): throw source.error("strings are written in double quotes", at: place)
    case ("&", "&", _), ("|", "|", _): throw source.error("conditions are joined with `and` and `or`", at: place)
    case ("!", _, _): throw source.error("a condition is negated with `| not`", at: place)
    case _ where ".[]{}()|,:;=<>+-*/%?\"".utf8.contains(peek()): return 1
    default:
      let character = String(decoding: source.bytes[place...].prefix(4), as: UTF8.self).unicodeScalars.prefix(1)
      throw source.error("unexpected character \(JSON.string(String(character)))", at: place)
    }
  }

  func text(from start: Int) -> String { String(decoding: source.bytes[start..<place], as: UTF8.self) }
}
