import CXML
import Glibc
import Platform

/// A parsed XML document, in flat arrays. libxml2's strict SAX parser fills them, unless `PlainXMLScanner` has.
final class XMLTree {
  /// An element. Elements are stored in the document's order, so the descendants of one follow it directly.
  struct Node {
    let name: Int
    let attributes: Range<Int>
    /// Where its text, with that of its descendants, starts and ends in `text`.
    let textStart: Int
    var textEnd = 0
    /// The index after its last descendant.
    var end = 0
  }

  /// libxml2 searches its names and the prefixes in scope in time that grows with their number.
  private static let nameLimit = 50_000
  private static let prefixLimit = 256

  @exclusivity(unchecked) private(set) var nodes: [Node] = []
  @exclusivity(unchecked) private(set) var names: [XMLName] = []
  @exclusivity(unchecked) private(set) var attributes: [XMLElement.Attribute] = []
  @exclusivity(unchecked) private(set) var text = Bytes()

  private typealias Text = UnsafePointer<xmlChar>?
  private var maxDepth = 0
  private var parser: xmlParserCtxtPtr?
  private var open: [(node: Int, prefixes: Int)] = []
  /// libxml2 keeps one copy of each name, so two names are equal exactly if their addresses are.
  private var namePlaces: [SIMD4<Int>: Int] = [:]
  private var limitError: FormatError?

  init(nodes: [Node], names: [XMLName], attributes: [XMLElement.Attribute], text: Bytes) {
    self.nodes = nodes
    self.names = names
    self.attributes = attributes
    self.text = text
  }

  /// Parses what `XMLRepair` wrote. With `ignoringRest`, anything may follow the root.
  init(_ xml: Bytes, maxDepth: Int, ignoringRest: Bool) throws(FormatError) {
    self.maxDepth = maxDepth
    guard let count = Int32(exactly: xml.count), count < 1 << 30 else {
      throw FormatError("the XML is larger than 1 GB", isLimit: true)
    }
    text.reserveCapacity(xml.count)
    var handler = Self.makeHandler()
    guard let parser = xmlCreatePushParserCtxt(&handler, Unmanaged.passUnretained(self).toOpaque(), nil, 0, nil) else {
      throw FormatError("there is no memory for an XML parser", isLimit: true)
    }
    defer { xmlFreeParserCtxt(parser) }
    self.parser = parser
    // With no DOCTYPE left, NOENT only decodes `&amp;` in attributes, and HUGE only allows long text.
    let options = [XML_PARSE_NONET, XML_PARSE_NOENT, XML_PARSE_HUGE, XML_PARSE_IGNORE_ENC]
    xmlCtxtUseOptions(parser, Int32(options.reduce(0) { $0 | $1.rawValue }))
    _ = xml.withUnsafeBytes { xmlParseChunk(parser, $0.baseAddress?.assumingMemoryBound(to: CChar.self), count, 1) }
    if let limitError { throw limitError }
    let isWhole = !nodes.isEmpty && open.isEmpty
    guard isWhole, parser.pointee.wellFormed != 0 || ignoringRest else { throw failure(of: parser, in: xml) }
  }

  private func failure(of parser: xmlParserCtxtPtr, in xml: Bytes) -> FormatError {
    guard let root = nodes.first.map({ names[$0.name].qualified }) else {
      let isMarkup = xml.first { !$0.isASCIISpace } == UInt8(ascii: "<")
      return isMarkup ? parserError(parser) : FormatError("expected XML, but the body does not start with a tag")
    }
    guard !open.isEmpty, xml.firstIndex(ofRun: Bytes("</\(root)".utf8)) == nil else { return parserError(parser) }
    return FormatError("the XML is cut off: it ends before </\(root)>")
  }

  private func parserError(_ parser: xmlParserCtxtPtr) -> FormatError {
    guard let error = xmlCtxtGetLastError(parser)?.pointee, let message = error.message else {
      return FormatError("bad XML")
    }
    return FormatError("bad XML at line \(error.line): \(String(cString: message).prefix { $0 != "\n" })")
  }

