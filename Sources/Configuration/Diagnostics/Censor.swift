import PluginKit

/// Keeps secrets out of messages and of the lines that they show.
///
/// A file that does not parse has no known secrets, so it also goes by what a line looks like.
struct Censor: Sendable {
  var secrets = Secrets()
  /// The values that are written where a secret goes.
  var concealed: [YAMLNode] = []

  func masked(message: String) -> String { secrets.masked(message) }

  /// The line with a `*` for each character of a secret, so that columns stay.
  func masked(line text: Substring, at position: Position) -> [Unicode.Scalar] {
    let line = Array(text.unicodeScalars.prefix(position.column + 4096))
    var result = line
    let ranges = concealedRanges(in: line, at: position) + Self.namedSecrets(in: line) + Self.secretsOfURLs(in: line)
    for range in ranges {
      let shown = Self.text(line[range].drop { $0 == "\"" || $0 == "'" })
      let isReference = shown.hasPrefix("{{") || shown.hasPrefix("${") && !shown.contains(":")
      if !isReference { for place in range { result[place] = "*" } }
    }
    return result
  }

  private func concealedRanges(in line: [Unicode.Scalar], at position: Position) -> [Range<Int>] {
    concealed.compactMap { node in
      let start = node.position
      let end = node.end
      guard start.file === position.file, (start.line...max(start.line, end.line)).contains(position.line) else {
        return nil
      }
      let first = start.line == position.line ? start.column - 1 : 0
      let last = end.line == position.line ? min(end.column - 1, line.count) : line.count
      return first < last ? first..<last : nil
    }
  }

  /// What follows `apiKey:` or `token=`.
  private static func namedSecrets(in line: [Unicode.Scalar]) -> [Range<Int>] {
    line.indices.compactMap { mark in
      guard line[mark] == ":" || line[mark] == "=" else { return nil }
      let name = text(line[max(0, mark - 24)..<mark].filter { $0 != "\"" && $0 != "'" })
      guard Secrets.isSecret(name: name) || name.looseName.hasSuffix("bearer"),
        let start = line[(mark + 1)...].firstIndex(where: { $0 != " " })
      else { return nil }
      // A page's `token: .next` is an expression.
      guard line[start] != "." else { return nil }
      let isQuoted = line[start] == "\"" || line[start] == "'"
      let isInFlow = line[..<mark].contains("{")
      let stops = line[mark] == "=" ? "&\"' " : isQuoted ? String(line[start]) : isInFlow ? ",}" : ""
      let first = isQuoted ? start + 1 : start
      return first..<(line[first...].firstIndex(where: stops.unicodeScalars.contains) ?? line.count)
    }
  }

  /// The user and password of a URL, and the path of one that looks like a webhook.
  private static func secretsOfURLs(in line: [Unicode.Scalar]) -> [Range<Int>] {
    line.indices.flatMap { colon -> [Range<Int>] in
      guard line[colon...].starts(with: "://".unicodeScalars) else { return [] }
      let address = line[(colon + 3)...].prefix { !" \"'".unicodeScalars.contains($0) }
      let path = address.drop { $0 != "/" }
      let user = address[..<path.startIndex].lastIndex(of: "@").map { [address.startIndex..<$0] } ?? []
      return user + (text(address).holds("hook") ? [path.dropFirst().indices] : [])
    }
  }

  private static func text(_ scalars: some Sequence<Unicode.Scalar>) -> String {
    String(String.UnicodeScalarView(scalars))
  }
}
