import Glibc
import Platform

/// Reads the XML that most programs write, in one pass. `XMLRepair` and libxml2 together take several times as long.
///
/// It gives up on anything unusual: a DOCTYPE, a mistake, a control character, a name that is not ASCII, or a document
/// near any limit. That document is then read the slow way, which gives the same tree wherever both succeed.
struct PlainXMLScanner {
  private typealias Slice = UnsafeBufferPointer<UInt8>

  /// A name as it stands in the document.
  private struct WrittenName {
    let qualified: Slice
    /// 0 if it has no prefix.
    let prefixLength: Int
    let hash: Int

    var prefix: Slice { Slice(rebasing: qualified[..<prefixLength]) }
    var local: Slice { Slice(rebasing: qualified[(prefixLength == 0 ? 0 : prefixLength + 1)...]) }
  }

  /// The most attributes of an element, and the most namespaces. These are searched one by one.
  private static let maxListLength = 64
  private static let maxNames = 256
  private static let noNamespace = 0
  private static let xmlNamespace = 1

  private var cursor: TextCursor
  private let maxDepth: Int
  private var nodes: [XMLTree.Node] = []
  private var names: [XMLName] = []
  private var attributes: [XMLElement.Attribute] = []
  private var text = Bytes()

  private var openElements: [(node: Int, name: Slice, outerBindings: Int)] = []
  private var namespaces: [String?] = [nil, "http://www.w3.org/XML/1998/namespace"]
  private var bindings: [(prefix: Slice, namespace: Int)] = []
  private var writtenAttributes: [(name: WrittenName, value: String)] = []
  /// A hash table of indexes into `names` and `nameKeys`, with -1 for a free slot.
  private var nameSlots = [Int16](repeating: -1, count: 1024)
  private var nameKeys: [(qualified: Slice, namespace: Int)] = []

  /// Returns nil if the document is not plain.
  static func tree(of utf8: Bytes, maxDepth: Int) -> XMLTree? {
    TextCursor.reading(utf8) { cursor in
      var scanner = PlainXMLScanner(cursor, maxDepth: maxDepth)
      guard utf8.count < 1 << 29, scanner.takeDocument() else { return nil }
      return XMLTree(nodes: scanner.nodes, names: scanner.names, attributes: scanner.attributes, text: scanner.text)
    }
  }

  private init(_ cursor: TextCursor, maxDepth: Int) {
    self.cursor = cursor
    self.maxDepth = maxDepth
    text.reserveCapacity(cursor.bytes.count)
    nodes.reserveCapacity(min(cursor.bytes.count / 64, 4096))
  }

  // Each `take` function returns false, or nil, to give up.

  private mutating func takeDocument() -> Bool {
    guard takeSurroundings(), cursor.take("<"), takeStartTag() else { return false }
    while !openElements.isEmpty {
      guard Self.takeCharacters(&cursor, as: .content, into: &text), cursor.take("<"), takeMarkup() else {
        return false
      }
    }
    return takeSurroundings() && cursor.isAtEnd
  }

  /// Takes the white space, comments and instructions before or after the root.
  private mutating func takeSurroundings() -> Bool {
    while true {
      skipSpace()
      guard cursor.isAt(word: "<?") || cursor.isAt(word: "<!") else { return true }
      cursor.place += 1
      guard takeCommentOrInstruction() != nil else { return false }
    }
  }

  /// Takes what follows a `<` inside the root.
  private mutating func takeMarkup() -> Bool {
    if cursor.take("/") { return takeEndTag() }
    guard cursor.isAt("!") || cursor.isAt("?") else { return takeStartTag() }
    if cursor.take(word: "![CDATA[") {
      guard var inside = cursor.take(through: "]]>").map(TextCursor.init) else { return false }
      return Self.takeCharacters(&inside, as: .characterData, into: &text)
    }
    guard let inside = takeCommentOrInstruction() else { return false }
    // `XMLRepair` keeps these line ends, and so they are part of the text.
    text += inside.lazy.filter { $0 == 0x0A }
    return true
  }

  private mutating func takeCommentOrInstruction() -> Slice? {
    if cursor.take(word: "!--") { return cursor.take(through: "-->") }
    guard cursor.take("?"), let inside = cursor.take(through: ">"), inside.last == UInt8(ascii: "?") else { return nil }
    return inside
  }

  // MARK: Tags

