import Platform

/// The text of a file that was read, kept so that a message can show its lines.
package final class SourceFile: Sendable {
  /// The path as messages show it.
  package let path: String
  /// The absolute path of its folder, from which the relative paths in it start.
  package let folder: String
  /// UTF-8 without a BOM, however the file was saved.
  package let bytes: Bytes
  private let knownLines = Locked<[Substring]>([])

  package init(path: String, utf8: Bytes) {
    self.path = path
    folder = Path.folder(of: Path.absolute(path).withoutDotFolders)
    bytes = utf8
  }

  /// The text is split at the first call, since only messages about mistakes need its lines.
  package func lines() -> [Substring] {
    knownLines.withLock { known in
      if known.isEmpty { known = bytes.text.split(omittingEmptySubsequences: false, whereSeparator: Self.endsLine) }
      return known
    }
  }

  /// Lines count from 1. A line past the end is empty.
  package func line(_ number: Int) -> Substring {
    let all = lines()
    return all.indices.contains(number - 1) ? all[number - 1] : ""
  }

  func position(ofByte offset: Int) -> Position {
    let before = Bytes(bytes.prefix(offset)).text.split(omittingEmptySubsequences: false, whereSeparator: Self.endsLine)
    return Position(file: self, line: before.count, column: (before.last?.unicodeScalars.count ?? 0) + 1)
  }

  /// Whether libyaml counts this character as a line break.
  private static func endsLine(_ character: Character) -> Bool {
    character.isNewline && character != "\u{B}" && character != "\u{C}"
  }
}

/// A place in a file. Lines and columns count from 1, and columns in Unicode scalars.
package struct Position: Hashable, Sendable, CustomStringConvertible {
  package let file: SourceFile
  package let line: Int
  package let column: Int

  package init(file: SourceFile, line: Int, column: Int) {
    self.file = file
    self.line = line
    self.column = column
  }

  package var description: String { "\(file.path):\(line):\(column)" }

  package func advanced(by columns: Int) -> Position { Position(file: file, line: line, column: column + columns) }

  package static func == (left: Position, right: Position) -> Bool {
    left.file === right.file && left.line == right.line && left.column == right.column
  }

  package func hash(into hasher: inout Hasher) { hasher.combine(line &* 1000 &+ column) }
}

extension String {
  /// An absolute path without `./` and doubled slashes. A `..` stays, since it may follow a symbolic link.
  package var withoutDotFolders: String { "/" + split(separator: "/").filter { $0 != "." }.joined(separator: "/") }
}
