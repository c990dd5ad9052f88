import Platform

/// A list with a value on each line, as a person types it or a spreadsheet saves it.
struct LineList {
  /// The values, without blank lines, comments and headings.
  let lines: [String]
  /// Whether the lines seem to be the rows of a table with several columns.
  let hasColumns: Bool

  /// - Parameter isSavedAsTable: whether the file's name says that it is CSV or TSV.
  init(_ utf8: Bytes, isSavedAsTable: Bool) {
    let written = Self.writtenLines(of: utf8)
    let values = written.map { Self.trimmed(Self.unquoted($0)) }.filter { !$0.isEmpty && !Self.isComment($0) }
    let headingCount = Self.headingCount(of: values)
    lines = values.dropFirst(headingCount).map(Self.withoutComment)

    let rows = written.filter { !Self.isComment($0) }.map(Self.withoutComment)
    hasColumns = CSVRows.usualSeparators.contains { separator in
      func isSplit(_ row: String) -> Bool { Self.cells(of: row, separator: separator).count > 1 }
      // Up to two lines of title may stand above the table.
      guard let start = rows.prefix(3).firstIndex(where: isSplit) else { return false }
      if start < headingCount, rows.dropFirst(headingCount).contains(where: isSplit) { return true }
      guard rows[start...].allSatisfy(isSplit) else { return false }
      // A comma can be part of a value, as in `London,GB` or in a query, so it takes more than that.
      let addressFollowsCell = rows[start...].allSatisfy { row in
        Self.cells(of: row, separator: separator).dropFirst().contains(where: Self.isAddress)
      }
      return isSavedAsTable || separator == [0x09] || addressFollowsCell
    }
  }

  /// The lines that hold something, without the separators with which a spreadsheet pads a row.
  private static func writtenLines(of utf8: Bytes) -> [String] {
    var rows = CSVRows(TextWindow(utf8))
    let startsWithSeparatorLine = rows.takeDeclaredSeparator() != nil
    return TextCursor.reading(utf8) { cursor in
      if startsWithSeparatorLine { cursor.takeLine() }
      var lines: [String] = []
      while let line = cursor.takeLine() {
        let isContent = { (byte: UInt8) in !byte.isASCIISpace && !",;\u{1A}".utf8.contains(byte) }
        guard let first = line.firstIndex(where: isContent), let last = line.lastIndex(where: isContent) else {
          continue
        }
        lines.append(UnsafeBufferPointer(rebasing: line[first...last]).text)
      }
      return lines
    }
  }

  private static func cells(of line: String, separator: Bytes) -> [String] {
    var rows = CSVRows(TextWindow(Bytes(line.utf8)), separator: separator)
    do { return try rows.next()?.cells.compactMap(\.string) ?? [""] } catch { return [line] }
  }

  /// A spreadsheet quotes a cell that holds a separator.
  private static func unquoted(_ line: String) -> String {
    line.hasPrefix("\"") ? cells(of: line, separator: []).joined() : line
  }

  /// Text that was pasted from a web page may have a no-break space at either end.
  private static func trimmed(_ text: String) -> String {
    var scalars = text.unicodeScalars[...].drop(while: \.properties.isWhitespace)
    while scalars.last?.properties.isWhitespace == true { scalars.removeLast() }
    return String(scalars)
  }

  /// `#swift` is a value, but `# a note` and `#https://…` are comments. So is a fence that came along from Markdown.
  private static func isComment(_ line: String) -> Bool {
    if line.hasPrefix("```") { return true }
    return line.hasPrefix("#")
      && (line.dropFirst().first.map { $0.isWhitespace || $0 == "#" } ?? true || isAddress(line))
  }

  /// Cuts off a comment after the value. It starts at a `#` that follows a space, and, unless the value is an address,
  /// is followed by one. So `issue #12` and `C# jobs` stay whole.
  private static func withoutComment(_ line: String) -> String {
    TextCursor.reading(line) { cursor in
      var followsAddress = false
      while !cursor.isAtEnd {
        let word = cursor.take { !$0.isASCIISpace }
        followsAddress = followsAddress || UnsafeRawBufferPointer(word).firstIndex(ofRun: Bytes("://".utf8)) != nil
        let value = cursor.passed(since: 0)
        cursor.skipSpace()
        if cursor.isAt("#"), followsAddress || cursor.peek(1).isASCIISpace { return value.text }
      }
      return line
    }
  }

  /// One or two lines of words above a list of nothing but addresses are its title and the name of its column.
  private static func headingCount(of lines: [String]) -> Int {
    let rest = lines.drop { !$0.contains(".") && !$0.contains("/") }
    return rest.startIndex <= 2 && !rest.isEmpty && rest.allSatisfy(isAddress) ? rest.startIndex : 0
  }

  private static func isAddress(_ line: String) -> Bool { line.holds("://") }
}
