import Formats
import Platform
import PluginKit

/// Reads RSS and Atom with one set of rules, since feeds mix the two.
struct XMLFeedReader {
  /// The children of an element that have a known meaning, in order.
  private struct Parts {
    var all: [(meaning: Meaning, element: XMLElement)] = []

    /// The first value that the elements of that meaning give.
    func first<Value>(_ meaning: Meaning, _ value: (XMLElement) -> Value?) -> Value? {
      for part in all where part.meaning == meaning {
        if let value = value(part.element) { return value }
      }
      return nil
    }

    subscript(meaning: Meaning) -> [XMLElement] { all.compactMap { $0.meaning == meaning ? $0.element : nil } }
  }

  /// In order of preference.
  private static let authorMeanings: [Meaning] = [.creator, .author, .otherAuthor]

  private let keepsRaw: Bool
  private var vocabulary = Vocabulary()
  private var rawConverter = XMLConverter()
  private var isAtom = false

  init(keepsRaw: Bool) { self.keepsRaw = keepsRaw }

  mutating func feed(_ root: XMLElement, base: LinkBase) throws(FormatError) -> Feed {
    let dialect = root.name.local.lowercased()
    isAtom = dialect == "feed" || dialect == "entry"
    if dialect != "rdf" { vocabulary.rootPrefix = root.name.prefix }
    let top = parts(of: root)
    let channel = top[.channel].first
    guard isAtom || dialect == "rss" || dialect == "channel" || (dialect == "rdf" && channel != nil) else {
      let advice = dialect == "opml" ? "forEach reads a list of feeds from a file" : "the plugin http reads any XML"
      throw FormatError("this is XML with the root <\(root.name.qualified)>, not a feed; \(advice)")
    }
    let head = channel.map { parts(of: $0) } ?? top
    // RSS 1.0 has its items beside the channel.
    let elements = dialect == "entry" ? [root] : head[.entry] + (channel == nil ? [] : top[.entry])
    try Feed.check(entryCount: elements.count)
    let base = base.moved(to: root["xml:base"]).moved(to: channel?["xml:base"])
    let author = author(in: head).map { String($0.unicodeScalars.prefix(500)) }
    var feed = Feed(title: head.first(.title) { titleHTML($0)?.plainTextFromHTML.filled })
    for element in elements {
      feed.addEntry { corrections in entry(element, feedAuthor: author, base: base, &corrections) }
    }
    return feed
  }

  private mutating func parts(of element: XMLElement) -> Parts {
    var parts = Parts()
    parts.all.reserveCapacity(12)
    element.forEachChild { child in
      guard let meaning = vocabulary.meaning(of: child) else { return }
      parts.all.append((meaning, child))
      // Media RSS puts thumbnails and descriptions inside its groups and files.
      if meaning == .group || meaning == .media { parts.all += self.parts(of: child).all }
    }
    return parts
  }

  private mutating func entry(
    _ element: XMLElement, feedAuthor: String?, base: LinkBase, _ corrections: inout Corrections
  ) -> Entry {
    let parts = parts(of: element)
    let base = base.moved(to: element["xml:base"])
    var entry = Entry()
    entry.guid = parts.first(.guid) { $0.text.filled } ?? element["rdf:about"]?.filled
    entry.url = link(in: parts, base: base) ?? element["rdf:about"]?.asPermalink
    func title(_ element: XMLElement) -> String? { titleHTML(element)?.visibleText(&corrections) }
    entry.title = parts.first(.title, title) ?? parts.first(.otherTitle, title)
    let summary =
      parts.first(.summary, html) ?? parts.first(.otherSummary) { $0.text.filled }
      ?? parts.first(.plainSummary) { $0["type"] == "html" ? $0.text.filled : $0.text.filled?.escapedForHTML }
    entry.summary = summary?.visibleText(&corrections)
    let content = parts.first(.content) { element in html(element).map { (html: $0, base: element["xml:base"]) } }
    entry.content = content?.html ?? summary
    entry.author = author(in: parts) ?? sourceAuthor(in: parts, &corrections) ?? feedAuthor
    func date(_ element: XMLElement) -> Instant? { Entry.date(.string(element.text), &corrections) }
    entry.setDate(
      published: parts.first(.published, date) ?? parts.first(.otherDate, date), updated: parts.first(.updated, date))
    addFilesAndTags(of: parts, to: &entry, base: base)
    if keepsRaw { entry.raw = rawConverter.value(of: element) }
    entry.complete(base: base.moved(to: content?.base), &corrections)
    return entry
  }

