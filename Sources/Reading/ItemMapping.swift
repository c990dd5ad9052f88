import Expressions
import Formats
import Hashing
import Platform
import PluginKit

/// Makes items of JSON values, as `fields` and `kind` say.
package struct ItemMapping {
  /// What the expressions read besides the item.
  package var scope: Scope
  /// What relative URLs start from. Without one, they are dropped.
  package var base: WebAddress?

  private let kind: String
  private let id, title, url, summary, author, image, publishedAt, tags, data: Expression?

  package init(_ options: ItemOptions, in context: PollContext) {
    self.init(fields: options.fields, kind: options.kind, in: context)
  }

  package init(fields: FieldOptions?, kind: String, in context: PollContext) {
    scope = context.scope
    self.kind = kind
    id = fields?.id
    title = fields?.title
    url = fields?.url
    summary = fields?.summary
    author = fields?.author
    image = fields?.image
    publishedAt = fields?.publishedAt
    tags = fields?.tags
    data = fields?.data
  }

  /// An item for each element. An element over which an expression fails becomes an error of the page.
  /// Every such error is kept, since the engine learns from them which items are still there.
  package func page(of elements: [JSON]) -> Page {
    Page(elements) { element throws(FetchError) in try item(element) }
  }

  /// - Parameters:
  ///   - fallbackID: the id of an element that has no id and no URL. Without it, that is a hash of the element.
  ///   - former: the element as the first release read it, if that may differ.
  func item(_ element: JSON, fallbackID: String? = nil, former: JSON? = nil) throws(FetchError) -> Item {
    var corrections = Corrections()
    var result = try item(element, fallbackID: fallbackID, &corrections)
    guard corrections.wereApplied || former.map({ $0 != element }) == true else { return result }
    corrections = Corrections(areOn: false)
    result.formerReading = try? item(former ?? element, fallbackID: fallbackID, &corrections)
    result.id = result.formerReading?.id ?? result.id
    return result
  }

  /// The item with `fields` applied over its record. A field that `fields` leaves out stays as it is.
  package func revised(_ item: Item) throws(FetchError) -> Item {
    var revised = try revised(fieldsOf: item)
    if let former = item.formerReading.flatMap({ try? self.revised(fieldsOf: $0) }) {
      revised.formerReading = former.formerReading ?? former
      revised.id = former.id
    }
    revised.ignoresDateChanges = item.ignoresDateChanges && publishedAt == nil
    if revised.id == item.id { revised.otherIDs = item.otherIDs }
    return revised
  }

  private func revised(fieldsOf item: Item) throws(FetchError) -> Item {
    func withUnmappedFields(_ mapped: Item) -> Item {
      var result = mapped
      result.kind = item.kind
      result.raw = item.raw
      if data == nil { result.data = item.data }
      return result
    }
    var record = item.fields
    record["raw"] = item.raw
    var revised = withUnmappedFields(try self.item(.object(record), fallbackID: item.id))
    revised.formerReading = revised.formerReading.map(withUnmappedFields)
    return revised
  }

  private func item(_ element: JSON, fallbackID: String?, _ corrections: inout Corrections) throws(FetchError) -> Item {
    let link = try text("url", url, of: element)
    let address = absolute(link, &corrections)
    let id = try text("id", self.id, of: element) ?? address ?? link ?? fallbackID ?? Digest(of: element).hex
    do {
      return Item(
        kind: kind,
        id: id,
        title: try text("title", title, of: element, isProse: true),
        url: address,
        summary: try text("summary", summary, of: element, isProse: true),
        author: try text("author", author, of: element),
        image: absolute(try text("image", image, of: element), &corrections),
        publishedAt: Instant(try value("publishedAt", publishedAt, of: element).content, &corrections),
        tags: try value("tags", tags, of: element).tags,
        data: try (data == nil ? element : value("data", data, of: element)).asData,
        raw: element)
    } catch {
      throw error.of(item: id)
    }
  }

  private func value(_ field: String, _ expression: Expression?, of element: JSON) throws(FetchError) -> JSON {
    guard let expression else { return element[field] }
    do {
      return try expression.first(element, in: scope)
    } catch {
      throw FetchError(.expression, "fields.\(field): \(error); the item is \(element.excerpt)")
    }
  }

  /// A list or mapping becomes JSON text if it is the id or an expression gave it, and nil otherwise.
  /// - Parameter isProse: whether the text of an XML element includes that of its children, as in `a <b>good</b> day`.
  private func text(_ field: String, _ expression: Expression?, of element: JSON, isProse: Bool = false)
    throws(FetchError) -> String?
  {
    let found = try value(field, expression, of: element)
    if case .string(let text) = found { return text.isEmpty ? nil : text }
    if found.isNull { return nil }
    return switch (isProse ? found.object?[XMLConverter.fullTextKey] : nil) ?? found.content {
    case .null: nil
    case .string(let text): text.isEmpty ? nil : text
    case .number(let number): number.description
    case let other: expression != nil || field == "id" ? other.description : nil
    }
  }

  private func absolute(_ link: String?, _ corrections: inout Corrections) -> String? {
    guard let link, link.utf8.contains(where: { $0 > 0x20 }) else { return nil }
    let kind = LinkKind(link)
    if kind == .textWithColon, corrections.apply() { return nil }
    if let base { return base.resolving(link) }
    return kind == .relative ? nil : link
  }
}

private enum LinkKind {
  /// It has a scheme, with a host or, as `mailto:` addresses, without one.
  case absolute
  case relative
  /// It only looks as if it had a scheme, like `12:30`, `Note: none`, `C:\a.png` or `example.com:8080`.
  case textWithColon

  init(_ link: String) {
    self = TextCursor.reading(link) { cursor in
      if cursor.isAt(word: "https://") || cursor.isAt(word: "http://") { return .absolute }
      let scheme = cursor.take { $0.isASCIILetter || $0.isASCIIDigit || "+-.".utf8.contains($0) }
      guard !scheme.isEmpty, cursor.take(":") else { return .relative }
      guard scheme[0].isASCIILetter else { return .textWithColon }
      if cursor.isAt(word: "//") { return .absolute }
      let isHost = scheme.contains(UInt8(ascii: ".")) || scheme.elementsEqual("localhost".utf8)
      let isText = scheme.count == 1 || cursor.byte <= 0x20 || (isHost && cursor.byte.isASCIIDigit)
      return isText ? .textWithColon : .absolute
    }
  }
}

extension JSON {
  /// The text of an XML element that has attributes too. Any other value is returned as it is.
  fileprivate var content: JSON { object?["#text"] ?? self }

  fileprivate var tags: [String] { isNull ? [] : (array ?? [self]).compactMap { $0.content.filledText } }

  fileprivate var asData: JSONObject { object ?? ["value": self] }
}
