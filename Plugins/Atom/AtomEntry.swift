import Hashing
import Platform
import PluginKit

/// A record as an `<entry>` of RFC 4287.
enum AtomEntry {
  /// Readers remember it, so it must never change. A `forEach` value counts by its `id` or `url`, as in its feed.
  static func id(of record: JSON) -> Digest {
    let each = record["each"]
    return Digest(of: [record["feed"], JSON(each["id"].text ?? each["url"].text ?? each.text), record["id"]] as JSON)
  }

  /// - Parameter time: in milliseconds since 1970.
  static func xml(of record: JSON, storedAt time: Int) -> Bytes {
    let title = record["title"].filledText ?? record["id"].text ?? ""
    let link = record["url"].string.flatMap(webLink)
    var xml = XMLWriter()
    xml.append(markup: "<entry>\n")
    xml.element("id", text: id(of: record).urn)
    xml.element("title", text: title)
    xml.element("updated", text: Instant(unixMilliseconds: time).iso8601)
    if let published = Instant(record["publishedAt"]) { xml.element("published", text: published.iso8601) }
    if let link { xml.element("link", attribute: "href", link) }
    if let author = record["author"].filledText { xml.author(author) }
    for tag in (record["tags"].array ?? []).compactMap(\.filledText) { xml.element("category", attribute: "term", tag) }
    // An entry needs a link or content.
    if let text = record["summary"].filledText ?? itemList(of: record) ?? (link == nil ? title : nil) {
      xml.element(link == nil ? "content" : "summary", text: text)
    }
    xml.append(markup: "</entry>\n")
    return xml.bytes
  }

  /// Nil for any scheme but http and https, since a reader might run a `javascript:` link.
  private static func webLink(_ url: String) -> String? {
    guard WebAddress(url)?.isHTTP == true else { return nil }
    let escaped = url.unicodeScalars.map { scalar in
      scalar.value <= 0x20 || #""<>\^`{|}"#.unicodeScalars.contains(scalar)
        ? WebAddress.encode(String(scalar)) : String(scalar)
    }
    return escaped.joined()
  }

  /// A line for each item of a batch.
  private static func itemList(of record: JSON) -> String? {
    guard record["kind"] == "batch", let items = record["data"]["items"].array else { return nil }
    let lines = items.map { [$0["title"].filledText ?? $0["id"].text, $0["url"].string].compactMap { $0 } }
    return lines.map { $0.joined(separator: " ") }.joined(separator: "\n")
  }
}

extension Digest {
  /// As a UUID of version 8, whose bits an application chooses.
  var urn: String {
    var bytes = bytes
    bytes[6] = bytes[6] & 0x0F | 0x80
    bytes[8] = bytes[8] & 0x3F | 0x80
    return "urn:uuid:" + [0..<4, 4..<6, 6..<8, 8..<10, 10..<16].map { Bytes(bytes[$0]).hex }.joined(separator: "-")
  }
}
