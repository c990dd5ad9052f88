import PluginKit

/// Headlines, searches and publishers from newsapi.org.
package struct NewsAPI: SourcePlugin {
  package static let name = "newsapi"
  package static let summary = "Headlines, article searches and publishers from NewsAPI"
  package static let every = Duration.seconds(30 * 60)
  package static let budget: Budget? = Budget(quota: Rate(50, per: .seconds(12 * 3600)))
  package static let watch: String? = "[.title, .summary]"

  private let options: Options

  package init(options: Options) { self.options = options }

  package var every: Duration { options.endpoint == .sources ? .seconds(24 * 3600) : Self.every }

  package var behavior: SourceBehavior { SourceBehavior(requests: options.maxPages) }

  package func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    guard options.endpoint != .sources else {
      return context.http.page(request("/top-headlines/sources")) { reply throws(FetchError) in
        Page(try body(of: reply).list("sources"), each: source)
      }
    }
    return context.http.pages(from: (number: 1, read: 0), atMost: options.maxPages) { place in
      request("/" + options.endpoint.rawValue, page: place.number)
    } read: { reply, place throws(FetchError) in
      // The free plan refuses results past the hundredth.
      if place.number > 1, !reply.isSuccess, reply.errorBody["code"] == "maximumResultsReached" { return (Page(), nil) }
      let body = try body(of: reply)
      let articles = try body.list("articles")
      let read = place.read + articles.count
      let hasMore = !articles.isEmpty && read < body["totalResults"].int ?? .max
      return (Page(articles, each: article), hasMore ? (place.number + 1, read) : nil)
    }
  }

  private func request(_ path: String, page: Int? = nil) -> HTTPRequest {
    let query: Parameters = [
      "q": options.endpoint == .sources ? nil : options.q, "country": options.country, "category": options.category,
      "language": options.language, "sources": options.sources.commaSeparated,
      "domains": options.domains.commaSeparated, "excludeDomains": options.excludeDomains.commaSeparated,
      "searchIn": options.searchIn.map(\.rawValue).commaSeparated, "from": options.from, "to": options.to,
      "sortBy": options.endpoint == .everything ? options.sortBy : nil,
      "pageSize": page == nil ? nil : String(options.pageSize), "page": page?.description,
    ]
    return HTTPRequest(base: options.baseURL, path: path, query: query, headers: ["X-Api-Key": options.apiKey])
  }

  private func body(of reply: HTTPReply) throws(FetchError) -> JSON {
    let body = reply.isSuccess ? try reply.json() : reply.errorBody
    if reply.isSuccess && body["status"] != "error" { return body }
    let code = body["code"].string ?? ""
    let isQuota = code == "apiKeyExhausted" || code == "rateLimited"
    throw FetchError(reply, as: isQuota ? .quota : code.hasPrefix("apiKey") ? .auth : nil)
  }

  private func article(_ article: JSON) throws(FetchError) -> Item? {
    guard article["title"] != "[Removed]" else { return nil }
    let url = try article.identifier("url")
    let address = WebAddress(url)
    return Item(
      kind: "article", id: url, title: article["title"].plainText, url: address == nil ? nil : url,
      summary: article["description"].plainText, author: article["author"].plainText,
      image: article["urlToImage"].filledText.flatMap { address?.resolving($0) },
      publishedAt: Instant(article["publishedAt"]),
      data: [
        "source": JSON(article["source"]["name"].filledText), "sourceId": JSON(article["source"]["id"].filledText),
        "content": JSON(article["content"].plainText),
      ])
  }

  private func source(_ source: JSON) throws(FetchError) -> Item? {
    let id = try source.identifier()
    let name = source["name"].plainText
    if let wanted = options.q, !wanted.isEmpty, name?.lowercased().firstRange(of: wanted.lowercased()) == nil {
      return nil
    }
    return Item(
      kind: "source", id: id, title: name, url: source["url"].absoluteURL, summary: source["description"].plainText,
      tags: [source["category"]].compactMap(\.filledText),
      data: JSONObject(["category", "language", "country"].map { ($0, JSON(source[$0].filledText)) }))
  }
}
