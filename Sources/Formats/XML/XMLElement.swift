import Platform

/// The name of an element or attribute.
package final class XMLName: Sendable {
  package let local: String
  package let prefix: String?
  /// Nil if it has no namespace, or if the document does not declare the prefix.
  package let namespace: String?
  /// As it was written: `dc:creator`.
  package let qualified: String

  init(local: String, prefix: String?, namespace: String?) {
    self.local = local
    self.prefix = prefix
    self.namespace = namespace
    qualified = prefix.map { "\($0):\(local)" } ?? local
  }
}

/// An element of a parsed XML document.
package struct XMLElement {
  package typealias Attribute = (name: XMLName, value: String)

  private let tree: XMLTree
  private let place: Int

  /// The root of a document in UTF-8. Bare `&`, HTML's entities and control characters are repaired first.
  ///
  /// With `forgiving`, a document that fails is tried again with its tags balanced, and text may follow the root.
  package init(parsing utf8: Bytes, maxDepth: Int, forgiving: Bool = false) throws(FormatError) {
    guard let root = XMLElement(plain: utf8, maxDepth: maxDepth) else {
      try self.init(repairing: utf8, maxDepth: maxDepth, forgiving: forgiving)
      return
    }
    self = root
  }

  /// The fast way of `init(parsing:)`. Returns nil for a document that needs the other.
  package init?(plain utf8: Bytes, maxDepth: Int) {
    guard let tree = PlainXMLScanner.tree(of: utf8, maxDepth: maxDepth) else { return nil }
    self.init(tree, 0)
  }

  /// The slow way of `init(parsing:)`, which reads any document.
  package init(repairing utf8: Bytes, maxDepth: Int, forgiving: Bool = false) throws(FormatError) {
    func parse(balancingTags: Bool) throws(FormatError) -> XMLTree {
      let xml = try XMLRepair.repaired(utf8, balancingTags: balancingTags, maxDepth: maxDepth)
      return try XMLTree(xml, maxDepth: maxDepth, ignoringRest: forgiving)
    }
    place = 0
    do { tree = try parse(balancingTags: false) } catch {
      guard forgiving, let balanced = try? parse(balancingTags: true) else { throw error }
      tree = balanced
    }
  }

  private init(_ tree: XMLTree, _ place: Int) {
    self.tree = tree
    self.place = place
  }

  private var node: XMLTree.Node { tree.nodes[place] }

  package var name: XMLName { tree.names[node.name] }
  /// A small number that all elements of this document with the same name share.
  package var nameIndex: Int { node.name }
  package var attributes: ArraySlice<Attribute> { tree.attributes[node.attributes] }
  package var hasChildren: Bool { node.end > place + 1 }
  package var descendants: [XMLElement] { (place + 1..<node.end).map { XMLElement(tree, $0) } }

  package var children: [XMLElement] {
    var children: [XMLElement] = []
    forEachChild { children.append($0) }
    return children
  }

  package func forEachChild(_ visit: (XMLElement) -> Void) {
    var next = place + 1
    while next < node.end {
      visit(XMLElement(tree, next))
      next = tree.nodes[next].end
    }
  }

  /// The attribute of that qualified name.
  package subscript(attribute: String) -> String? {
    node.attributes.first { tree.attributes[$0].name.qualified == attribute }.map { tree.attributes[$0].value }
  }

  /// Its text with that of its descendants, without white space at either end.
  package var text: String {
    tree.text.withUnsafeBufferPointer {
      UnsafeBufferPointer(rebasing: $0[node.textStart..<node.textEnd]).withoutOuterSpace.text
    }
  }

  /// Its text with that of its descendants, with all white space.
  package var untrimmedText: String { String(decoding: tree.text[node.textStart..<node.textEnd], as: UTF8.self) }

  /// Its content, written out as HTML. With `escapingText` off, its own text is taken to be HTML already.
  package func innerHTML(escapingText: Bool = true) -> String {
    var html = Bytes()
    writeContent(to: &html, escapingText: escapingText)
    return html.withUnsafeBufferPointer { $0.withoutOuterSpace.text }
  }

  /// Visits its own text and its children in the document's order.
  func forEachPart(text: (ArraySlice<UInt8>) -> Void, child: (XMLElement) -> Void) {
    var start = node.textStart
    for element in children {
      text(tree.text[start..<element.node.textStart])
      child(element)
      start = element.node.textEnd
    }
    text(tree.text[start..<node.textEnd])
  }

  private func writeContent(to html: inout Bytes, escapingText: Bool) {
    forEachPart { text in
      if escapingText { html.append(escapedForHTML: text) } else { html += text }
    } child: { child in
      html += "<\(child.name.local)".utf8
      for (name, value) in child.attributes {
        html += " \(name.qualified)=\"".utf8
        html.append(escapedForHTML: value.utf8)
        html.append(UInt8(ascii: "\""))
      }
      html.append(UInt8(ascii: ">"))
      child.writeContent(to: &html, escapingText: true)
      if !HTMLTag.isVoid(child.name.local) { html += "</\(child.name.local)>".utf8 }
    }
  }
}

extension Bytes {
  /// Appends text so that HTML reads it as text.
  package mutating func append(escapedForHTML text: some Sequence<UInt8>) {
    for byte in text {
      switch byte {
      case UInt8(ascii: "&"): self += "&amp;".utf8
      case UInt8(ascii: "<"): self += "&lt;".utf8
      case UInt8(ascii: ">"): self += "&gt;".utf8
      case UInt8(ascii: "\""): self += "&quot;".utf8
      default: append(byte)
      }
    }
  }
}
