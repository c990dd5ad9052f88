import JSONValue
import Platform

/// A row of a CSV file or a sheet that has something in it.
package struct TableRow {
  package var cells: [JSON]
  /// The line on which it starts, counted from 1.
  package let line: Int
  /// The number of cells up to the last one that is not blank.
  package let usedWidth: Int
  package let followsEmptyRow: Bool

  /// Returns nil if every cell is blank.
  package init?(_ cells: [JSON], line: Int, followsEmptyRow: Bool) {
    guard let last = cells.lastIndex(where: { !$0.isBlankCell }) else { return nil }
    self.cells = cells
    self.line = line
    self.followsEmptyRow = followsEmptyRow
    usedWidth = last + 1
  }

  package var filledCount: Int { cells.count { !$0.isBlankCell } }
}

extension JSON {
  /// Whether this is text of nothing but white space, or the Ctrl-Z with which DOS ends a file.
  package var isBlankCell: Bool { string?.utf8.allSatisfy { $0.isASCIISpace || $0 == 0x1A } ?? false }
}

/// Gives the rows of a table one after another, without the empty ones. A copy reads on independently.
package protocol RowSource {
  /// Returns nil after the last row.
  mutating func next() throws(FormatError) -> TableRow?
  /// What was doubtful in the rows so far.
  var warnings: [String] { get }
  var bytesRead: Int { get }
}

extension RowSource {
  /// The rows that come next, from which the layout of the table is guessed. It stops early at a broken row.
  package func sample() -> [TableRow] {
    var copy = self
    var rows: [TableRow] = []
    while rows.count < 40, let row = try? copy.next() { rows.append(row) }
    return rows
  }
}
