/// Makes an `HTMLDocument` of the nodes of a tree, given in the order of the page.
struct DocumentBuilder {
  /// The number of open elements.
  private(set) var depth = 0

  private var document = HTMLDocument()
  private var current = HTMLDocument.root
  /// By the parser's id of a tag, its place in the document's `tags`.
  private var tagsByID: [Int?] = []

  init(sourceSize: Int) {
    document.bytes.reserveCapacity(sourceSize)
    document.nodes.reserveCapacity(sourceSize / 32)
    document.nodes.append(HTMLDocument.Node(tag: HTMLDocument.Node.rootTag, parent: 0, end: 1, content: 0..<0))
  }

  /// - Parameter name: is called only for the first element with that id.
  mutating func openElement(tagID: Int, name: () -> String) {
    if tagID >= tagsByID.count { tagsByID += repeatElement(nil, count: tagID + 1 - tagsByID.count) }
    let tag = tagsByID[tagID] ?? addTag(name().lowercased())
    tagsByID[tagID] = tag
    let start = document.attributes.count
    document.nodes.append(HTMLDocument.Node(tag: tag, parent: current, end: 0, content: start..<start))
    current = document.nodes.count - 1
    depth += 1
  }

  /// Adds an attribute to the element that has just been opened.
  mutating func addAttribute(_ name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer) {
    let attribute = HTMLDocument.Attribute(name: store(name), value: store(value))
    document.attributes.append(attribute)
    let start = document.nodes[current].content.lowerBound
    document.nodes[current].content = start..<document.attributes.count
  }

  mutating func addText(_ text: UnsafeRawBufferPointer) {
    let node = HTMLDocument.Node(
      tag: HTMLDocument.Node.textTag, parent: current, end: document.nodes.count + 1, content: store(text))
    document.nodes.append(node)
  }

  mutating func closeElement() {
    let end = document.nodes.count
    document.nodes[current].end = end
    current = document.nodes[current].parent
    depth -= 1
  }

  mutating func finish() -> HTMLDocument {
    closeElement()
    return document
  }

  private mutating func addTag(_ name: String) -> Int {
    document.tags.append(name)
    document.layouts.append(Layout(ofTag: name))
    return document.tags.count - 1
  }

  private mutating func store(_ text: UnsafeRawBufferPointer) -> Range<Int> {
    let start = document.bytes.count
    document.bytes.append(contentsOf: text.assumingMemoryBound(to: UInt8.self))
    return start..<document.bytes.count
  }
}
