import PluginKit

/// Characters and comics from Marvel's API, or from a look-alike, since Marvel has closed it.
package struct Marvel: SourcePlugin {
  package static let name = "marvel"
  package static let summary =
    "Marvel's characters and comics; Marvel closed this API in 2025, so set baseURL or replay"
  package static let every = Duration.seconds(24 * 3600)
  package static let budget: Budget? = Budget(quota: Rate(1000, per: .seconds(24 * 3600)))
  package static let watch: String? = "[.title, .summary, .image, .publishedAt]"

  private let options: Options

  package init(options: Options) { self.options = options }

  package var behavior: SourceBehavior { SourceBehavior(requests: options.id == nil ? options.maxPages : 1) }

  package func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    let stamp = String(context.now.unixMilliseconds)
    let hash = Checksum.md5.hex(of: stamp + options.privateKey + options.publicKey)
    return context.http.pages(from: options.offset, atMost: behavior.requests) { offset throws(FetchError) in
      guard let hash else { throw FetchError(.plugin, "Marvel's signature needs MD5, which this system forbids") }
      return request(offset: offset, signature: ["ts": stamp, "apikey": options.publicKey, "hash": hash])
    } read: { reply, offset throws(FetchError) in
      guard reply.status < 500 else { throw Self.closed(FetchError(reply)) }
      let body = try reply.json()
      if body["data"].isNull, !body["code"].isNull { throw FetchError(reply) }
      let results = try body["data"].list("results")
      let page = Page(results) { result throws(FetchError) in try item(result, attribution: body["attributionText"]) }
      let next = offset + results.count
      return (page, !results.isEmpty && next < body["data"]["total"].int ?? .max ? next : nil)
    }
  }

  private func request(offset: Int, signature: Parameters) -> HTTPRequest {
    let paging: Parameters = options.id == nil ? ["limit": String(options.pageSize), "offset": String(offset)] : [:]
    let query = Parameters(options.filters.entries + paging.entries + signature.entries)
    var request = HTTPRequest(base: options.baseURL, path: options.path, query: query)
    // This also makes the hash a secret, which is masked if an error echoes the signed URL.
    request.volatileParameters = signature.entries.map(\.name)
    return request
  }

  private static func closed(_ error: FetchError) -> FetchError {
    let advice = " (Marvel closed this API in late 2025; set baseURL to a look-alike, or replay a recording)"
    return FetchError(error.kind, error.message + advice, status: error.status)
  }

  private func item(_ result: JSON, attribution: JSON) throws(FetchError) -> Item {
    var item = Item(
      kind: "character", id: try result.identifier(), title: result["name"].plainText,
      url: result["urls"].entry("type", "detail")["url"].absoluteURL.map(Self.withoutTracking),
      summary: result["description"] == "#N/A" ? nil : result["description"].plainText,
      image: Self.image(result["thumbnail"]),
      data: ["modified": JSON(Instant(result["modified"])?.iso8601), "attribution": JSON(attribution.filledText)])
    guard options.endpoint == .comics else {
      item.data["comics"] = result["comics"]["available"]
      return item
    }
    item.kind = "comic"
    item.title = result["title"].plainText
    item.author = result["creators"]["items"].entry("role", "writer")["name"].filledText
    item.publishedAt = Instant(result["dates"].entry("type", "onsaleDate")["date"])
    item.tags = result["characters"]["items"].array?.compactMap { $0["name"].filledText } ?? []
    item.data["series"] = JSON(result["series"]["name"].filledText)
    item.data["issueNumber"] = result["issueNumber"]
    item.data["format"] = JSON(result["format"].filledText)
    item.data["pageCount"] = result["pageCount"]
    item.data["price"] = result["prices"].entry("type", "printPrice")["price"]
    return item
  }

  /// The `utm_` parameters hold the public key.
  private static func withoutTracking(_ url: String) -> String {
    guard let mark = url.firstIndex(of: "?") else { return url }
    let kept = url[mark...].dropFirst().split(separator: "&").filter { !$0.hasPrefix("utm_") }
    return url[..<mark] + (kept.isEmpty ? "" : "?" + kept.joined(separator: "&"))
  }

  private static func image(_ thumbnail: JSON) -> String? {
    guard let path = thumbnail["path"].absoluteURL, let suffix = thumbnail["extension"].filledText,
      !path.hasSuffix("image_not_available")
    else { return nil }
    return (path.hasPrefix("http:") ? "https:" + path.dropFirst("http:".count) : path) + "." + suffix
  }
}

extension JSON {
  /// The first element of a list whose `key` is `value`, in any letter case; else null.
  fileprivate func entry(_ key: String, _ value: String) -> JSON {
    array?.first { $0[key].string?.lowercased() == value.lowercased() } ?? .null
  }
}
