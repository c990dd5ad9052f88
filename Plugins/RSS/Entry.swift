import Formats
import Platform
import PluginKit

/// One entry of a feed, whatever its dialect.
struct Entry {
  /// A file that comes with an entry, such as a podcast's sound.
  struct Enclosure {
    let url: String
    let type: String?
    let length: Int?

    var isImage: Bool { type?.hasPrefix("image") == true }
  }

  static let kind = "article"
  private static let enclosureLimit = 100

  var guid: String?
  var url: String?
  var title: String?
  var summary: String?
  /// HTML.
  var content: String?
  var author: String?
  var image: String?
  private(set) var publishedAt: Instant?
  /// Whether the entry has no time of publication, so that `publishedAt` is that of its last update.
  private(set) var isDatedByUpdate = false
  var tags: [String] = []
  var raw = JSON.null
  private(set) var enclosures: [Enclosure] = []

  var isEmpty: Bool {
    guid == nil && url == nil && title == nil && content == nil && publishedAt == nil && enclosures.isEmpty
  }

  /// Reads a date. Some programs write the start of their calendar where they have no date, and that reads as nil.
  static func date(_ value: JSON, _ corrections: inout Corrections) -> Instant? {
    guard let date = Instant(value, &corrections) else { return nil }
    // The midnight of 1 January 1970 may be that of any time zone. Other calendars start in the years 1 and 1601.
    let isUnixZero = abs(date.unixSeconds) <= 14 * 3600 && date.unixSeconds % 900 == 0
    let isZero = isUnixZero || CivilTime(unixSeconds: date.unixSeconds).year <= 1601
    return isZero && corrections.apply() ? nil : date
  }

  mutating func setDate(published: Instant?, updated: @autoclosure () -> Instant?) {
    publishedAt = published ?? updated()
    isDatedByUpdate = published == nil && publishedAt != nil
  }

  /// Skips a repeated file, since feeds list one both as an enclosure and as Media RSS. A length of 0 means unknown.
  mutating func addEnclosure(_ url: String?, type: String?, length: Int?) {
    guard let url, enclosures.count < Self.enclosureLimit, !enclosures.contains(where: { $0.url == url }) else {
      return
    }
    enclosures.append(Enclosure(url: url, type: type?.filled, length: length.flatMap { $0 > 0 ? $0 : nil }))
  }

  /// Fills in a missing summary and image from the content, and makes the links in its content absolute.
  mutating func complete(base: LinkBase, _ corrections: inout Corrections) {
    // HTML without attributes has no link and no image.
    let hasAttributes = content?.contains(ascii: "=") == true
    if hasAttributes { content = content.map(base.resolvingLinks) }
    summary = summary ?? content?.visibleText(&corrections)
    image = image ?? enclosures.first(where: \.isImage)?.url
    if image == nil, hasAttributes { image = content.flatMap(WebPage.firstImage).flatMap(base.resolving) }
    guard tags.count > 1 else { return }
    var seen: Set<String> = []
    tags.removeAll { !seen.insert($0).inserted }
  }

  func item(id: String, source: String?) -> Item {
    let files: [JSON] = enclosures.map { ["url": .string($0.url), "type": JSON($0.type), "length": JSON($0.length)] }
    let data: [JSONObject.Pair] = [
      .init("source", JSON(source)), .init("content", JSON(content)), .init("enclosures", .array(files)),
    ]
    return Item(
      kind: Self.kind, id: id, title: title, url: url, summary: summary, author: author, image: image,
      publishedAt: publishedAt, tags: tags, data: JSONObject(distinct: data), raw: raw)
  }
}

extension String {
  /// The text without white space around it; nil if nothing is left.
  var filled: String? {
    let text = withoutOuterSpace
    return text.isEmpty ? nil : text
  }

  /// Plain text as HTML.
  var escapedForHTML: String {
    var html = Bytes()
    html.append(escapedForHTML: utf8)
    return html.text
  }
}
