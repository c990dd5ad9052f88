import JSONValue
import Platform

/// Turns XML elements into JSON values.
package struct XMLConverter {
  /// The key for the text of an element in which text and child elements are mixed, all of it in reading order.
  package static let fullTextKey = "#fullText"
  /// Each level of mixed content repeats the text below it. This many levels bound how much larger the value gets.
  private static let maxFullTextLevels = 8

  private let listNames: Set<String>
  private let addsFullText: Bool
  /// How many levels of `#fullText` are nested in the value that was made last. It is 0 if that value has none.
  package private(set) var fullTextLevels = 0

  /// - Parameter listNames: elements that are a list even where there is only one.
  package init(listNames: [String] = [], addsFullText: Bool = false) {
    self.listNames = Set(listNames)
    self.addsFullText = addsFullText
  }

  /// The element's text, or a mapping of its children (a list if repeated), its `@attributes` and its own `#text`.
  package mutating func value(of element: XMLElement) -> JSON {
    fullTextLevels = 0
    guard element.hasChildren || !element.attributes.isEmpty else { return .string(element.text) }
    var object = JSONObject(element.attributes.map { ("@" + $0.name.qualified, .string($0.value)) })
    var ownText = Bytes()
    var lists: [Int: [JSON]] = [:]
    var levelsBelow = 0
    element.forEachPart {
      ownText += $0
    } child: { child in
      let childValue = value(of: child)
      levelsBelow = max(levelsBelow, fullTextLevels)
      if let index = object.place(of: child.name.qualified) {
        lists[index, default: [object[valueAt: index]]].append(childValue)
      } else {
        if isAlwaysList(child.name) { lists[object.count] = [childValue] }
        object[child.name.qualified] = childValue
      }
    }
    for (index, values) in lists { object[valueAt: index] = .array(values) }
    fullTextLevels = levelsBelow
    let text = ownText.text.withoutOuterSpace
    guard !text.isEmpty else { return .object(object) }
    object["#text"] = .string(text)
    if addsFullText, element.hasChildren, levelsBelow < Self.maxFullTextLevels {
      object[Self.fullTextKey] = .string(element.text)
      fullTextLevels += 1
    }
    return .object(object)
  }

  private func isAlwaysList(_ name: XMLName) -> Bool {
    !listNames.isEmpty && (listNames.contains(name.qualified) || listNames.contains(name.local))
  }
}
