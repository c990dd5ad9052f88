import Platform
import PluginKit

/// What the relative links of a feed start from: its own address, or an `xml:base`.
struct LinkBase {
  /// A base is copied into every link, so a huge one would multiply the feed's size.
  private static let longest = 512

  private var address: WebAddress?

  init(_ url: String) { address = WebAddress.base(url) }

  /// The base inside an element with this `xml:base`.
  func moved(to base: String?) -> LinkBase {
    guard let url = base.flatMap(resolving), url.utf8.count <= Self.longest, WebAddress(url) != nil else { return self }
    return LinkBase(url)
  }

  /// The absolute URL. Nil for one that is empty, or is code rather than an address.
  func resolving(_ link: String) -> String? {
    guard let link = link.filled else { return nil }
    if TextCursor.reading(link, { $0.isAt(word: "https://") || $0.isAt(word: "http://") }) { return link }
    let url = address?.resolving(link)
    let scheme = url?.prefix { $0 != ":" }.lowercased()
    return ["javascript", "vbscript", "data"].contains(scheme) ? nil : url
  }

  /// The HTML with each relative `href`, `src` and `poster` made absolute, so that it can be shown elsewhere.
  func resolvingLinks(in html: String) -> String {
    TextCursor.reading(html) { cursor in
      guard let origin = cursor.bytes.baseAddress else { return html }
      let bytes = cursor.bytes
      var result = Bytes()
      var copied = 0
      while !cursor.isAtEnd, result.count < bytes.count * 8 + 1024 {
        cursor.skip(to: "<")
        let tag = HTMLTag(from: &cursor) { name, value in
          guard Self.isRelativeLink(name, value), let start = value.baseAddress.map({ $0 - origin }),
            let url = address?.resolving(value.text)
          else { return }
          result += bytes[copied..<start]
          // The base's own path may hold a quote.
          for byte in url.utf8 { result += byte == UInt8(ascii: "'") ? Bytes("%27".utf8) : [byte] }
          copied = start + value.count
        }
        if tag == nil { cursor.take("<") }
      }
      return copied == 0 ? html : (result + bytes[copied...]).text
    }
  }

  private static func isRelativeLink(_ name: UnsafeBufferPointer<UInt8>, _ value: UnsafeBufferPointer<UInt8>) -> Bool {
    var value = TextCursor(value.withoutOuterSpace)
    guard !value.isAtEnd, !value.isAt("#") else { return false }
    value.take { $0 != UInt8(ascii: ":") && $0 != UInt8(ascii: "/") && $0 != UInt8(ascii: "?") }
    return !value.isAt(":") && ["href", "src", "poster"].contains(name.text.lowercased())
  }
}
