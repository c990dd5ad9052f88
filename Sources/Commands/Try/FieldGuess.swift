import Configuration
import Hashing

/// Guesses, from sample items, which of their keys stand for a record's fields.
struct FieldGuess {
  /// Likely names, the likeliest first, as `looseName` spells them.
  private static let names: [Record.Field: [String]] = [
    .id: ["id", "uuid", "guid", "uid", "objectid", "key", "sha", "slug", "number", "code", "symbol"],
    .title: ["title", "headline", "name", "subject", "displayname", "fullname", "label", "tagname"],
    .url: ["htmlurl", "weburl", "permalink", "url", "link", "href", "uri", "canonicalurl", "homepage", "loc"],
    .summary: [
      "summary", "description", "excerpt", "abstract", "overview", "snippet", "text", "body", "content", "message",
    ],
    .author: ["author", "by", "creator", "username", "user", "owner", "authorname", "byline"],
    .image: [
      "image", "imageurl", "urltoimage", "thumbnail", "thumbnailurl", "picture", "photo", "cover", "coverimage",
    ],
    .publishedAt: [
      "publishedat", "published", "pubdate", "datepublished", "createdat", "created", "date", "time", "timestamp",
      "updatedat", "updated", "lastmod",
    ],
    .tags: ["tags", "categories", "labels", "topics", "keywords"],
  ]
  private static let labelNames = ["metric", "labels", "tags", "dimensions", "stream"]
  private static let tagNames = ["name", "label", "title", "term", "slug"]

  /// The paths to the items' values, up to two levels down, the shallow ones first.
  private let paths: [[String]]
  private let items: [JSON]

  init(items: [JSON]) {
    self.items = Array(items.prefix(100))
    var known: Set<[String]> = []
    let members = self.items.flatMap { ($0.object ?? [:]).prefix(200) }
    let nested = members.flatMap { key, value in (value.object?.keys ?? []).prefix(200).map { [key, $0] } }
    paths = (members.map { [$0.key] } + nested).filter { known.insert($0).inserted }
  }

  /// A jq expression such as `.user.login`; nil if nothing in the items fits the field.
  func expression(for field: Record.Field) -> String? {
    if let path = path(for: field) { return path.jqPath }
    switch field {
    case .id: return path(for: .url).flatMap { fits($0, .id) ? $0.jqPath : nil } ?? idFromLabels
    case .tags: return tagsFromMappings
    default: return nil
    }
  }

  /// A time series has no id, and is known by its labels. Their order may differ from reply to reply.
  private var idFromLabels: String? {
    let path = paths.first { path in
      let labels = values(at: path).filter { $0.object?.values.allSatisfy { $0.string != nil } == true }
      return Self.labelNames.contains(path[path.count - 1].looseName)
        && Set(labels.map { Digest(of: $0) }).count == items.count
    }
    return path.map { $0.jqPath + #" | to_entries | map("\(.key)=\(.value)") | sort | join(",")"# }
  }

  /// For tags such as `[{"name": "bug", "color": "f00"}]`.
  private var tagsFromMappings: String? {
    for path in paths where Self.names[.tags]?.contains(path[path.count - 1].looseName) == true {
      let tags = values(at: path).flatMap { $0.array ?? [] }
      let key = Self.tagNames.first { key in !tags.isEmpty && tags.allSatisfy { $0[key].string != nil } }
      if let key { return "[\(path.jqPath)[]?.\(key)]" }
    }
    return nil
  }

  private func values(at path: [String]) -> [JSON] {
    items.map { item in path.reduce(item) { $0[$1] } }.filter { !$0.isNull && $0 != "" }
  }

  private func path(for field: Record.Field) -> [String]? {
    let fitting = paths.filter { fits($0, field) }
    let wrappers = ["data", "attributes", "properties", "node", "fields", "source"]
    let inner = ["name", "login", "username", "displayname", "url", "rendered", "href"]
    for name in Self.names[field] ?? [] {
      let found = fitting.first { path in
        let first = path[0].looseName
        let last = path[path.count - 1].looseName
        return path.count == 1
          ? first == name : (wrappers.contains(first) && last == name) || (first == name && inner.contains(last))
      }
      if let found { return found }
    }
    let suffixes: [Record.Field: [String]] = [
      .id: ["id"], .url: ["url", "link"], .publishedAt: ["at", "date", "time"], .title: ["title", "name"],
    ]
    return fitting.first { path in
      path.count == 1 && (suffixes[field] ?? []).contains(where: path[0].looseName.hasSuffix)
    }
  }

  private func fits(_ path: [String], _ field: Record.Field) -> Bool {
    let values = values(at: path)
    guard !values.isEmpty else { return false }
    switch field {
    case .id:
      let texts = values.filter { $0.string != nil || $0.number != nil }.compactMap(\.text)
      return Set(texts.map(ByteKey.init)).count == items.count
    case .url, .image: return values.allSatisfy { $0.string.map { $0.hasPrefix("http") || $0.hasPrefix("/") } ?? false }
    case .publishedAt: return values.allSatisfy { ($0.double ?? 1e9) >= 1e8 && Instant($0) != nil }
    case .tags: return values.allSatisfy { $0.array?.allSatisfy { $0.string != nil } ?? false }
    default: return values.allSatisfy { $0.string != nil }
    }
  }
}
