import Platform

/// Writes Atom's elements, one on each line. Any text stays text.
struct XMLWriter {
  private(set) var bytes = Bytes()

  mutating func append(markup: String) { bytes += markup.utf8 }

  mutating func element(_ name: String, text: String) {
    append(markup: "<\(name)>")
    append(text: text)
    append(markup: "</\(name)>\n")
  }

  mutating func element(_ name: String, attribute: String, _ value: String) {
    append(markup: "<\(name) \(attribute)=\"")
    append(text: value)
    append(markup: "\"/>\n")
  }

  mutating func author(_ name: String) {
    append(markup: "<author>")
    element("name", text: name)
    append(markup: "</author>\n")
  }

  private mutating func append(text: String) {
    for scalar in text.unicodeScalars {
      switch scalar {
      case "&": append(markup: "&amp;")
      case "<": append(markup: "&lt;")
      case ">": append(markup: "&gt;")
      case "\"": append(markup: "&quot;")
      case "\r": append(markup: "&#13;")
      case "\t", "\n": bytes += scalar.utf8
      // XML has no way to write these.
      case "\0"..."\u{1F}", "\u{FFFE}", "\u{FFFF}": append(markup: "\u{FFFD}")
      default: bytes += scalar.utf8
      }
    }
  }
}
