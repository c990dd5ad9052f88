import HTML
import JSONValue
import Platform

/// `css(SELECTOR)`, which gives the text or attribute of each match in a string of HTML.
final class Selecting: Node, @unchecked Sendable {
  /// The tags that a parser drops unless they stand in a table.
  private static let tableParts = ["caption", "tbody", "td", "tfoot", "th", "thead", "tr"]

  private let selector: Node
  /// Set where the selector is written out, so that a mistake in it is found at once.
  private let compiled: CSSQuery?

  init(_ selector: Node, at offset: Int) throws {
    self.selector = selector
    compiled = try selector.constant.map(Self.query)
    super.init(at: offset, children: [selector], isSingle: false, usesInput: true)
  }

  override func each(_ input: Traced, _ context: Context, _ emit: Emit) throws {
    try selector.values(input.value, context) { source in
      let run = context.run
      run.place = offset
      if compiled == nil { try run.spend(4 * (source.string?.utf8.count ?? 0)) }
      for value in try Self.values(of: compiled ?? Self.query(source), in: input.value, run) {
        try run.allocate(bytes: 32 + value.utf8.count)
        try emit(Traced(.string(value)))
      }
    }
  }

  private static func query(_ source: JSON) throws -> CSSQuery {
    guard let text = source.string else { throw Failure(source, "is not a CSS selector") }
    do { return try CSSQuery(text) } catch { throw Failure(error.description) }
  }

  private static func values(of query: CSSQuery, in input: JSON, _ run: Run) throws -> [String] {
    // Many items lack the field that holds the HTML.
    if input.isNull { return [] }
    guard let html = input.string else { throw Failure(input, "cannot be searched, as it is not a string of HTML") }
    try run.spend(200 + html.utf8.count >> 2)
    let firstTag = TextCursor.reading(html) { cursor in
      cursor.skipSpace()
      return HTMLTag(from: &cursor)?.name.lowercased() ?? ""
    }
    let page = tableParts.contains(firstTag) ? "<table>" + html : html
    do throws(HTMLError) {
      return try HTMLSearch(HTMLDocument.parse(Bytes(page.utf8))).values(of: query)
    } catch {
      if error.isLimit { throw Limit.html(error.description) }
      throw Failure(error.description)
    }
  }
}
