import Configuration
import Formats
import HTML
import Reading

/// A configuration for a URL, proposed from its reply: the plugin, where the items are, their fields, the paging.
struct Proposal {
  private static let noID = "no key tells the items apart; set `id` under fields, or an edited item counts as new"
  private static let morePages = "the reply has more pages; raise maxPages to read more than three"

  private let address: WebAddress
  /// The headers that the user has given.
  private let headers: Parameters
  private var plugin = "http"
  /// The lines under `with`.
  private var options: [String] = []
  private(set) var notes: [String] = []

  init(for address: WebAddress, headers: Parameters, reply: HTTPReply) throws(Exit) {
    self.address = address
    self.headers = headers
    if Opening(reply.body, contentType: reply.headers["content-type"]) == .webPage {
      let feeds = WebPage(reply.body).feeds.compactMap { WebAddress(reply.url)?.resolving($0) }
      guard let feed = feeds.first.flatMap(WebAddress.init) else {
        try setPage(reply)
        return
      }
      notes.append("this is a web page; it links to \(feeds.joined(separator: ", "))")
      plugin = "rss"
      setURL(feed)
      return
    }
    let document: Document
    do {
      document = try Document(
        reply.body, format: nil, contentType: reply.headers["content-type"], name: reply.url, maxDepth: 256)
    } catch {
      throw .failure("the reply cannot be read: \(error.description.printableLine)")
    }
    setURL(address)
    notes += document.warnings
    if Self.isFeed(document) { plugin = "rss" } else { setItems(of: document, link: reply.headers["link"]) }
  }

  private mutating func setPage(_ reply: HTTPReply) throws(Exit) {
    let document: HTMLDocument
    do {
      document = try HTMLDocument.parse(CharacterSets.utf8(reply.body, contentType: reply.headers["content-type"]))
    } catch {
      throw .failure("the reply cannot be read: \(error)")
    }
    guard !document.text(of: HTMLDocument.root).isEmpty else {
      throw .failure("this is a web page that links to no feed and has no text; scripts are not run")
    }
    plugin = "html"
    setURL(address)
    guard let guess = PageGuess(document) else {
      return notes.append("this web page repeats no pattern, so it is one item, which is `changed` when its text is")
    }
    notes.append("this is a web page; found \(counted(guess.count, "item")) at \(guess.items)")
    options.append("items: " + guess.items.yamlScalar)
    if !guess.fields.isEmpty { options += ["fields:"] + guess.fields.map { "  \($0.name): \($0.query.yamlScalar)" } }
    if !guess.fields.contains(where: { $0.name == "url" }) { notes.append(Self.noID) }
    guard let next = guess.next else { return }
    options += ["next: " + next.yamlScalar, "maxPages: 3"]
    notes.append(Self.morePages)
  }

  private mutating func setItems(of document: Document, link: String?) {
    guard let list = ListGuess(in: document.value) else {
      return notes.append("the reply holds no list, so all of it is one item, which is `changed` whenever it differs")
    }
    notes.append("found \(counted(list.items.count, "item")) at \(list.path.jqPath)")
    if list.expression != "." { options.append("items: " + list.expression.yamlScalar) }
    setFields(of: list.items)
    setPaging(document.value, link: link)
  }

  var yaml: String {
    let labels = address.host.split(separator: ".").filter { $0.first?.isLetter == true }
    let name = labels.count > 1 ? labels[labels.count - 2].filter { $0.isASCII && ($0.isLetter || $0.isNumber) } : ""
    let head = [
      "feeds:", "  \(name.count < 3 || name == "errors" || name == "health" ? "feed" : name):", "    plugin: \(plugin)",
    ]
    let every = ["rss": "30m", "html": "1h"][plugin] ?? "5m"
    return (head + ["    every: \(every)", "    with:"] + options.map { "      " + $0 }).joined(separator: "\n")
  }

