import Platform

/// Rewrites sloppy XML into what a strict parser takes, since libxml2's own recovery silently corrupts text.
///
/// It also takes the DOCTYPE out and expands its entities itself. So libxml2 never sees one, and cannot load anything.
struct XMLRepair {
  /// libxml2 compares every attribute of an element with every other.
  static let attributeLimit = 512
  private static let entityDepthLimit = 16

  private var output = Bytes()
  private var entities: [String: Bytes] = [:]
  /// How many more bytes entities may add.
  private var allowance: Int
  private var entityDepth = 0
  private var balancer: TagBalancer?

  /// With `balancingTags`, loose HTML inside the document is made well-formed too. A cut-off document stays cut off.
  static func repaired(_ utf8: Bytes, balancingTags: Bool, maxDepth: Int) throws(FormatError) -> Bytes {
    var repair = XMLRepair(allowance: max(utf8.count, 1 << 20))
    repair.balancer = balancingTags ? TagBalancer(maxDepth: maxDepth) : nil
    repair.output.reserveCapacity(utf8.count + 256)
    try TextCursor.reading(utf8) { cursor throws(FormatError) in try repair.content(&cursor) }
    return repair.output
  }

  private init(allowance: Int) { self.allowance = allowance }

  private mutating func content(_ cursor: inout TextCursor) throws(FormatError) {
    while true {
      output += cursor.take { $0 > 0x3E ? $0 != 0xEF && $0 != 0x5D : $0 >= 0x20 && $0 != 0x3C && $0 != 0x26 }
      if cursor.isAtEnd { return }
      if cursor.isAt("<") {
        try markup(&cursor)
      } else if cursor.isAt("&") {
        try reference(&cursor, inAttribute: false)
      } else if cursor.take(word: "]]>") {
        output += "]]&gt;".utf8
      } else {
        character(&cursor)
      }
    }
  }

  /// Copies a byte, unless it starts a character that XML forbids.
  @inline(__always) private mutating func character(_ cursor: inout TextCursor) {
    let byte = cursor.byte
    cursor.place += 1
    if byte == 0xEF, cursor.byte == 0xBF, cursor.peek(1) >= 0xBE {
      cursor.place += 2
    } else if byte >= 0x20 || byte == 0x0A || byte == 0x09 {
      output.append(byte)
    } else if byte == 0x0D, cursor.byte != 0x0A {
      output.append(0x0A)
    }
  }

  private mutating func markup(_ cursor: inout TextCursor) throws(FormatError) {
    let start = cursor.place
    let next = cursor.peek(1)
    if next.startsXMLName || (next == UInt8(ascii: "/") && cursor.peek(2).startsXMLName) {
      return balancer == nil ? try tag(&cursor) : try looseTag(&cursor)
    } else if cursor.take(word: "<![CDATA[") {
      return characterData(&cursor)
    } else if cursor.take(word: "<!--") {
      cursor.take(through: "-->")
    } else if cursor.take(word: "<?") {
      var whole = TextCursor(cursor.take { $0 != UInt8(ascii: ">") })
      // An instruction may hold a `>`, but the declaration and Word's `<?xml:namespace … />` end at the first.
      if whole.bytes.last == UInt8(ascii: "?") || whole.take(word: "xml") {
        cursor.take(">")
      } else {
        cursor.take(through: "?>")
      }
    } else if cursor.take(word: "<!doctype", anyCase: true) {
      doctype(&cursor)
    } else {
      cursor.place += 1
      output += "&lt;".utf8
    }
    // Keep the line ends of what is left out, so that an error names the right line.
    output += cursor.passed(since: start).lazy.filter { $0 == 0x0A }
  }

  private mutating func characterData(_ cursor: inout TextCursor) {
    output += "<![CDATA[".utf8
    guard var inside = cursor.take(through: "]]>").map(TextCursor.init) else { return }
    while !inside.isAtEnd {
      output += inside.take { $0 >= 0x20 && $0 != 0xEF }
      if !inside.isAtEnd { character(&inside) }
    }
    output += "]]>".utf8
  }

  private mutating func tag(_ cursor: inout TextCursor) throws(FormatError) {
    for _ in 0...Self.attributeLimit {
      output += cursor.take { $0 != 0x3E && $0 != 0x22 && $0 != 0x27 }
      if cursor.take(">") { return output.append(0x3E) }
      guard let value = cursor.takeQuoted() else { return }
      try quoted(value)
    }
    throw Self.tooManyAttributes
  }

