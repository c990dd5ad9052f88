import Formats
import PluginKit

extension Format {
  package static let xml = Format(XMLFormat.self)
}

/// An XML document, as a mapping from the name of its root to the root's value.
enum XMLFormat: FormatKind {
  static let name = "xml"
  static let mediaSubtypes = ["xml"]
  static let endings = ["xml", "rss", "atom", "rdf", "opml"]

  struct Options: PluginOptions {
    @Option("How to read XML.") var xml: XMLOptions?
  }

  struct XMLOptions: PluginOptions {
    @Option("The names of elements that are a list even where there is only one.") var lists: [String] = []
  }

  static func recognizes(_ body: Body) -> Recognition { body.opening == .markup ? .yes : .no }

  static func read(_ body: Body) throws(FormatError) -> BodyContent {
    if body.opening == .nothing { throw FormatError("expected XML, but the body is empty") }
    let listNames = body.options(of: Self.self)?.xml?.lists ?? []
    let root = try XMLElement(parsing: body.utf8(), maxDepth: body.maxDepth)
    var converter = XMLConverter(listNames: listNames, addsFullText: true)
    let document: JSON = [root.name.qualified: converter.value(of: root)]
    var variants = ValueVariants()
    if converter.fullTextLevels > 0 { variants.formerReading = withoutFullText }
    if !listNames.isEmpty {
      // The document itself gains no key, so a root of another name stays an error.
      variants.withAbsentLists = { .object(($0.object ?? [:]).mapValues { adding(listNames, to: $0) }) }
    }
    return .value(document, variants)
  }

  /// The element with an empty list for each of the names that it lacks, and likewise its descendants.
  private static func adding(_ listNames: [String], to element: JSON) -> JSON {
    if let elements = element.array { return .array(elements.map { adding(listNames, to: $0) }) }
    guard var children = element == "" ? [:] : element.object?.mapValues({ adding(listNames, to: $0) }) else {
      return element
    }
    for name in listNames where children[name] == nil { children[name] = [] }
    return .object(children)
  }

  private static func withoutFullText(_ value: JSON) -> JSON {
    if let elements = value.array { return .array(elements.map(withoutFullText)) }
    guard var object = value.object else { return value }
    object[XMLConverter.fullTextKey] = nil
    return .object(object.mapValues(withoutFullText))
  }
}