  private mutating func takeStartTag() -> Bool {
    guard openElements.count < maxDepth, let name = takeName() else { return false }
    let outerBindings = bindings.count
    let firstAttribute = attributes.count
    guard cursor.isAt(">") || takeAttributes(), let nameIndex = index(of: name, isAttribute: false) else {
      return false
    }
    openElements.append((nodes.count, name.qualified, outerBindings))
    nodes.append(XMLTree.Node(name: nameIndex, attributes: firstAttribute..<attributes.count, textStart: text.count))
    if cursor.take("/") { closeElement() }
    return cursor.take(">")
  }

  private mutating func takeEndTag() -> Bool {
    guard let name = takeName(), name.qualified.hasSameBytes(as: openElements[openElements.count - 1].name) else {
      return false
    }
    closeElement()
    skipSpace()
    return cursor.take(">")
  }

  private mutating func closeElement() {
    let element = openElements.removeLast()
    nodes[element.node].textEnd = text.count
    nodes[element.node].end = nodes.count
    if bindings.count > element.outerBindings { bindings.removeLast(bindings.count - element.outerBindings) }
  }

  private mutating func takeAttributes() -> Bool {
    writtenAttributes.removeAll(keepingCapacity: true)
    while skipSpace(), !cursor.isAt(">"), !cursor.isAt("/") {
      guard writtenAttributes.count < Self.maxListLength, let name = takeName(), let value = takeValue() else {
        return false
      }
      // Two prefixes can stand for one namespace, so equal local names may be one name too.
      let mayBeRepeated = writtenAttributes.contains {
        $0.name.local.hasSameBytes(as: name.local) && ($0.name.prefixLength == 0) == (name.prefixLength == 0)
      }
      guard !mayBeRepeated else { return false }
      writtenAttributes.append((name, value))
    }
    // A namespace also holds for the attributes that stand before its declaration.
    for (name, value) in writtenAttributes where Self.declaresNamespace(name) {
      guard bind(name.prefixLength == 0 ? name.prefix : name.local, to: value) else { return false }
    }
    for (name, value) in writtenAttributes where !Self.declaresNamespace(name) {
      guard let index = index(of: name, isAttribute: true) else { return false }
      attributes.append((names[index], value))
    }
    return true
  }

  /// Takes `="value"`.
  private mutating func takeValue() -> String? {
    skipSpace()
    guard cursor.take("=") else { return nil }
    skipSpace()
    guard var inside = cursor.takeQuoted().map(TextCursor.init) else { return nil }
    if inside.bytes.allSatisfy({ $0 >= 0x20 && $0 != UInt8(ascii: "&") && $0 != 0xEF }) { return inside.bytes.text }
    var value = Bytes()
    return Self.takeCharacters(&inside, as: .attribute, into: &value) ? value.text : nil
  }

  /// Returns whether there was any white space.
  @discardableResult private mutating func skipSpace() -> Bool {
    !cursor.take { $0 == 0x20 || $0 == 0x0A || $0 == 0x09 || $0 == 0x0D }.isEmpty
  }

  // MARK: Names

  private mutating func takeName() -> WrittenName? {
    let start = cursor.place
    var hash = 0
    var prefixLength = 0
    while true {
      guard cursor.byte < 0x80, cursor.byte.startsXMLName else { return nil }
      for byte in cursor.take(while: { $0 < 0x80 && $0 != UInt8(ascii: ":") && $0.continuesXMLName }) {
        hash = hash &* 31 &+ Int(byte)
      }
      guard prefixLength == 0, cursor.take(":") else { break }
      prefixLength = cursor.place - 1 - start
    }
    guard cursor.place - start <= 200 else { return nil }
    return WrittenName(qualified: cursor.passed(since: start), prefixLength: prefixLength, hash: hash)
  }

  private static func declaresNamespace(_ name: WrittenName) -> Bool {
    (name.prefixLength == 0 ? name.qualified : name.prefix).elementsEqual("xmlns".utf8)
  }

  private mutating func bind(_ prefix: Slice, to uri: String) -> Bool {
    // XML reserves some prefixes and namespaces, and has further rules for them.
    let isReserved =
      prefix.starts(with: "xml".utf8) || uri == namespaces[Self.xmlNamespace] || uri == "http://www.w3.org/2000/xmlns/"
    guard !isReserved, uri.utf8.count < 1000, uri.utf8.allSatisfy({ $0 < 0x80 }), prefix.isEmpty || !uri.isEmpty,
      max(bindings.count, namespaces.count) < Self.maxListLength
    else { return false }
    let known = uri.isEmpty ? Self.noNamespace : namespaces.firstIndex(of: uri)
    bindings.append((prefix, known ?? namespaces.count))
    if known == nil { namespaces.append(uri) }
    return true
  }

