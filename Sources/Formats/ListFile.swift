import JSONValue
import Platform

/// The file of a `forEach`: a list in JSON or YAML, an OPML file, or a value on each line.
package struct ListFile {
  /// A repeated line or feed counts once.
  package private(set) var values: [JSON] = []
  /// What may have been misread.
  package private(set) var warnings: [String] = []

  private static let maxDepth = 256

  /// - Parameter name: the file's path. Its ending tells JSON and YAML from lines.
  package init(_ bytes: Bytes, name: String) throws(FormatError) {
    let utf8 = CharacterSets.utf8(bytes)
    guard !utf8.contains(0) else { throw FormatError("this is binary data, not a list; save it as text or CSV") }
    let ending = FileName(name).ending
    switch Opening(utf8, contentType: nil) {
    case .nothing: break
    case .webPage: throw FormatError("this is a web page, not a list or OPML")
    case .markup: values = try Self.feeds(inOPML: utf8)
    case _ where ending == "json": values = try Self.elements(of: Self.json(utf8))
    case _ where ending == "yaml" || ending == "yml":
      values = try Self.elements(of: YAMLData.value(of: utf8, maxDepth: Self.maxDepth))
    default:
      let list = LineList(utf8, isSavedAsTable: ending == "csv" || ending == "tsv")
      var seen: Set<ByteKey> = []
      values = list.lines.map(Self.withoutFeedScheme).filter { seen.insert(ByteKey($0)).inserted }.map(JSON.string)
      guard list.hasColumns else { return }
      warnings.append(
        "it seems to have several columns, but each whole line is one value; "
          + "keep only one column, or write the list as mappings in JSON or YAML")
    }
  }

  private static func json(_ utf8: Bytes) throws(FormatError) -> JSON {
    do { return try JSON(parsing: utf8, maxDepth: maxDepth) } catch { throw FormatError(error) }
  }

  private static func elements(of value: JSON) throws(FormatError) -> [JSON] {
    guard let elements = value.isNull ? [] : value.array else {
      throw FormatError("expected a list, but the file holds \(value.object == nil ? "a single value" : "a mapping")")
    }
    return elements.filter { !$0.isNull }
  }

  /// A `{url, title}` for each feed, in whichever folder of the outline it is.
  private static func feeds(inOPML utf8: Bytes) throws(FormatError) -> [JSON] {
    let root = try XMLElement(parsing: utf8, maxDepth: maxDepth)
    guard root.name.local.lowercased() == "opml" else {
      throw FormatError("this is XML with the root <\(root.name.qualified)>, not OPML")
    }
    var seen: Set<ByteKey> = []
    return root.descendants.compactMap { outline -> JSON? in
      func attribute(_ name: String) -> String? {
        let text = outline.attributes.first { $0.name.qualified.lowercased() == name }?.value.withoutOuterSpace
        return text?.isEmpty == false ? text : nil
      }
      guard let url = attribute("xmlurl").map(withoutFeedScheme), seen.insert(ByteKey(url)).inserted else { return nil }
      return ["url": .string(url), "title": JSON(attribute("title") ?? attribute("text"))]
    }
  }

  /// Feed readers write `feed://example.com` for an http address, and `feed:https://example.com` for any.
  private static func withoutFeedScheme(_ address: String) -> String {
    TextCursor.reading(address) { cursor in
      guard cursor.take(word: "feed:", anyCase: true) else { return address }
      let hasSlashes = cursor.take(word: "//")
      let hasScheme = cursor.isAt(word: "http://") || cursor.isAt(word: "https://")
      let rest = cursor.take { _ in true }.text
      return hasScheme ? rest : hasSlashes ? "http://" + rest : address
    }
  }
}
