import Formats
import Platform
import PluginKit
import Reading

extension Feed {
  /// Reads a reply in whichever dialect it is.
  /// - Parameters:
  ///   - charset: the character set that the user has named.
  ///   - maxSize: the most that a compressed feed may unpack to.
  init(_ reply: HTTPReply, keepsRaw: Bool, charset: String? = nil, maxSize: Int = Limits().bodySize)
    throws(FormatError)
  {
    let contentType = reply.headers["content-type"]
    let base = LinkBase(reply.url)
    let body = try Unpacker(limit: maxSize).decompressed(reply.body)
    var text =
      charset.map { CharacterSets.utf8(body, charset: $0) } ?? CharacterSets.utf8(body, contentType: contentType)
    let opening = Opening(text, contentType: contentType)
    switch opening {
    case .nothing: throw FormatError("expected a feed, but the reply is empty")
    case .json, .bracket:
      let utf8 = charset == nil ? CharacterSets.utf8(ofJSON: body, contentType: contentType) : text
      self = try Feed(json: Document(utf8, format: .json, maxDepth: reply.maxDepth).value, base: base)
      return
    case .markup: break
    case .webPage, .other:
      guard let start = Self.start(afterWarningsIn: text) else { throw Self.notAFeed(text, opening, base: base) }
      text.removeFirst(start)
    }
    var reader = XMLFeedReader(keepsRaw: keepsRaw)
    self = try reader.feed(Self.root(of: text, maxDepth: reply.maxDepth), base: base)
  }

  /// All entries of RSS 2.0 are in its channel, so a feed that ends with the channel is whole even without `</rss>`.
  private static func root(of xml: Bytes, maxDepth: Int) throws(FormatError) -> XMLElement {
    do {
      return try XMLElement(parsing: xml, maxDepth: maxDepth, forgiving: true)
    } catch {
      guard Bytes(xml.suffix(256)).text.withoutOuterSpace.hasSuffix("</channel>"),
        let root = try? XMLElement(parsing: xml + "</rss>".utf8, maxDepth: maxDepth, forgiving: true)
      else { throw error }
      return root
    }
  }

  /// Where the feed starts, if a server's script printed warnings before it.
  private static func start(afterWarningsIn text: Bytes) -> Int? {
    let head = Bytes(text.prefix(8192).map(\.asciiLowercased))
    func place(of words: [String]) -> Int? { words.compactMap { head.firstIndex(ofRun: Bytes($0.utf8)) }.min() }
    guard let start = place(of: ["<rss ", "<rss>", "<feed ", "<feed>", "<rdf:rdf "]) else { return nil }
    return start < place(of: ["<html", "<!doctype html", "<body"]) ?? .max ? start : nil
  }

  private static func notAFeed(_ text: Bytes, _ opening: Opening, base: LinkBase) -> FormatError {
    guard opening == .webPage else {
      // The first cut is between words too, since folding the spaces can bring it into view.
      let beginning = Bytes(text.prefix(2001)).text.shortened(to: 2000).shortened(to: 100)
      return FormatError("this is not a feed; it begins: \(beginning)")
    }
    let page = WebPage(text)
    let title = page.title.map { " (\"\($0.shortened(to: 100))\")" } ?? ""
    let feeds = page.feeds.compactMap(base.resolving)
    let links = feeds.isEmpty ? "it links to none" : "it links to \(feeds.joined(separator: " and "))"
    return FormatError("this is a web page\(title), not a feed; \(links)")
  }
}