  /// Secrets in the URL become variables, so that the file can be shared.
  private mutating func setURL(_ address: WebAddress) {
    var bare = address
    let entries = (address.encodedQuery ?? "").split(separator: "&").map { entry -> String in
      let name = String(entry.prefix { $0 != "=" })
      let value = String(entry.dropFirst(name.count + 1))
      guard Secrecy(parameter: name, value: value) == .certain else { return String(entry).withBracesPercentEncoded }
      return "\(name)=\(variable(for: name))"
    }
    bare.encodedQuery = nil
    bare.userInfo = nil
    let url = bare.description.withBracesPercentEncoded + (entries.isEmpty ? "" : "?" + entries.joined(separator: "&"))
    options.append("url: " + url.yamlScalar)
    // The page, not the user, has chosen the address of a feed on another origin.
    if address.origin == self.address.origin { setHeaders() }
    guard let user = address.userInfo?.prefix(while: { $0 != ":" }) else { return }
    notes.append("put the password in .env beside the file, as FEED_PASSWORD=…")
    options.append(
      "auth: {basic: {user: \(JSON.string(String(user).withBracesPercentEncoded)), password: \"${FEED_PASSWORD}\"}}")
  }

  private mutating func setHeaders() {
    guard !headers.entries.isEmpty else { return }
    options.append("headers:")
    for (name, value) in headers.entries {
      let text = Secrecy(name: name) == .certain ? variable(for: name) : value.withoutVariablesOrTemplates
      options.append("  \(name.yamlScalar): \(JSON.string(text).description.printableLine)")
    }
  }

  /// The `${NAME}` that stands for a secret parameter or header.
  private mutating func variable(for name: String) -> String {
    let variable = String(name.uppercased().map { $0.isASCII && ($0.isLetter || $0.isNumber) ? $0 : "_" })
    notes.append("put the value of `\(name)` in .env beside the file, as \(variable)=…")
    return "${\(variable)}"
  }

  private mutating func setFields(of items: [JSON]) {
    let guess = FieldGuess(items: items)
    let fields: [Record.Field] = [.id, .title, .url, .summary, .author, .image, .publishedAt, .tags]
    let lines = fields.compactMap { field in guess.expression(for: field).map { "  \(field.name): \($0.yamlScalar)" } }
    if !lines.isEmpty { options += ["fields:"] + lines }
    if guess.expression(for: .id) == nil { notes.append(Self.noID) }
  }

  private mutating func setPaging(_ body: JSON, link: String?) {
    guard let paging = Self.paging(body, link: link, query: address.query) else { return }
    options += ["paginate: " + paging, "maxPages: 3"]
    notes.append(Self.morePages)
  }

  private static func paging(_ body: JSON, link: String?, query: Parameters) -> String? {
    if link?.contains("next") == true { return "link" }
    let values = body.nestedValues(depth: 3).filter { !$0.path.isEmpty }
    func namesNextPage(_ path: [String]) -> Bool {
      path.suffix(2).contains { $0.looseName.contains("next") } || path.last?.looseName == "after"
    }
    if let (path, value) = values.first(where: { namesNextPage($0.path) && $0.value.string?.isEmpty == false }),
      let text = value.string
    {
      let expression = JSON.string(path.jqPath)
      if text.hasPrefix("http") || text.hasPrefix("/") || text.hasPrefix("?") { return "{next: \(expression)}" }
      let params = ["nextpagetoken": "pageToken", "nexttoken": "next_token", "after": "after"]
      return "{token: \(expression), param: \(params[path.last?.looseName ?? ""] ?? "cursor")}"
    }
    let keys = Set(values.filter { $0.value.number != nil }.compactMap { $0.path.last?.looseName })
    if query["page"] == nil && !keys.isDisjoint(with: ["totalpages", "nbpages", "lastpage", "pagecount", "nextpage"]) {
      return "{page: \(body["page"] == 0 ? 0 : 1), param: page}"
    }
    return ["offset", "skip"].first { keys.contains($0) && query[$0] == nil }.map { "{offset: 0, param: \($0)}" }
  }

  private static func isFeed(_ document: Document) -> Bool {
    guard document.format == .xml else { return document.value["version"].string?.contains("jsonfeed.org") == true }
    let root = document.value.object?.first?.key.split(separator: ":").last?.lowercased()
    return root == "rss" || root == "feed" || root == "rdf"
  }

}
