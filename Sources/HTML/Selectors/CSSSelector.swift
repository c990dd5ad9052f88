import Platform

/// A compiled list of CSS selectors, such as `ul > li.product, .offer`.
package final class CSSSelector: Sendable {
  enum Combinator {
    case descendant, child, nextSibling, laterSibling
  }

  /// A combinator and the compound selector after it: `> li.product`.
  struct Step {
    var combinator = Combinator.descendant
    /// In lower case; nil for any.
    var tag: String?
    var tests: [Test] = []
  }

  enum Test {
    case attribute(AttributeTest)
    /// The element is the `step * n + offset`th among its siblings, for some n of 0 or more.
    case position(step: Int, offset: Int, Counting)
    case empty
    /// In lower case.
    case language(String)
    case matches(CSSSelector)
    case not(CSSSelector)
    case has(CSSSelector)
  }

  struct Counting: Hashable {
    let isFromEnd: Bool
    /// Whether only the siblings with the same tag count.
    let isByTag: Bool
  }

  /// One selector of the list.
  struct Path {
    let steps: [Step]
    /// Whether it begins with a combinator, and so starts from an element and not from the root.
    let isRelative: Bool
  }

  let paths: [Path]

  init(paths: [Path]) { self.paths = paths }

  package convenience init(_ source: String) throws(HTMLError) {
    var parser = SelectorParser(source)
    self.init(paths: try parser.wholeSelector())
  }
}

/// A selector, and what to read of each match: `h2` reads its text, and `h2 a @href` an attribute.
package struct CSSQuery: Sendable {
  /// Nil for `@NAME` alone, which reads the element that the query starts from.
  package let selector: CSSSelector?
  /// In lower case.
  package private(set) var attribute: String?

  /// - Parameter isWithinElement: whether it starts from an element, and so may be `@NAME` alone or begin with a
  ///   combinator, as `+ dd` does.
  package init(_ source: String, isWithinElement: Bool = false) throws(HTMLError) {
    var parser = SelectorParser(source)
    (selector, attribute) = try parser.wholeQuery(isWithinElement: isWithinElement)
  }

  /// This query, reading an attribute if it names none.
  package func readingByDefault(attribute name: String) -> CSSQuery {
    var query = self
    query.attribute = attribute ?? name
    return query
  }
}

/// `[name]`, `[name=value]` and their kin. A class and an id are such tests too.
struct AttributeTest {
  enum Comparison {
    case exists, equals, hasWord, hasPrefix, hasSuffix, contains
    /// `|=`: it is the value, or begins with the value and a hyphen.
    case hasLanguagePrefix
  }

  /// HTML compares the values of these attributes in any letter case.
  private static let caseless: Set<String> = [
    "accept", "align", "charset", "dir", "enctype", "hreflang", "http-equiv", "lang", "media", "method", "rel", "rev",
    "scope", "target", "type", "valign",
  ]

  let name: Bytes
  private let comparison: Comparison
  private let value: Bytes
  private let ignoresCase: Bool

  /// - Parameter name: in lower case.
  init(_ name: String, _ comparison: Comparison, _ value: String = "", ignoresCase: Bool? = nil) {
    let ignoresCase = ignoresCase ?? Self.caseless.contains(name)
    self.name = Bytes(name.utf8)
    self.comparison = comparison
    self.value = value.utf8.map { ignoresCase ? $0.asciiLowercased : $0 }
    self.ignoresCase = ignoresCase
  }

  func isPassed(by element: HTMLDocument.Element, of document: HTMLDocument) -> Bool {
    guard let range = document.valueRange(of: name, in: element) else { return false }
    guard range.count >= value.count else { return false }
    let lastStart = range.upperBound - value.count
    func stands(at start: Int) -> Bool { document.holds(value, at: start, ignoringCase: ignoresCase) }
    switch comparison {
    case .exists: return true
    case .equals: return range.count == value.count && stands(at: range.lowerBound)
    case .hasPrefix: return !value.isEmpty && stands(at: range.lowerBound)
    case .hasSuffix: return !value.isEmpty && stands(at: lastStart)
    case .contains: return !value.isEmpty && (range.lowerBound...lastStart).contains(where: stands)
    case .hasLanguagePrefix:
      return stands(at: range.lowerBound)
        && (range.count == value.count || document.bytes[range.lowerBound + value.count] == UInt8(ascii: "-"))
    case .hasWord:
      for start in range.lowerBound...lastStart
      where start == range.lowerBound || document.bytes[start - 1].isASCIISpace {
        guard start == lastStart || document.bytes[start + value.count].isASCIISpace, stands(at: start) else {
          continue
        }
        return !value.isEmpty && !value.contains { $0.isASCIISpace }
      }
      return false
    }
  }
}
