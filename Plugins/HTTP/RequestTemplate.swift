import Expressions
import PluginKit

/// The options that make up a request, whose templates are filled in for each page.
struct RequestTemplate: Sendable {
  static let queryHelp = "Query parameters. A list repeats its name, and a value that comes out null is left out."

  let url: PerPage<String>
  let query: PerPage<RepeatableParameters>?
  let headers: PerPage<Parameters>?
  var method: String?
  var body: PerPage<JSON>?
  var form: PerPage<RepeatableParameters>?

  /// - Parameter parameter: the query parameter that selects the page.
  func request(at location: PageLocation, parameter: String? = nil, in scope: Scope) throws(FetchError) -> HTTPRequest {
    let page = location.page
    let cursor = scope.variables["cursor"]
    func render<Value>(_ option: PerPage<Value>?, _ name: String) throws(FetchError) -> Value? {
      do { return try option?.value(page: page, in: scope) } catch {
        throw FetchError(.expression, "\(name): \(error)")
      }
    }
    guard let address = try render(url, "url") else { throw FetchError(.expression, "url: it came out null") }
    var request = HTTPRequest(
      address, query: try render(query, "query")?.parameters ?? [:], headers: try render(headers, "headers") ?? [:])
    if let parameter { request.query[parameter] = page.text }
    if let next = location.url { request.follow(link: next) } else { request.dropOverriddenQuery() }
    request.attach(form: try render(form, "form")?.parameters, body: try render(body, "body"))
    request.method = method ?? (request.body == nil ? "GET" : "POST")
    if !page.isNull || cursor != nil || location.url != nil {
      request.pageTokens = [page.text, cursor?.text, location.url].compactMap { $0 }
    }
    return request
  }
}

extension HTTPRequest {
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