  private mutating func looseTag(_ cursor: inout TextCursor) throws(FormatError) {
    var attributes: [(name: String, value: UnsafeBufferPointer<UInt8>)] = []
    let start = cursor.place
    // `<me@example.com>` and `a<b, c` are text.
    cursor.place += cursor.peek(1) == UInt8(ascii: "/") ? 2 : 1
    let name = cursor.take { $0.continuesXMLName }
    let isTag = name.allSatisfy { $0 < 0x80 } && (cursor.byte.isASCIISpace || cursor.isAt(">") || cursor.isAt("/"))
    let end = cursor.take { $0 != UInt8(ascii: ">") && $0 != UInt8(ascii: "<") }
    let isClosed = cursor.isAt(">") || end.contains(UInt8(ascii: "="))
    cursor.place = start
    guard isTag, isClosed, let tag = HTMLTag(from: &cursor, attribute: { attributes.append(($0.text, $1)) }) else {
      cursor.place += 1
      output += "&lt;".utf8
      return
    }
    guard attributes.count <= Self.attributeLimit else { throw Self.tooManyAttributes }
    if tag.isCutOff { return }
    let isEmpty = tag.isEmpty || HTMLTag.isVoid(tag.name.lowercased())
    let closed = tag.isEnd ? balancer?.close(tag.name) : try balancer?.open(tag.name, isEmpty: isEmpty)
    for name in closed ?? [] { output += "</\(name)>".utf8 }
    if tag.isEnd { return }
    output += "<\(tag.name)".utf8
    var seen: Set<String> = []
    for (name, value) in attributes {
      let isName = name.utf8.first?.startsXMLName == true && name.utf8.allSatisfy { $0 < 0x80 && $0.continuesXMLName }
      guard isName, seen.insert(name).inserted else { continue }
      output += " \(name)=".utf8
      try quoted(value)
    }
    output += (isEmpty ? "/>" : ">").utf8
  }

  private mutating func quoted(_ value: UnsafeBufferPointer<UInt8>) throws(FormatError) {
    var inside = TextCursor(value)
    output.append(0x22)
    try attributeText(&inside)
    output.append(0x22)
  }

  private mutating func attributeText(_ cursor: inout TextCursor) throws(FormatError) {
    while true {
      output += cursor.take { $0 >= 0x20 && $0 != 0x3C && $0 != 0x26 && $0 != 0x22 && $0 != 0xEF }
      if cursor.isAtEnd { return }
      if cursor.isAt("&") {
        try reference(&cursor, inAttribute: true)
      } else if cursor.take("<") {
        output += "&lt;".utf8
      } else if cursor.take("\"") {
        output += "&quot;".utf8
      } else {
        character(&cursor)
      }
    }
  }

  private mutating func reference(_ cursor: inout TextCursor, inAttribute: Bool) throws(FormatError) {
    let start = cursor.place
    if cursor.take(word: "&lt;") || cursor.take(word: "&gt;") || cursor.take(word: "&amp;") {
      output += cursor.passed(since: start)
      return
    }
    if let value = takeDeclaredEntity(&cursor) { return try expand(value, inAttribute: inAttribute) }
    guard let text = CharacterReference.take(from: &cursor, lenient: false) else {
      cursor.place += 1
      output += "&amp;".utf8
      return
    }
    for scalar in text.unicodeScalars where scalar.isAllowedInXML {
      switch scalar.value {
      case 0x09, 0x0A, 0x0D, 0x22, 0x26, 0x3C, 0x3E, 0x5D: output += "&#\(scalar.value);".utf8
      default: output += scalar.utf8
      }
    }
  }

  private func takeDeclaredEntity(_ cursor: inout TextCursor) -> Bytes? {
    guard !entities.isEmpty else { return nil }
    var ahead = cursor
    ahead.place += 1
    guard let value = entities[ahead.take(while: { $0.continuesXMLName }).text], ahead.take(";") else { return nil }
    cursor = ahead
    return value
  }

  private mutating func expand(_ value: Bytes, inAttribute: Bool) throws(FormatError) {
    allowance -= value.count + 1
    entityDepth += 1
    defer { entityDepth -= 1 }
    guard allowance >= 0, entityDepth <= Self.entityDepthLimit else {
      throw FormatError("the XML's entities expand too far", isLimit: true)
    }
    try TextCursor.reading(value) { cursor throws(FormatError) in
      if inAttribute { try attributeText(&cursor) } else { try content(&cursor) }
    }
  }

  /// Collects the entities whose text is in the document. An external entity reads as empty text.
  private mutating func doctype(_ cursor: inout TextCursor) {
    var isInSubset = false
    while !cursor.isAtEnd {
      if cursor.take(word: "<!--") {
        cursor.take(through: "-->")
      } else if cursor.take(word: "<!ENTITY") {
        cursor.skipSpace()
        let name = cursor.take { $0.continuesXMLName }.text
        cursor.skipSpace()
        let value = cursor.takeQuoted().map { Bytes($0) } ?? []
        if !name.isEmpty, entities[name] == nil { entities[name] = value }
      } else if cursor.takeQuoted() == nil, !cursor.isAtEnd {
        if cursor.isAt("[") || cursor.isAt("]") { isInSubset = cursor.isAt("[") }
        if !isInSubset, cursor.take(">") { return }
        cursor.place += 1
      }
    }
  }

  private static let tooManyAttributes = FormatError(
    "an XML element has more than \(attributeLimit) attributes", isLimit: true)
}

extension UInt8 {
  @inline(__always) var startsXMLName: Bool { isASCIILetter || self == UInt8(ascii: "_") || self >= 0x80 }

  @inline(__always) var continuesXMLName: Bool {
    startsXMLName || isASCIIDigit || self == UInt8(ascii: "-") || self == UInt8(ascii: ".") || self == UInt8(ascii: ":")
  }
}
