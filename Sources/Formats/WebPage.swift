import Platform

/// The title of an HTML page, and the feeds that it links to.
package struct WebPage {
  package private(set) var title: String?
  /// The addresses of its feeds, as written.
  package private(set) var feeds: [String] = []

  package init(_ utf8: Bytes) {
    TextCursor.reading(utf8) { cursor in
      while Self.takeTag(from: &cursor, found: { read($0, $1, next: $2) }) {}
    }
  }

  /// The address of the first image in a piece of HTML, leaving out the one-pixel images that track readers.
  package static func firstImage(in html: String) -> String? {
    TextCursor.reading(html) { cursor in
      var image: String?
      while image == nil, cursor.take(through: "<img") != nil {
        cursor.place -= 4
        _ = takeTag(from: &cursor) { _, attributes, _ in
          let isTiny = ["0", "1"].contains(attributes["width"]) || ["0", "1"].contains(attributes["height"])
          if !isTiny, let source = attributes["src"], !source.hasPrefix("data:") { image = source }
        }
      }
      return image
    }
  }

  private mutating func read(_ name: String, _ attributes: [String: String], next: TextCursor) {
    if name == "title", title == nil {
      var next = next
      let words = Self.unescaped(next.take { $0 != UInt8(ascii: "<") })
      let folded = words.split { $0.isWhitespace || $0 < " " }.joined(separator: " ")
      title = folded.isEmpty ? nil : folded
    } else if name == "link" || name == "a", let address = attributes["href"], feeds.count < 20 {
      let type = attributes["type"]?.lowercased() ?? ""
      let isFeed = ["application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json"]
      if isFeed.contains(type), !feeds.contains(address) { feeds.append(address) }
    }
  }

  /// Moves past the next tag, and calls `found` if it is a start tag. Returns false at the end of the text.
  private static func takeTag(
    from cursor: inout TextCursor, found: (String, [String: String], TextCursor) -> Void
  ) -> Bool {
    cursor.take { $0 != UInt8(ascii: "<") }
    if cursor.take(word: "<!--") { return cursor.take(through: "-->") != nil }
    var attributes: [String: String] = [:]
    let tag = HTMLTag(from: &cursor) { attributes[$0.text.lowercased()] = unescaped($1.withoutOuterSpace) }
    guard let tag else { return cursor.take("<") }
    if !tag.isEnd { found(tag.name.lowercased(), attributes, cursor) }
    return true
  }

  private static func unescaped(_ raw: UnsafeBufferPointer<UInt8>) -> String {
    var cursor = TextCursor(raw)
    var text = ""
    while !cursor.isAtEnd {
      text += cursor.take { $0 != UInt8(ascii: "&") }.text
      text += CharacterReference.take(from: &cursor, lenient: false) ?? (cursor.take("&") ? "&" : "")
    }
    return text
  }
}