  private static let isLibraryReady: Bool = {
    xmlInitParser()
    return true
  }()

  private static func from(_ context: UnsafeMutableRawPointer?) -> XMLTree? {
    context.map { Unmanaged<XMLTree>.fromOpaque($0).takeUnretainedValue() }
  }

  private static func makeHandler() -> xmlSAXHandler {
    _ = isLibraryReady
    var handler = xmlSAXHandler()
    handler.initialized = XML_SAX2_MAGIC
    xml_silence(&handler)
    handler.startElementNs = { context, local, prefix, uri, prefixCount, prefixes, attributeCount, _, attributes in
      XMLTree.from(context)?.start(
        local, prefix, uri, prefixes: UnsafeBufferPointer(start: prefixes, count: Int(prefixCount) * 2),
        attributes: UnsafeBufferPointer(start: attributes, count: Int(attributeCount) * 5))
    }
    handler.endElementNs = { context, _, _, _ in XMLTree.from(context)?.end() }
    handler.characters = { context, start, count in
      XMLTree.from(context)?.text.append(contentsOf: UnsafeBufferPointer(start: start, count: Int(count)))
    }
    handler.cdataBlock = handler.characters
    handler.ignorableWhitespace = handler.characters
    return handler
  }

  /// `prefixes` has a prefix and a URI for each; `fields` a name, prefix, URI, start and end for each attribute.
  private func start(
    _ local: Text, _ prefix: Text, _ uri: Text, prefixes: UnsafeBufferPointer<Text>,
    attributes fields: UnsafeBufferPointer<Text>
  ) {
    let first = attributes.count
    for at in stride(from: 0, to: fields.count, by: 5) {
      guard let start = fields[at + 3], let end = fields[at + 4] else { continue }
      let name = place(ofName: fields[at], fields[at + 1], fields[at + 2])
      attributes.append((names[name], UnsafeBufferPointer(start: start, count: end - start).text))
    }
    for at in stride(from: 0, to: prefixes.count, by: 2) { _ = place(ofName: nil, prefixes[at], prefixes[at + 1]) }
    open.append((nodes.count, (open.last?.prefixes ?? 0) + prefixes.count / 2))
    let name = place(ofName: local, prefix, uri)
    nodes.append(Node(name: name, attributes: first..<attributes.count, textStart: text.count))
    if open.count > maxDepth {
      limitError = .tooDeep(maxDepth)
    } else if names.count > Self.nameLimit {
      limitError = FormatError("the XML has more than \(Self.nameLimit) different names", isLimit: true)
    } else if open[open.count - 1].prefixes > Self.prefixLimit {
      limitError = FormatError("the XML has more than \(Self.prefixLimit) namespaces at once", isLimit: true)
    }
    if limitError != nil { xmlStopParser(parser) }
  }

  private func end() {
    guard let place = open.popLast()?.node else { return }
    nodes[place].textEnd = text.count
    nodes[place].end = nodes.count
  }

  private func place(ofName local: Text, _ prefix: Text, _ uri: Text) -> Int {
    let key = SIMD4(Int(bitPattern: local), Int(bitPattern: prefix), Int(bitPattern: uri), 0)
    if let place = namePlaces[key] { return place }
    names.append(XMLName(local: Self.string(local) ?? "", prefix: Self.string(prefix), namespace: Self.string(uri)))
    namePlaces[key] = names.count - 1
    return names.count - 1
  }

  /// A name is cut at 1 KB, since one long namespace would otherwise be copied for each name in it.
  private static func string(_ text: Text) -> String? {
    guard let text else { return nil }
    let count = strnlen(UnsafeRawPointer(text).assumingMemoryBound(to: CChar.self), 1024)
    return UnsafeBufferPointer(start: text, count: count).text
  }
}
