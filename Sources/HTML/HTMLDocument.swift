import Platform

/// A parsed page. Its nodes stand in one array in the order of the page, so the descendants of a node are a range.
package struct HTMLDocument: Sendable {
  /// An element's place in the document.
  package typealias Element = Int

  struct Node {
    /// Its place in `tags`; negative for a text and for the root.
    var tag: Int
    var parent: Int
    /// The place after its last descendant.
    var end: Int
    /// For an element, its places in `attributes`. For a text, its place in `bytes`.
    var content: Range<Int>

    static let textTag = -1
    static let rootTag = -2

    var isElement: Bool { tag >= 0 }
  }

  struct Attribute {
    let name: Range<Int>
    let value: Range<Int>
  }

  /// The document itself, which is the parent of `<html>`.
  package static let root: Element = 0

  var nodes: [Node] = []
  var attributes: [Attribute] = []
  /// The names of the elements that occur, in lower case, and how each is shown.
  var tags: [String] = []
  var layouts: [Layout] = []
  /// All texts, and the names and values of all attributes.
  var bytes = Bytes()

  /// Parses UTF-8 as a browser does. The content of a `<template>` is left out, since it is no part of the page.
  package static func parse(_ utf8: [UInt8], maxDepth: Int = 256) throws(HTMLError) -> HTMLDocument {
    try ModestParser.parse(utf8, maxDepth: maxDepth)
  }

  /// In lower case; empty for the root.
  package func name(of element: Element) -> String { nodes[element].isElement ? tags[nodes[element].tag] : "" }

  package func parent(of element: Element) -> Element { nodes[element].parent }

  /// - Parameter name: in lower case.
  package func attribute(_ name: String, of element: Element) -> String? {
    valueRange(of: Bytes(name.utf8), in: element).map { String(decoding: bytes[$0], as: UTF8.self) }
  }

  /// The elements with this name, given in lower case.
  package func all(named name: String) -> [Element] {
    tags.firstIndex(of: name).map { tag in nodes.indices.filter { nodes[$0].tag == tag } } ?? []
  }

  /// The text of `<title>`; nil if there is none. The titles within a picture in SVG do not count.
  package var title: String? {
    let text = all(named: "title").first { element in
      !sequence(first: element) { $0 == Self.root ? nil : parent(of: $0) }.contains { name(of: $0) == "svg" }
    }
    .map { self.text(of: $0) }
    return text == "" ? nil : text
  }

  /// The address in `<base href>`, as written.
  package var baseLink: String? { all(named: "base").lazy.compactMap { attribute("href", of: $0) }.first }

  /// The document without these elements and all within them.
  /// - Parameter elements: in the order of the page.
  package func removing(_ elements: some Sequence<Element>) -> HTMLDocument {
    var isRemoved = [Bool](repeating: false, count: nodes.count)
    for element in elements where !isRemoved[element] {
      for place in element..<nodes[element].end { isRemoved[place] = true }
    }
    var newPlaces = [0]
    newPlaces.reserveCapacity(nodes.count + 1)
    for place in nodes.indices { newPlaces.append(newPlaces[place] + (isRemoved[place] ? 0 : 1)) }
    var result = self
    result.nodes = nodes.indices.compactMap { place in
      guard !isRemoved[place] else { return nil }
      var node = nodes[place]
      node.parent = newPlaces[node.parent]
      node.end = newPlaces[node.end]
      return node
    }
    return result
  }

  /// Where the value of an element's attribute stands in `bytes`. Of two with one name, the first counts.
  func valueRange(of name: Bytes, in element: Element) -> Range<Int>? {
    for place in nodes[element].content {
      let attribute = attributes[place]
      // SVG has names such as `viewBox`.
      if attribute.name.count == name.count, holds(name, at: attribute.name.lowerBound, ignoringCase: true) {
        return attribute.value
      }
    }
    return nil
  }

  /// Whether `bytes` has this text at a place. With `ignoringCase`, it must be given in lower case.
  func holds(_ text: Bytes, at start: Int, ignoringCase: Bool) -> Bool {
    for offset in text.indices {
      let byte = bytes[start + offset]
      if (ignoringCase ? byte.asciiLowercased : byte) != text[offset] { return false }
    }
    return true
  }

  func firstChild(of element: Element) -> Element? { firstElement(from: element + 1, within: element) }

  func nextSibling(of element: Element) -> Element? {
    firstElement(from: nodes[element].end, within: nodes[element].parent)
  }

  private func firstElement(from start: Int, within parent: Element) -> Element? {
    (start..<nodes[parent].end).first { nodes[$0].isElement }
  }
}
