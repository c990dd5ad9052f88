import Platform

extension String {
  /// The words of a piece of HTML, on one line: no tags, scripts or styles, entities read, and white space folded.
  ///
  /// What only looks like a tag stays, as in `Vec<String>` or `<me@example.com>`.
  public var plainTextFromHTML: String {
    TextCursor.reading(self) { cursor in
      if cursor.isFoldedText { return self }
      var words = FoldedText(capacity: cursor.bytes.count)
      while !cursor.isAtEnd {
        if cursor.isAt("<") {
          words.takeMarkup(&cursor)
        } else if cursor.isAt("&") {
          let text = CharacterReference.take(from: &cursor, lenient: true)
          if text == nil { cursor.place += 1 }
          TextCursor.reading(text ?? "&") { words.takeText(&$0, stoppingAtMarkup: false) }
        } else {
          words.takeText(&cursor, stoppingAtMarkup: true)
        }
      }
      return words.text
    }
  }

  /// Plain text on one line, with white space folded and without control characters.
  package var foldingSpace: String {
    TextCursor.reading(self) { cursor in
      if cursor.isFoldedText { return self }
      var words = FoldedText(capacity: cursor.bytes.count)
      words.takeText(&cursor, stoppingAtMarkup: false)
      return words.text
    }
  }
}

extension TextCursor {
  /// Whether the text is nothing but words with one space between them.
  fileprivate var isFoldedText: Bool {
    var ahead = self
    return ahead.takeWords(after: 0x20).count == bytes.count && bytes.last != 0x20
  }

  /// Takes text up to a second space in a row, markup, or a byte that may be white space or a control character.
  fileprivate mutating func takeWords(after previous: UInt8) -> UnsafeBufferPointer<UInt8> {
    let start = place
    if previous == 0x20, byte == 0x20 { return passed(since: start) }
    skipAhead { word, next in
      let marks = word.equal(to: 0x3C) | word.equal(to: 0x26) | word.equal(to: 0xC2) | word.equal(to: 0x7F)
      return marks | word.controlCharacters | (word.equal(to: 0x20) & next.equal(to: 0x20))
    }
    // `skipAhead` stops at the first of two spaces, so the byte before this one is no space that matters.
    var last: UInt8 = 0
    take { byte in
      defer { last = byte }
      return byte > 0x20 ? byte != 0x3C && byte != 0x26 && byte != 0xC2 && byte != 0x7F : byte == 0x20 && last != 0x20
    }
    return passed(since: start)
  }
}

/// Text that is being written with one space between words.
private struct FoldedText {
  private var bytes = Bytes()

  init(capacity: Int) { bytes.reserveCapacity(capacity) }

  var text: String { String(decoding: bytes.last == 0x20 ? bytes.dropLast() : bytes[...], as: UTF8.self) }

  mutating func takeText(_ cursor: inout TextCursor, stoppingAtMarkup: Bool) {
    while !cursor.isAtEnd {
      // Most text is words with one space between them, which is copied in one piece.
      bytes += cursor.takeWords(after: bytes.last ?? 0x20)
      guard !cursor.isAtEnd else { return }
      let (byte, next) = (cursor.byte, cursor.peek(1))
      if stoppingAtMarkup, byte == 0x3C || byte == 0x26 { return }
      cursor.place += byte == 0xC2 ? 2 : 1
      if byte.isASCIISpace || (byte == 0xC2 && (next == 0xA0 || next == 0x85)) {
        space()
      } else if byte == 0xC2 {
        // Below U+00A0 are control characters, and U+00AD is a hyphen that shows only at a line's end.
        if next > 0xA0, next != 0xAD { bytes += [byte, next] }
      } else if byte > 0x20, byte != 0x7F {
        bytes.append(byte)
      }
    }
  }

  mutating func takeMarkup(_ cursor: inout TextCursor) {
    if let isBlock = Self.takeCommonTag(&cursor) {
      if isBlock { space() }
    } else if cursor.take(word: "<![CDATA[") {
      var inside = TextCursor(cursor.take(through: "]]>") ?? cursor.passed(since: cursor.place))
      takeText(&inside, stoppingAtMarkup: false)
    } else if cursor.take(word: "<!--") {
      cursor.take(through: "-->")
    } else if cursor.take(word: "<!doctype", anyCase: true) || cursor.take(word: "<?xml") || cursor.take(word: "<![") {
      cursor.take(through: ">")
    } else if let name = Self.tagName(at: cursor), let tag = HTMLTag(from: &cursor) {
      if HTMLTag.isBlock(name) { space() }
      if !tag.isEnd, !tag.isEmpty, name == "script" || name == "style" { Self.skipCode(&cursor, of: name) }
    } else {
      bytes.append(cursor.byte)
      cursor.place += 1
    }
  }

  private mutating func space() {
    if bytes.last ?? 0x20 != 0x20 { bytes.append(0x20) }
  }

  /// The most common tags, each name as the number that its bytes spell. Finding one takes no `String` and no hash.
  private static let commonTags = ["p", "a", "b", "i", "br", "em", "strong", "li", "div", "span", "ul", "code"].map {
    (name: $0.utf8.reduce(UInt64(0)) { $0 << 8 | UInt64($1) }, isBlock: HTMLTag.isBlock($0))
  }

  /// Takes a common tag that has no attributes, and returns whether it is a block. Otherwise the cursor stays.
  private static func takeCommonTag(_ cursor: inout TextCursor) -> Bool? {
    var ahead = cursor
    ahead.place += 1
    ahead.take("/")
    let letters = ahead.take { $0.isASCIILetter }
    guard letters.count <= 8, ahead.take(">") else { return nil }
    let name = letters.reduce(UInt64(0)) { $0 << 8 | UInt64($1) }
    guard let tag = commonTags.first(where: { $0.name == name }) else { return nil }
    cursor = ahead
    return tag.isBlock
  }

  /// The name in lower case, if a tag starts here. An unknown name counts only where the rest leaves no doubt.
  private static func tagName(at cursor: TextCursor) -> String? {
    var ahead = cursor
    ahead.place += 1
    let isEnd = ahead.take("/")
    guard ahead.byte.isASCIILetter else { return nil }
    let name = ahead.take { $0.isASCIILetter || $0.isASCIIDigit || $0 == 0x2D || $0 == 0x3A }.text.lowercased()
    guard ahead.byte.isASCIISpace || ahead.isAt(">") || ahead.isAt(word: "/>") else { return nil }
    let rest = ahead.take { $0 != 0x3C && $0 != 0x3E }
    if rest.contains(UInt8(ascii: "=")) { return name }
    guard ahead.isAt(">") else { return nil }
    let isCustom = name.utf8.contains { $0 == 0x2D || $0 == 0x3A }
    return isEnd || isCustom || rest.last == UInt8(ascii: "/") || HTMLTag.isKnown(name) ? name : nil
  }

  /// Moves to the end tag of a script or style.
  private static func skipCode(_ cursor: inout TextCursor, of name: String) {
    while cursor.take(through: "</") != nil {
      if cursor.isAt(word: name == "script" ? "script" : "style", anyCase: true) {
        cursor.place -= 2
        return
      }
    }
  }
}
