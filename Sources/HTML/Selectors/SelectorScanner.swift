import Platform

/// Reads the words of a selector: names, strings and numbers, with the escapes of CSS.
struct SelectorScanner {
  private let source: String
  private let characters: [Unicode.Scalar]
  var place = 0

  init(_ source: String) {
    self.source = source
    characters = Array(source.unicodeScalars)
  }

  /// Nil at the end.
  var next: Unicode.Scalar? { peek(0) }

  mutating func take(_ character: Unicode.Scalar) -> Bool {
    guard next == character else { return false }
    place += 1
    return true
  }

  /// Takes a word, given in lower case, in any letter case.
  mutating func take(word: String) -> Bool {
    let found = String(String.UnicodeScalarView(characters[place...].prefix(word.utf8.count)))
    guard found.lowercased() == word else { return false }
    place += word.utf8.count
    return true
  }

  mutating func expect(_ character: Unicode.Scalar) throws(HTMLError) {
    guard take(character) else { throw expected("'\(character)'") }
  }

  mutating func skipSpace() {
    while let next, next.isASCII, UInt8(ascii: next).isASCIISpace { place += 1 }
  }

  /// A tag, a class or the like. Nil if none stands here.
  mutating func identifier() -> String? {
    let first = peek(next == "-" ? 1 : 0)
    guard let first, first == "\\" || Self.continuesName(first), !("0"..."9").contains(first) else { return nil }
    return name()
  }

  /// Like an identifier, but it may begin with a digit.
  mutating func name() -> String? {
    var name = ""
    while let character = next, Self.continuesName(character) || character == "\\" && peek(1) != nil {
      place += 1
      name.unicodeScalars.append(character == "\\" ? escaped() : character)
    }
    return name.isEmpty ? nil : name
  }

  /// A text in quotes. Nil if none begins here.
  mutating func string() throws(HTMLError) -> String? {
    guard let quote = next, take("\"") || take("'") else { return nil }
    var text = ""
    while !take(quote) {
      guard let character = next else { throw expected("a closing quote") }
      place += 1
      text.unicodeScalars.append(character == "\\" && next != nil ? escaped() : character)
    }
    return text
  }

  /// Up to nine digits, so that no arithmetic on the number can overflow.
  mutating func number() -> Int? { digits(atMost: 9, radix: 10) }

  func expected(_ wanted: String) -> HTMLError {
    mistake("expected \(wanted) " + (next == nil ? "at the end" : "at column \(place + 1)"))
  }

  func mistake(_ reason: String) -> HTMLError { HTMLError("\(source.quoted) is not a CSS selector: \(reason)") }

  private func peek(_ ahead: Int) -> Unicode.Scalar? {
    place + ahead < characters.count ? characters[place + ahead] : nil
  }

  private static func continuesName(_ character: Unicode.Scalar) -> Bool {
    guard character.isASCII else { return true }
    return UInt8(ascii: character).isASCIILetter || UInt8(ascii: character).isASCIIDigit || character == "-"
      || character == "_"
  }

  /// What follows a backslash: a code point in hexadecimal, or a character that stands for itself.
  private mutating func escaped() -> Unicode.Scalar {
    guard let code = digits(atMost: 6, radix: 16) else {
      place += 1
      return characters[place - 1]
    }
    _ = take(" ")
    return Unicode.Scalar(UInt32(code)) ?? "\u{FFFD}"
  }

  private mutating func digits(atMost limit: Int, radix: Int) -> Int? {
    let digits = characters[place...].prefix(limit).prefix { Int(String($0), radix: radix) != nil }
    place += digits.count
    return Int(String(String.UnicodeScalarView(digits)), radix: radix)
  }
}
