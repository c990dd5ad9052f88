import Formats
import Platform
import PluginKit

extension TableRow {
  /// Whether no cell starts with a digit, as is usual for a header.
  var isWords: Bool { !cells.contains { $0.number != nil || $0.string?.utf8.first?.isASCIIDigit == true } }

  /// How many of the first rows are titles above the header. A title is known by having fewer cells.
  /// - Parameter width: the most common number of cells.
  static func titleCount(in rows: [TableRow], width: Int) -> Int {
    let usedWidth = rows.filter { $0.cells.count == width }.map(\.usedWidth).max() ?? 0
    guard usedWidth > 1, let firstWide = rows.firstIndex(where: { $0.filledCount > 1 || $0.usedWidth >= usedWidth })
    else { return 0 }
    // `Exported:, 1 March` is a title too, if a fuller row of words follows.
    let firstFull = rows.firstIndex {
      $0.usedWidth >= usedWidth || ($0.filledCount * 2 > usedWidth && $0.cells.count >= width)
    }
    guard let firstFull, firstFull < rows.count - 1, rows[firstFull].isWords,
      rows[firstFull].filledCount >= usedWidth - 1
    else { return firstWide }
    return max(firstFull, firstWide)
  }

  /// The text of a cell without the spaces around it. It is empty past the end of the row.
  func text(at column: Int) -> String { column < cells.count ? cells[column].text?.withoutOuterSpace ?? "" : "" }

  /// Whether a cell starts as a number or a date does.
  func isNumeric(at column: Int) -> Bool {
    text(at: column).utf8.drop { "+-.".utf8.contains($0) }.first?.isASCIIDigit == true
  }
}
