import Platform

/// A text value, cut at its `${…}` references.
struct VariableText {
  enum Part {
    case written(String)
    /// `fallback` follows `:-`.
    case variable(name: String, fallback: VariableText?)
    case file(path: VariableText)
  }

  struct Malformed: Error { let reference: String }

  private(set) var parts: [Part] = []

  init(_ text: String) throws(Malformed) { try self.init(Bytes(text.utf8)[...], depth: 0) }

  private init(_ text: ArraySlice<UInt8>, depth: Int) throws(Malformed) {
    var rest = text
    var written = Bytes()
    while let byte = rest.first {
      if rest.starts(with: "$${".utf8) {
        written += "${".utf8
        rest = rest.dropFirst(3)
      } else if rest.starts(with: "${".utf8), !rest.starts(with: "${{".utf8) {
        // `${{ .price }}` is a dollar sign and a template.
        guard depth < 8, let end = Self.closingBrace(in: rest) else { throw Malformed(reference: "${") }
        if !written.isEmpty { parts.append(.written(written.text)) }
        parts.append(try Self.reference(rest[..<end].dropFirst(2), depth: depth + 1))
        rest = rest[(end + 1)...]
        written = []
      } else {
        written.append(byte)
        rest = rest.dropFirst()
      }
    }
    if !written.isEmpty { parts.append(.written(written.text)) }
  }

  private static func reference(_ inside: ArraySlice<UInt8>, depth: Int) throws(Malformed) -> Part {
    if inside.starts(with: "file:".utf8) { return .file(path: try VariableText(inside.dropFirst(5), depth: depth)) }
    let name = inside.prefix(while: isOfName)
    let rest = inside[name.endIndex...]
    guard !name.isEmpty, rest.isEmpty || rest.starts(with: ":-".utf8) else {
      throw Malformed(reference: "${\(Bytes(name).text)…}")
    }
    return .variable(
      name: Bytes(name).text, fallback: rest.isEmpty ? nil : try VariableText(rest.dropFirst(2), depth: depth))
  }

  private static func closingBrace(in text: ArraySlice<UInt8>) -> Int? {
    var open = 0
    return text.firstIndex { byte in
      if byte == UInt8(ascii: "{") { open += 1 }
      if byte == UInt8(ascii: "}") { open -= 1 }
      return open == 0 && byte == UInt8(ascii: "}")
    }
  }

  static func isOfName(_ byte: UInt8) -> Bool {
    byte.isASCIILetter || byte.isASCIIDigit || byte == UInt8(ascii: "_")
  }
}
