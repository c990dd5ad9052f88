import Formats
import PluginKit

extension Feed {
  /// Reads JSON Feed 1.0 and 1.1.
  init(json feed: JSON, base: LinkBase) throws(FormatError) {
    guard let items = feed["items"].array, !feed["version"].isNull || !feed["title"].isNull else {
      throw FormatError("this is JSON, but not a JSON Feed; the plugin http reads any JSON: \(feed.excerpt)")
    }
    try Self.check(entryCount: items.count)
    let author = Self.author(of: feed).map { String($0.unicodeScalars.prefix(500)) }
    self.init(title: feed["title"].filledText?.foldingSpace.filled)
    for item in items {
      addEntry { corrections in Self.entry(item, feedAuthor: author, base: base, &corrections) }
    }
  }

  private static func entry(_ item: JSON, feedAuthor: String?, base: LinkBase, _ corrections: inout Corrections)
    -> Entry
  {
    func link(_ value: JSON) -> String? { value.string.flatMap(base.resolving) }
    var entry = Entry()
    entry.guid = item["id"].filledText?.filled
    entry.url = link(item["url"]) ?? link(item["external_url"]) ?? entry.guid.flatMap(\.asPermalink)
    entry.title = item["title"].filledText?.foldingSpace.filled
    entry.summary = item["summary"].string?.foldingSpace.filled
    entry.content =
      item["content_html"].string?.filled ?? (item["content_text"].string?.filled ?? entry.summary)?.escapedForHTML
    entry.author = author(of: item) ?? feedAuthor
    entry.image = link(item["image"]) ?? link(item["banner_image"])
    let published = Entry.date(item["date_published"], &corrections)
    entry.setDate(published: published, updated: Entry.date(item["date_modified"], &corrections))
    entry.tags = (item["tags"].array ?? [item["tags"]]).compactMap { $0.filledText?.filled }
    for file in item["attachments"].array ?? [] {
      entry.addEnclosure(link(file["url"]), type: file["mime_type"].string, length: file["size_in_bytes"].int)
    }
    entry.raw = item
    entry.complete(base: base, &corrections)
    return entry
  }

  private static func author(of owner: JSON) -> String? {
    let people = owner["authors"].array ?? owner["author"].array ?? [owner["author"]]
    return people.compactMap { $0["name"].string ?? $0.string }.joined(separator: ", ").foldingSpace.filled
  }
}

extension String {
  /// The id of an entry, if it is a web address.
  var asPermalink: String? { hasPrefix("https://") || hasPrefix("http://") ? self : nil }
}
