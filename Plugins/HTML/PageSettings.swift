import Formats
import HTML
import PluginKit

/// The options that say how a page is read, as plain values that a feed's polls share.
final class PageSettings: Sendable {
  let items: SelectorOption?
  let empty: CSSSelector?
  let ignored: [CSSSelector]
  let next: CSSQuery?
  /// The fields that take the first match.
  let fields: [(name: String, query: CSSQuery)]
  let tags: CSSQuery?
  let data: [(name: String, query: CSSQuery)]?
  let kind: String
  private let charset: String?

  init(_ options: HTMLSource.Options) {
    let given = options.fields
    let single: KeyValuePairs<String, QueryOption?> = [
      "id": given?.id, "title": given?.title, "url": given?.url, "summary": given?.summary, "author": given?.author,
      "image": given?.image, "publishedAt": given?.publishedAt,
    ]
    items = options.items
    empty = options.empty?.selector
    ignored = options.ignore.map(\.selector)
    next = options.next.map { $0.query.readingByDefault(attribute: "href") }
    fields = single.compactMap { name, option in option.map { (name, $0.query) } }
    tags = given?.tags?.query
    data = given?.data?.entries
    kind = options.kind
    charset = options.charset?.name
  }

  func utf8(of reply: HTTPReply) -> [UInt8] {
    let body = reply.body
    return charset.map { CharacterSets.utf8(body, charset: $0) }
      ?? CharacterSets.utf8(body, contentType: reply.headers["content-type"])
  }
}
