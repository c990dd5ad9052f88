import PluginKit

/// One mistake in a file.
package struct Diagnostic: Hashable, Sendable {
  package let message: String
  /// Nil where no line is at fault, or where none may be shown.
  package let position: Position?

  package init(_ message: String, at position: Position?) {
    self.message = message
    self.position = position
  }
}

/// All that is wrong with a configuration, in the order of its files and lines.
package struct Diagnostics: Error, CustomStringConvertible {
  /// Past this many, more of the same help nobody.
  private static let mostShown = 200

  package let all: [Diagnostic]
  /// Every file that was read or looked for: a change to any may mend the mistakes.
  package let files: [String]
  private let censor: Censor

  package init(_ diagnostics: [Diagnostic], files: [String] = []) {
    self.init(diagnostics, files: files, censor: Censor())
  }

  init(_ diagnostics: [Diagnostic], files: [String], censor: Censor) {
    var seen: Set<Diagnostic> = []
    var ranks: [String?: Int] = [nil: 0]
    let placed = diagnostics.filter { seen.insert($0).inserted }.map { diagnostic in
      let position = diagnostic.position
      let rank = ranks[position?.file.path] ?? ranks.count
      ranks[position?.file.path] = rank
      let message = censor.masked(message: diagnostic.message)
      return (order: (rank, position?.line ?? 0, position?.column ?? 0), Diagnostic(message, at: position))
    }
    all = placed.sorted { $0.order < $1.order }.map(\.1)
    self.files = files
    self.censor = censor
  }

  /// For each mistake `FILE:LINE:COLUMN: message`, then its line with a caret under the column.
  package var description: String {
    var shown = all.prefix(Self.mostShown).map { diagnostic in
      guard let position = diagnostic.position else { return Self.printable(diagnostic.message.unicodeScalars) }
      let heading = Self.printable("\(position): \(diagnostic.message)".unicodeScalars)
      let line = position.file.line(position.line)
      guard !line.isEmpty else { return heading }
      return heading + "\n" + Self.excerpt(censor.masked(line: line, at: position), at: position)
    }
    if all.count > Self.mostShown { shown.append("and \(all.count - Self.mostShown) more mistakes") }
    return shown.joined(separator: "\n")
  }

  private static func excerpt(_ line: [Unicode.Scalar], at position: Position) -> String {
    let caret = min(position.column - 1, line.count)
    let start = caret > 100 ? caret - 60 : 0
    let end = min(line.count, start + 140)
    let opening = start > 0 ? "…" : ""
    let closing = end < line.count ? "…" : ""
    let indent = String(repeating: " ", count: opening.count + caret - start)
    return "  \(opening)\(printable(line[start..<end]))\(closing)\n  \(indent)^"
  }

  private static func printable(_ scalars: some Sequence<Unicode.Scalar>) -> String {
    String(String.UnicodeScalarView(scalars.map { $0.properties.generalCategory == .control ? " " : $0 }))
  }
}
