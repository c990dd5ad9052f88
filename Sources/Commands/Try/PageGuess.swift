import HTML

/// A guess at the list on a web page: the selector of its items, and those of their fields.
struct PageGuess {
  private static let fewestItems = 3
  /// The tags that hold an item. Paragraphs and headings repeat on any page of prose, which is no list.
  private static let itemTags = "a, article, div, dt, figure, li, section, tr"
  private static let pageFurniture = "nav, footer, aside, [role=navigation], [role=contentinfo], body > header"
  /// For each field, the queries that may give it, the likeliest first.
  private static let candidates: KeyValuePairs = [
    "title": ["h2", "h3", "h4", "h1", "h5", "[class*=title]", "[class*=name]", "a"],
    "url": [":is(h1, h2, h3, h4, h5) a @href", "[class*=title] a @href", "@href", "a @href"],
    "summary": ["p"],
    "image": ["img @src"],
    "publishedAt": ["time @datetime"],
  ]
  private static let nextLinks = ["a[rel~=next] @href", "link[rel~=next] @href", ".next a @href", "a.next @href"]

  let items: String
  let count: Int
  private(set) var fields: [(name: String, query: String)] = []
  private(set) var next: String?

  /// Nil if the page repeats no pattern.
  init?(_ document: HTMLDocument) {
    let search = HTMLSearch(document)
    let groups = Self.groups(in: search)
    let signs = ["[href], :has(a[href])", ":has(h1, h2, h3, h4, h5)"].map { Set(search.matches(of: $0)) }
    let scores = groups.map { Self.score(of: $0.elements, in: search, signs: signs) }
    guard let highest = scores.max(), highest > 0, let place = scores.firstIndex(of: highest) else { return nil }
    let best = groups[place]
    let shorter = String(best.selector.split(separator: " ").last ?? "")
    let isShorterEnough = shorter.contains(".") && search.matches(of: shorter) == search.matches(of: best.selector)
    items = isShorterEnough ? shorter : best.selector
    let elements = search.matches(of: items)
    count = elements.count
    for (name, queries) in Self.candidates {
      let mustDiffer = name == "title" || name == "url"
      let found = queries.first { query in
        let values = search.firstValues(of: query, in: elements)
        return (mustDiffer ? Set(values).count : values.count) * 5 >= elements.count * 4
      }
      if let found { fields.append((name, found)) }
    }
    next = Self.nextLinks.first { !search.firstValues(of: $0, in: [HTMLDocument.root]).isEmpty }
  }

  /// The elements that look alike and have parents that look alike, in the order of the page.
  private static func groups(in search: HTMLSearch) -> [(selector: String, elements: [HTMLDocument.Element])] {
    let document = search.document
    let furniture = Set(search.matches(of: ":is(\(pageFurniture)) *"))
    var selectors: [String] = []
    var members: [String: [HTMLDocument.Element]] = [:]
    for element in search.matches(of: itemTags) where !furniture.contains(element) {
      let selector = document.likeness(of: document.parent(of: element)) + " > " + document.likeness(of: element)
      if members[selector] == nil { selectors.append(selector) }
      members[selector, default: []].append(element)
    }
    return selectors.map { ($0, members[$0] ?? []) }.filter { $0.elements.count >= fewestItems }
  }

  /// Many items with a line or two of text each win over a few large columns, and over a menu of short words.
  /// - Parameter signs: sets of elements that have something which items mostly have.
  private static func score(
    of elements: [HTMLDocument.Element], in search: HTMLSearch, signs: [Set<HTMLDocument.Element>]
  ) -> Double {
    let texts = Set(elements.compactMap { try? search.text(of: $0) }.filter { !$0.isEmpty })
    guard texts.count >= fewestItems else { return 0 }
    let length = Double(texts.reduce(0) { $0 + min($1.utf8.count, 60) }) / Double(texts.count)
    let bonus = signs.reduce(1.0) { $1.contains(elements[elements.count / 2]) ? $0 * 2 : $0 }
    return Double(min(texts.count, 30)) * length * length.squareRoot() * bonus
  }
}

extension HTMLDocument {
  /// An element's tag and first class. The proposal must hold no fetched text that needs an escape, and a class with
  /// a number in it mostly belongs to one item or one build of the site.
  fileprivate func likeness(of element: Element) -> String {
    func isPlain(_ word: some StringProtocol) -> Bool {
      word.first?.isLetter == true && word.allSatisfy { $0.isASCII && ($0.isLetter || $0 == "-" || $0 == "_") }
    }
    let classes = (attribute("class", of: element) ?? "").split(whereSeparator: \.isWhitespace)
    let chosen = classes.first { isPlain($0) && !["odd", "even", "first", "last", "active"].contains($0) }
    return (isPlain(name(of: element)) ? name(of: element) : "*") + (chosen.map { "." + $0 } ?? "")
  }
}

extension HTMLSearch {
  fileprivate func matches(of selector: String) -> [Element] {
    (try? Array(elements(matching: CSSSelector(selector)))) ?? []
  }

  /// The first value in each element that has one which is not empty.
  fileprivate func firstValues(of source: String, in elements: [Element]) -> [String] {
    guard let query = try? CSSQuery(source, isWithinElement: true) else { return [] }
    return elements.compactMap { try? values(of: query, in: $0, atMost: 1).first }.filter { !$0.isEmpty }
  }
}
