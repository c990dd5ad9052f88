import Configuration
import Platform

// A proposal holds fetched text, which the configuration's reader must never take for a variable or a template.
// Both begin with a brace, so braces are escaped.

extension [String] {
  /// These keys as a jq path, such as `.user."first name"`.
  var jqPath: String {
    let steps = map { key in
      let isPlain =
        key.first?.isNumber == false && key.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || $0 == "_") }
      let quoted = JSON.string(key).description.unicodeScalars.map { $0 == "{" ? "\\u007b" : String($0) }.joined()
      return "." + (isPlain ? key : quoted)
    }
    return isEmpty ? "." : steps.joined()
  }
}

extension String {
  var withBracesPercentEncoded: String { map { $0 == "{" ? "%7B" : $0 == "}" ? "%7D" : String($0) }.joined() }

  var withoutVariablesOrTemplates: String {
    Bytes(utf8).replacing("{{", by: #"{{ "{{" }}"#).replacing("${", by: "$${").text
  }

  /// The text as a value in YAML, in quotes if it needs them.
  var yamlScalar: String {
    let isPlain =
      last != ":" && allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || "._-/:?&=%+,~".contains($0)) }
    if isPlain && ![".inf", ".nan"].contains(lowercased()) { return self }
    // Single quotes spare an expression the backslashes before its own quotes.
    let suitsSingleQuotes = utf8.contains(UInt8(ascii: "\"")) && !utf8.contains(UInt8(ascii: "'"))
    return (suitsSingleQuotes ? "'\(self)'" : JSON.string(self).description).printableLine
  }
}
