import JSONValue
import Platform
import YAML

/// Reads YAML as data. Unlike in the configuration, variables and templates are ordinary text.
package enum YAMLData {
  /// The value of the one document, or a list of the values if there are several. An empty file is null.
  package static func value(of utf8: Bytes, maxDepth: Int) throws(FormatError) -> JSON {
    let result = YAMLComposer.documents(in: SourceFile(path: "", utf8: utf8), for: .data(maxDepth: maxDepth))
    if let mistake = result.mistakes.first {
      let place = "line \(mistake.position.line), column \(mistake.position.column)"
      throw FormatError("bad YAML at \(place): \(mistake.message)", isLimit: mistake.isLimit)
    }
    let values = (result.documents ?? []).map(\.json)
    return values.count > 1 ? .array(values) : values.first ?? .null
  }
}