  private func link(in parts: Parts, base: LinkBase) -> String? {
    func alternate(_ link: XMLElement) -> String? {
      (link["rel"] ?? "alternate") == "alternate"
        ? link["href"].flatMap(base.moved(to: link["xml:base"]).resolving) : nil
    }
    return parts.first(.link) { base.moved(to: $0["xml:base"]).resolving($0.text) }
      ?? parts.first(.link) { ($0["type"] ?? "html").hasSuffix("html") ? alternate($0) : nil }
      ?? parts.first(.link, alternate)
      ?? parts.first(.guid) { guid in
        let claim = guid["isPermaLink"]?.lowercased()
        return claim == "true" && guid.text.hasPrefix("/")
          ? base.resolving(guid.text) : claim == "false" ? nil : guid.text.asPermalink
      }
  }

  private func addFilesAndTags(of parts: Parts, to entry: inout Entry, base: LinkBase) {
    for (meaning, element) in parts.all {
      var url: String? { (element["url"] ?? element["href"]).flatMap(base.moved(to: element["xml:base"]).resolving) }
      switch meaning {
      case .enclosure, .media, .link:
        guard meaning != .link || element["rel"] == "enclosure" else { continue }
        let length = (element["length"] ?? element["fileSize"]).flatMap { Int($0.withoutOuterSpace) }
        entry.addEnclosure(url, type: element["type"], length: length)
        if element["medium"] == "image" { entry.image = entry.image ?? url }
      case .thumbnail, .image:
        entry.image = entry.image ?? url ?? element.text.asPermalink.flatMap { element.hasChildren ? nil : $0 }
      case .category:
        if let tag = (element["label"]?.filled ?? element["term"] ?? element.text).foldingSpace.filled {
          entry.tags.append(tag)
        }
      case .keywords:
        entry.tags += element.text.split(separator: ",").compactMap { String($0).foldingSpace.filled }
      default: break
      }
    }
  }

  private mutating func author(in parts: Parts) -> String? {
    for meaning in Self.authorMeanings {
      let names = parts[meaning].compactMap { person -> String? in
        guard person.hasChildren else { return Self.name(in: person.text.plainTextFromHTML).filled }
        let details = self.parts(of: person)
        return (details.first(.name) { $0.text.filled } ?? details.first(.email) { $0.text.filled } ?? person.text)
          .foldingSpace.filled
      }
      if !names.isEmpty { return meaning == .otherAuthor ? names[0] : names.joined(separator: ", ") }
    }
    return nil
  }

  /// An entry that an Atom feed has copied from another feed describes that feed in `source`.
  private mutating func sourceAuthor(in parts: Parts, _ corrections: inout Corrections) -> String? {
    guard let source = parts.first(.source, { $0 }), let name = author(in: self.parts(of: source)) else { return nil }
    return corrections.apply() ? name : nil
  }

  /// The name in `ann@example.com (Ann Lee)` or `Ann Lee <ann@example.com>`.
  private static func name(in author: String) -> String {
    guard author.utf8.contains(UInt8(ascii: "@")), author.hasSuffix(")") || author.hasSuffix(">"),
      let open = author.firstIndex(where: { $0 == "(" || $0 == "<" })
    else { return author }
    let outside = String(author[..<open])
    let inside = String(author[open...].dropFirst().dropLast())
    return outside.contains("@") || outside.isEmpty ? inside : outside
  }

  /// Atom says whether a title is HTML. RSS does not, so there `Why <div>?` is taken as text and `<b>Why?</b>` as HTML.
  private func titleHTML(_ element: XMLElement) -> String? {
    guard !isAtom, !element.hasChildren else { return html(element) }
    let text = element.text
    guard text.contains(ascii: "<") else { return text }
    let isHTML = ["</", "/>", "<br", "<img "].contains(where: text.holds)
    return isHTML ? text : text.split(separator: "<", omittingEmptySubsequences: false).joined(separator: "&lt;")
  }

  /// What a text element holds, as HTML.
  private func html(_ element: XMLElement) -> String? {
    let type =
      element["type"]?.lowercased()
      ?? (isAtom && element.name.prefix != "content" && element.name.local != "description" ? "text" : "html")
    if element.hasChildren {
      guard type.hasSuffix("xhtml") || type.hasSuffix("xml") else {
        return element.innerHTML(escapingText: false).filled
      }
      let children = element.children
      let isWrapped = children.count == 1 && children[0].name.local == "div" && children[0].text == element.text
      return (isWrapped ? children[0] : element).innerHTML().filled
    }
    // Other types, and Atom 0.3's `base64` mode, hold a file rather than text.
    guard element["mode"] != "base64" else { return nil }
    if type.hasSuffix("html") || type.hasSuffix("html+xml") { return element.text.filled }
    return type.hasPrefix("text") || !type.contains("/") ? element.text.filled?.escapedForHTML : nil
  }
}