  private func namespace(of name: WrittenName, isAttribute: Bool) -> Int {
    if name.prefixLength == 0, isAttribute || bindings.isEmpty { return Self.noNamespace }
    if name.prefix.elementsEqual("xml".utf8) { return Self.xmlNamespace }
    return bindings.last { $0.prefix.hasSameBytes(as: name.prefix) }?.namespace ?? Self.noNamespace
  }

  /// The index of the name in `names`, to which it is added if it is new.
  private mutating func index(of name: WrittenName, isAttribute: Bool) -> Int? {
    let namespace = namespace(of: name, isAttribute: isAttribute)
    // The tries are few, so names that are made to collide cannot slow the reading down.
    for attempt in 0..<16 {
      let slot = (name.hash &+ namespace &* 97 &+ attempt &* attempt) & (nameSlots.count - 1)
      let index = Int(nameSlots[slot])
      if index < 0 {
        guard names.count < Self.maxNames else { return nil }
        nameSlots[slot] = Int16(names.count)
        nameKeys.append((name.qualified, namespace))
        let prefix = name.prefixLength == 0 ? nil : name.prefix.text
        names.append(XMLName(local: name.local.text, prefix: prefix, namespace: namespaces[namespace]))
        return names.count - 1
      }
      if nameKeys[index].namespace == namespace, nameKeys[index].qualified.hasSameBytes(as: name.qualified) {
        return index
      }
    }
    return nil
  }

  // MARK: Text

  private enum TextKind {
    /// It ends at a `<`.
    case content
    /// In CDATA, an `&` starts no reference.
    case characterData
    /// Its tabs and line breaks become spaces.
    case attribute
  }

  private static func takeCharacters(_ cursor: inout TextCursor, as kind: TextKind, into text: inout Bytes) -> Bool {
    while true {
      let start = cursor.place
      cursor.skipAhead { word, _ in
        word.controlCharacters | word.equal(to: 0x3C) | word.equal(to: 0x26) | word.equal(to: 0xEF)
      }
      cursor.take { $0 >= 0x20 && $0 != 0x3C && $0 != 0x26 && $0 != 0xEF }
      if cursor.place > start { text.append(contentsOf: cursor.passed(since: start)) }
      let byte = cursor.byte
      if cursor.isAtEnd || (byte == UInt8(ascii: "<") && kind == .content) { return true }
      if byte == UInt8(ascii: "&"), kind != .characterData {
        takeReference(&cursor, into: &text)
        continue
      }
      cursor.place += 1
      switch byte {
      case 0x0D where cursor.byte == 0x0A: break
      case 0x09, 0x0A, 0x0D: text.append(kind == .attribute ? 0x20 : byte == 0x0D ? 0x0A : byte)
      // XML forbids the other control characters, U+FFFE and U+FFFF.
      case ..<0x20: return false
      case 0xEF where cursor.byte == 0xBF && cursor.peek(1) >= 0xBE: return false
      default: text.append(byte)
      }
    }
  }

  private static func takeReference(_ cursor: inout TextCursor, into text: inout Bytes) {
    if cursor.take(word: "&lt;") { return text.append(UInt8(ascii: "<")) }
    if cursor.take(word: "&gt;") { return text.append(UInt8(ascii: ">")) }
    guard let characters = CharacterReference.take(from: &cursor, lenient: false) else {
      cursor.place += 1
      return text.append(UInt8(ascii: "&"))
    }
    for scalar in characters.unicodeScalars where scalar.isAllowedInXML { text += scalar.utf8 }
  }
}

extension Unicode.Scalar {
  var isAllowedInXML: Bool {
    value < 0x20 ? self == "\t" || self == "\n" || self == "\r" : value != 0xFFFE && value != 0xFFFF
  }
}

extension UnsafeBufferPointer<UInt8> {
  fileprivate func hasSameBytes(as other: Self) -> Bool {
    guard count == other.count, let mine = baseAddress, let theirs = other.baseAddress else {
      return isEmpty && other.isEmpty
    }
    return memcmp(mine, theirs, count) == 0
  }
}
