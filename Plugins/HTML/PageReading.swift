import HTML
import Platform
import PluginKit
import Reading

/// Makes the items of one reply, and finds the address of the next page.
struct PageReading {
  /// The attributes whose values are links.
  private static let linkAttributes: Set<String> = ["href", "src", "action", "poster"]

  private let settings: PageSettings
  private let context: PollContext
  private let reply: HTTPReply
  private let search: HTMLSearch
  private let title: String?
  private let base: WebAddress?

  init(_ reply: HTTPReply, settings: PageSettings, context: PollContext) throws(FetchError) {
    let utf8 = settings.utf8(of: reply)
    // A broken server sends an empty reply, which is no change of the page.
    guard !utf8.allSatisfy(\.isASCIISpace) else {
      throw FetchError(.decoding, "the reply is empty", status: reply.status)
    }
    guard !utf8.prefix(512).contains(0), !utf8.starts(with: "%PDF-".utf8) else {
      throw FetchError(.decoding, "the reply is binary data, not a web page", status: reply.status)
    }
    self.settings = settings
    self.context = context
    self.reply = reply
    do throws(HTMLError) {
      var search = HTMLSearch(try HTMLDocument.parse(utf8, maxDepth: context.limits.depth))
      title = search.document.title
      let address = WebAddress.base(reply.url)
      base = search.document.baseLink.flatMap { address?.resolving($0) }.flatMap(WebAddress.base) ?? address
      var ignored: [HTMLDocument.Element] = []
      for selector in settings.ignored { ignored += try search.elements(matching: selector) }
      if !ignored.isEmpty { search = HTMLSearch(search.document.removing(ignored.sorted())) }
      self.search = search
    } catch {
      throw FetchError(error)
    }
  }

  func read(isFirst: Bool) throws(FetchError) -> (page: Page, next: String?) {
    let elements: [JSON]
    let next: String?
    let isRightlyEmpty: Bool
    do throws(HTMLError) {
      if let items = settings.items {
        elements = try search.elements(matching: items.selector).map { item throws(HTMLError) in
          .object(try fields(of: item, text: item))
        }
      } else {
        elements = [try wholePage(isFirst: isFirst)]
      }
      isRightlyEmpty = try elements.isEmpty ? showsEmptyList() : false
      next = try elements.isEmpty ? nil : nextAddress()
    } catch {
      throw FetchError(error)
    }
    if elements.isEmpty, isFirst, !isRightlyEmpty { throw noItems }

    var mapping = ItemMapping(fields: nil, kind: settings.kind, in: context)
    mapping.base = base
    var page = mapping.page(of: elements)
    for place in page.items.indices { page.items[place].data = page.items[place].raw["data"].object ?? [:] }
    if settings.items == nil, settings.data == nil, page.items.first?.data["text"] == "" {
      page.warnings = ["the page has no text. If scripts build it, no change will be seen, since they are not run"]
    }
    if settings.items == nil, let former = context.formerFeed, page.items.first?.id == context.feed {
      page.items[0].otherIDs = { [OtherID(former, needsSameContent: false)] }
    }
    return (page, next)
  }

  private var noItems: FetchError {
    let page = title.map { "the page \"\($0.shortened(to: 100))\"" } ?? "the page"
    return FetchError(
      .decoding,
      "items: \((settings.items?.source ?? "").quoted) matches nothing on \(page). It may have been redesigned, or be "
        + "built by scripts, which are not run. If its list can be empty, set empty to a selector that shows so",
      status: reply.status)
  }

  private func showsEmptyList() throws(HTMLError) -> Bool {
    guard let empty = settings.empty else { return false }
    return try !search.elements(matching: empty).isEmpty
  }

  private func nextAddress() throws(HTMLError) -> String? {
    guard let query = settings.next, let link = try search.values(of: query, atMost: 1).first?.withoutOuterSpace
    else { return nil }
    // On the last page a button that is switched off may lead to `#`, which `<base>` would turn into another page.
    return link.isEmpty || link.hasPrefix("#") ? nil : base?.resolving(link) ?? link
  }

  private func wholePage(isFirst: Bool) throws(HTMLError) -> JSON {
    let root = HTMLDocument.root
    var item: JSONObject = [
      "id": .string(isFirst ? context.feed : reply.url), "title": JSON(title), "url": .string(reply.url),
    ]
    for (name, value) in try fields(of: root, text: search.document.all(named: "body").first ?? root)
    where name != "id" || !value.isNull {
      item[name] = value
    }
    return .object(item)
  }

  /// - Parameter text: the element that gives `data.text`.
  private func fields(of item: HTMLDocument.Element, text: HTMLDocument.Element) throws(HTMLError) -> JSONObject {
    var members = try firstValues(of: settings.fields, in: item)
    if let tags = settings.tags {
      members.append(("tags", .array(try search.values(of: tags, in: item).map(JSON.string))))
    }
    if let queries = settings.data {
      members.append(("data", .object(JSONObject(distinct: try firstValues(of: queries, in: item)))))
    } else {
      members.append(("data", ["text": .string(try search.text(of: text, inLines: true))]))
    }
    return JSONObject(distinct: members)
  }

  private func firstValues(of queries: [(name: String, query: CSSQuery)], in item: HTMLDocument.Element)
    throws(HTMLError) -> [JSONObject.Member]
  {
    var members: [JSONObject.Member] = []
    members.reserveCapacity(queries.count + 2)
    for (name, query) in queries {
      var value = try search.values(of: query, in: item, atMost: 1).first
      if let link = value, !link.isEmpty, let attribute = query.attribute, Self.linkAttributes.contains(attribute) {
        value = base?.resolving(link) ?? link
      }
      members.append((name, JSON(value)))
    }
    return members
  }
}

extension FetchError {
  fileprivate init(_ error: HTMLError) {
    self.init(error.isLimit ? .limit : .decoding, error.description + (error.isTooDeep ? " (limits.depth)" : ""))
  }
}
