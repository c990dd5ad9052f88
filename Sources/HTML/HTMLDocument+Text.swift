import Platform

/// How a browser shows an element, as far as that decides the text of a page. Style sheets are not applied.
enum Layout {
  case inline
  /// On the same line as its neighbours, but apart from them.
  case cell
  case block
  /// A block that keeps its line breaks.
  case preformatted
  case hidden
  /// Hidden too, but whoever selects it wants its text exactly as written.
  case source

  init(ofTag name: String) {
    self = Self.byTag[name] ?? (HTMLTag.isBlock(name) ? .block : .inline)
  }

  private static let byTag: [String: Layout] = {
    let groups: [(Layout, String)] = [
      (.inline, "embed img input object picture svg"),
      (.cell, "button select td text th"),
      (.block, "dialog dir hgroup menu optgroup search"),
      (.preformatted, "listing plaintext pre textarea xmp"),
      (.hidden, "audio canvas datalist desc head iframe noembed noframes noscript template title video"),
      (.source, "script style"),
    ]
    return Dictionary(
      uniqueKeysWithValues: groups.flatMap { layout, names in names.split(separator: " ").map { (String($0), layout) } }
    )
  }()
}

extension HTMLDocument {
  private static let hiddenAttribute = Bytes("hidden".utf8)

  /// What a reader sees of an element, with white space folded. An element that is itself hidden still gives its text.
  /// - Parameter inLines: each block is a line. Otherwise all is on one line.
  package func text(of element: Element, inLines: Bool = false) -> String {
    let end = nodes[element].end
    let ownLayout = nodes[element].isElement ? layouts[nodes[element].tag] : .block
    if ownLayout == .source {
      return Bytes(nodes[element + 1..<end].filter { !$0.isElement }.flatMap { bytes[$0.content] }).text
    }
    let lineBreak: UInt8 = inLines ? .newline : VisibleText.space
    var text = VisibleText()
    var openElements: [(end: Int, gap: UInt8)] = []
    var preformattedEnd = ownLayout == .preformatted ? end : 0
    var place = element + 1
    while place < end {
      while let last = openElements.last, last.end <= place {
        text.separate(by: last.gap)
        openElements.removeLast()
      }
      let node = nodes[place]
      guard node.isElement else {
        text.append(bytes[node.content], lineBreak: place < preformattedEnd ? lineBreak : VisibleText.space)
        place += 1
        continue
      }
      let layout = valueRange(of: Self.hiddenAttribute, in: place) == nil ? layouts[node.tag] : .hidden
      switch layout {
      case .hidden, .source:
        place = node.end
        continue
      case .inline: break
      case .cell, .block, .preformatted:
        let gap = layout == .cell ? VisibleText.space : lineBreak
        text.separate(by: gap)
        openElements.append((node.end, gap))
        if layout == .preformatted { preformattedEnd = max(preformattedEnd, node.end) }
      }
      place += 1
    }
    return text.bytes.text
  }
}

/// Text with at most one space or line break between words, none at its ends, and no control characters.
private struct VisibleText {
  static let space = UInt8(ascii: " ")

  private(set) var bytes = Bytes()
  /// What goes before the next word. A line break wins over a space.
  private var gap: UInt8?

  mutating func separate(by mark: UInt8) { if gap != .newline { gap = mark } }

  /// - Parameter lineBreak: what a line break in the text becomes.
  mutating func append(_ text: ArraySlice<UInt8>, lineBreak: UInt8) {
    text.withUnsafeBufferPointer { buffer in
      var cursor = TextCursor(buffer)
      while !cursor.isAtEnd {
        let start = cursor.place
        while Self.takeCharacter(&cursor) {}
        if cursor.place > start {
          if let mark = gap.take(), !bytes.isEmpty { bytes.append(mark) }
          bytes.append(contentsOf: cursor.passed(since: start))
        }
        if cursor.isAtEnd { return }
        separate(by: cursor.byte == .newline ? lineBreak : Self.space)
        cursor.place = min(cursor.place + (cursor.byte == 0xC2 ? 2 : 1), buffer.count)
      }
    }
  }

  /// Takes one byte that is copied as it is. That includes a single space before a word, so most texts are one run.
  @inline(__always) private static func takeCharacter(_ cursor: inout TextCursor) -> Bool {
    guard isVisible(at: 0, in: cursor) else { return false }
    cursor.place += cursor.peek(1) == space && isVisible(at: 2, in: cursor) ? 2 : 1
    return true
  }

  /// In UTF-8, 0xC2 up to 0xA0 starts a control character or a no-break space.
  @inline(__always) private static func isVisible(at offset: Int, in cursor: TextCursor) -> Bool {
    let byte = cursor.peek(offset)
    return byte > space && byte != 0x7F && (byte != 0xC2 || cursor.peek(offset + 1) > 0xA0)
  }
}
