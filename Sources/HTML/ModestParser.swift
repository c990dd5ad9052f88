import CModest
import Platform

/// Modest's HTML5 parser. Its selectors are not used: they hang on a wrong selector, and lack parts of CSS level 3.
final class ModestParser: @unchecked Sendable {
  private typealias Node = UnsafeMutablePointer<myhtml_tree_node_t>

  /// The most tags, texts and attributes in a page.
  private static let mostParts = 2_000_000
  private static let mostAttributes = 1000
  /// A parser keeps the memory of its largest page, so it is used again only after one below this size.
  private static let largestPageForReuse = 512 << 10

  private static let loadedLibrary: Result<modest_library, HTMLError> = {
    var library = modest_library()
    guard let reason = modest_library_load(&library) else { return .success(library) }
    return .failure(
      HTMLError(
        "HTML needs the library Modest, which cannot be loaded (\(String(cString: reason))); "
          + "install it, on Debian as libmodest0"))
  }()

  /// Making a parser takes longer than parsing a small page. Each is used by one thread at a time.
  private static let idle = Locked<[ModestParser]>([])

  private var library: modest_library
  private let engine: UnsafeMutablePointer<myhtml_t>?
  private let tree: UnsafeMutablePointer<myhtml_tree_t>?

  static func parse(_ utf8: Bytes, maxDepth: Int) throws(HTMLError) -> HTMLDocument {
    let parser: ModestParser
    if let used = idle.withLock({ $0.popLast() }) { parser = used } else { parser = try ModestParser() }
    // Browsers drop a NUL in a page's text too.
    let hasNUL = utf8.firstIndex(ofRun: [0]) != nil
    let document = try parser.document(of: hasNUL ? utf8.filter { $0 != 0 } : utf8, maxDepth: maxDepth)
    if max(utf8.count, document.bytes.count, document.nodes.count * 8) < largestPageForReuse {
      idle.withLock { $0.append(parser) }
    }
    return document
  }

  private init() throws(HTMLError) {
    library = try Self.loadedLibrary.get()
    engine = library.myhtml_create()
    tree = library.myhtml_tree_create()
    guard engine != nil, tree != nil, library.myhtml_init(engine, MyHTML_OPTIONS_PARSE_MODE_SINGLE, 1, 0) == 0,
      library.myhtml_tree_init(tree, engine) == 0
    else { throw Self.outOfMemory }
  }

  deinit {
    _ = library.myhtml_tree_destroy(tree)
    _ = library.myhtml_destroy(engine)
  }

  private static let outOfMemory = HTMLError("there is no memory for parsing the page", isLimit: true)
  private static let tooTangled = HTMLError(
    "the page's markup is so tangled that parsing it takes too much time or memory", isLimit: true)

  private static func tooDeep(_ maxDepth: Int) -> HTMLError {
    HTMLError("the page's elements are nested more than \(maxDepth) deep", isLimit: true, isTooDeep: true)
  }

  private func document(of utf8: Bytes, maxDepth: Int) throws(HTMLError) -> HTMLDocument {
    guard !Self.hasManyGrowingEntities(utf8) else { throw Self.tooTangled }
    // Ordinary pages take about a tenth of this time, and of this memory for their text.
    let limits = modest_limits(
      depth: maxDepth, parts: Self.mostParts, attributes_of_tag: Self.mostAttributes,
      text_bytes: (32 << 20) + 4 * utf8.count,
      processor_seconds: 1 + Double(utf8.count) / 5e6)
    switch modest_parse(&library, tree, utf8, utf8.count, limits) {
    case MODEST_PARSED: return try copyTree(maxDepth: maxDepth, sourceSize: utf8.count)
    case MODEST_TOO_DEEP: throw Self.tooDeep(maxDepth)
    case MODEST_TOO_MANY_PARTS:
      throw HTMLError("the page has more than \(Self.mostParts) tags, texts and attributes", isLimit: true)
    case MODEST_TOO_MANY_ATTRIBUTES:
      throw HTMLError("a tag of the page has more than \(Self.mostAttributes) attributes", isLimit: true)
    case MODEST_TOO_TANGLED: throw Self.tooTangled
    default: throw Self.outOfMemory
    }
  }

  /// Two entities are longer when decoded than as written. For every few thousand of them Modest copies the whole text,
  /// and does so within one token, where no callback can stop it.
  private static func hasManyGrowingEntities(_ utf8: Bytes) -> Bool {
    ["&nGt;", "&nLt;"].contains { entity in
      let run = Bytes(entity.utf8)
      var start = 0
      for _ in 0..<10_000 {
        guard let found = utf8.firstIndex(ofRun: run, from: start) else { return false }
        start = found + run.count
      }
      return true
    }
  }

  private func copyTree(maxDepth: Int, sourceSize: Int) throws(HTMLError) -> HTMLDocument {
    var builder = DocumentBuilder(sourceSize: sourceSize)
    var next: Node? = tree?.pointee.document?.pointee.child
    while var node = next {
      let id = node.pointee.tag_id
      if id == MODEST_TEXT {
        if let token = node.pointee.token { builder.addText(Self.bytes(of: token.pointee.str)) }
      } else if id != MyHTML_TAG__COMMENT.rawValue, id != MyHTML_TAG__DOCTYPE.rawValue {
        open(node, in: &builder)
        guard builder.depth <= maxDepth else { throw Self.tooDeep(maxDepth) }
        if let child = node.pointee.child, id != MyHTML_TAG_TEMPLATE.rawValue {
          next = child
          continue
        }
        builder.closeElement()
      }
      while node.pointee.next == nil, builder.depth > 0, let parent = node.pointee.parent {
        builder.closeElement()
        node = parent
      }
      next = node.pointee.next
    }
    return builder.finish()
  }

  private func open(_ node: Node, in builder: inout DocumentBuilder) {
    builder.openElement(tagID: node.pointee.tag_id) {
      library.myhtml_tag_name_by_id(tree, node.pointee.tag_id, nil).map { String(cString: $0) } ?? ""
    }
    var next = node.pointee.token?.pointee.attr_first
    while let attribute = next {
      builder.addAttribute(Self.bytes(of: attribute.pointee.key), value: Self.bytes(of: attribute.pointee.value))
      next = attribute.pointee.next
    }
  }

  private static func bytes(of text: mycore_string_t) -> UnsafeRawBufferPointer {
    UnsafeRawBufferPointer(start: text.data, count: text.data == nil ? 0 : text.length)
  }
}
