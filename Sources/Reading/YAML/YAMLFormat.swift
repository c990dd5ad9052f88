import Formats

extension Format {
  package static let yaml = Format(YAMLFormat.self)
}

/// One YAML document. Several read as a list of them.
enum YAMLFormat: FormatKind {
  static let name = "yaml"
  static let mediaSubtypes = ["yaml", "x-yaml"]
  static let endings = ["yaml", "yml"]

  static func read(_ body: Body) throws(FormatError) -> BodyContent {
    .value(try YAMLData.value(of: body.utf8RefusingBinary(), maxDepth: body.maxDepth))
  }
}
