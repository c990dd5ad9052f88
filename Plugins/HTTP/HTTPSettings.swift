import Auth
import Expressions
import PluginKit
import Reading

/// The options of `http` as plain values, worked out once and shared by a feed's polls.
///
/// Reading an `@Option` looks up generic metadata at run time, which is too slow to do for each request.
final class HTTPSettings: Sendable {
  let reading: ReadingOptions
  let paging: Paging?
  let maxPages: Int
  let isMaxPagesSet: Bool
  let cursor: CursorSource?
  let error: Expression?
  /// Whether an unchanged body means unchanged items.
  let isDecidedByBody: Bool

  private let url: PerPage<String>
  private let method: String?
  private let query: PerPage<Parameters>?
  private let headers: PerPage<Parameters>?
  private let body: PerPage<JSON>?
  private let form: PerPage<Parameters>?
  private let authenticator: (any Authenticator)?
  private let tls: TLSFiles
  private let proxy: String?

  /// The expressions of the option `cursor`, of which one is set.
  struct CursorSource {
    let value: Expression?
    let next: Expression?
  }

  init(_ options: HTTP.Options) {
    reading = options.reading
    paging = options.paginate
    maxPages = options.maxPages
    isMaxPagesSet = options.$maxPages
    cursor = options.cursor.map { CursorSource(value: $0.value, next: $0.next) }
    error = options.error
    isDecidedByBody = options.isDecidedByBody
    url = options.url
    method = options.method
    query = options.query
    headers = options.headers
    body = options.body
    form = options.form
    authenticator = options.auth?.authenticator
    tls = TLSFiles(ca: options.tls?.ca, cert: options.tls?.cert, key: options.tls?.key)
    proxy = options.proxy
  }

  /// Whether an expression reads the whole body, which must then be parsed in one piece.
  var readsWholeBody: Bool { error != nil || cursor?.next != nil || paging?.expression != nil }

  /// The request for one page.
  func request(at location: PageLocation, in scope: Scope) throws(FetchError) -> HTTPRequest {
    let page = location.page
    let cursor = scope.variables["cursor"]
    func render<Value>(_ option: PerPage<Value>?, _ name: String) throws(FetchError) -> Value? {
      do { return try option?.value(page: page, in: scope) } catch {
        throw FetchError(.expression, "\(name): \(error)")
      }
    }
    guard let address = try render(url, "url") else { throw FetchError(.expression, "url: it came out null") }
    var request = HTTPRequest(
      address, query: try render(query, "query") ?? [:], headers: try render(headers, "headers") ?? [:])
    request.authenticator = authenticator
    request.readsBodyInPieces = true
    if let name = paging?.parameter { request.query[name] = page.text }
    if let next = location.url { request.follow(link: next) } else { request.dropOverriddenQuery() }

    if let form = try render(form, "form") {
      request.attach(Array(form.encoded.utf8), as: "application/x-www-form-urlencoded")
    } else if let body = try render(body, "body") {
      let text = body.string.map { Array($0.utf8) }
      request.attach(text ?? body.serialized, as: text == nil ? "application/json" : "text/plain; charset=utf-8")
    }
    request.method = method ?? (request.body == nil ? "GET" : "POST")
    request.tls = tls
    request.proxy = proxy
    if paging != nil || cursor != nil {
      request.pageTokens = [page.text, cursor?.text, location.url].compactMap { $0 }
    }
    // With any other method than GET, a matching validator gives 412 instead of 304.
    request.isConditional = request.method == "GET" && isDecidedByBody
    return request
  }
}

extension HTTPRequest {
  fileprivate mutating func attach(_ bytes: [UInt8], as type: String) {
    body = bytes
    headers.setUnlessGiven("Content-Type", type)
  }

  /// A URL that was copied from a browser may hold `page=1`, and many services read the first of two.
  fileprivate mutating func dropOverriddenQuery() {
    guard !query.entries.isEmpty, url.utf8.contains(UInt8(ascii: "?")), var address = WebAddress(url) else { return }
    let own = address.query.entries
    let kept = own.filter { query[$0.name] == nil }
    guard kept.count < own.count else { return }
    address.query = Parameters(kept)
    url = address.description
  }

  /// Points the request at a URL that a reply gave. On the same origin it keeps the query entries that the URL lacks,
  /// since services leave the key out of their links.
  fileprivate mutating func follow(link next: String) {
    if let target = WebAddress(next), target.origin == WebAddress(url)?.origin {
      let present = Set(target.query.entries.map(\.name))
      query.entries.removeAll { present.contains($0.name) }
    } else {
      query = [:]
    }
    url = next
  }
}
