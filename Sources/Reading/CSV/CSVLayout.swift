import Formats
import Platform

/// Finds the separator of a CSV file and the titles above its header, from its first rows.
struct CSVLayout {
  /// Set up with the separator. It starts at the header if the user has said where that is, and else at the top.
  private(set) var rows: CSVRows
  private(set) var titleRows = 0
  /// Whether text without a label can be taken for a table.
  private(set) var isPlainlyATable = false
  /// Set if another separator fits just as well.
  private(set) var warning: String?

  /// - Parameter prefersTab: whether the file is labelled as TSV.
  init(_ text: TextWindow, settings: TableSettings, prefersTab: Bool = false) {
    rows = CSVRows(text)
    rows.quote = settings.quote
    rows.commentPrefix = Bytes((settings.commentPrefix ?? "").utf8)
    let declared = rows.takeDeclaredSeparator()
    if case .line(let line) = settings.header { rows.skip(toLine: line) }

    let known = settings.separator ?? declared
    var candidates = (known.map { [$0] } ?? CSVRows.usualSeparators).map { Sample(rows, separator: $0) }
    if known == nil {
      candidates.removeAll { $0.width < 2 }
      if case .line = settings.header { candidates.removeAll { $0.rows[0].cells.count < 2 } }
      if prefersTab, let tabs = candidates.first(where: { $0.separator == [0x09] }) { candidates = [tabs] }
    }
    guard let best = candidates.max(by: { $0.score < $1.score }) else { return }
    rows.separator = best.separator
    if settings.header == .guessed { titleRows = TableRow.titleCount(in: best.rows, width: best.width) }
    isPlainlyATable = known != nil || best.isPlainlyATable(titleRows: titleRows)
    if let rival = candidates.first(where: { $0.separator != best.separator && $0.splitsEveryRow }) {
      warning =
        "the rows were split at \(best.separatorName), but \(rival.separatorName) splits them just as evenly; "
        + "set csv.separator to the right one"
    }
  }

  /// The first rows, as one separator splits them.
  private struct Sample {
    let separator: Bytes
    let rows: [TableRow]
    /// The most common number of cells.
    var width = 0
    /// How many rows have that number of cells.
    var agreeingRows = 0

    init(_ source: CSVRows, separator: Bytes) {
      self.separator = separator
      var source = source
      source.separator = separator
      let rows = source.sample()
      self.rows = rows
      let counts = Dictionary(rows.map { ($0.cells.count, 1) }, uniquingKeysWith: +)
      if let most = counts.max(by: { ($0.value, $0.key) < ($1.value, $1.key) }) {
        width = most.key
        agreeingRows = most.value
      }
      // In a small table, titles and short rows may outnumber the whole rows.
      guard width == 1, let header = rows.firstIndex(where: { $0.cells.count > 1 }) else { return }
      let likeHeader = rows.count { $0.cells.count == rows[header].cells.count }
      if header == 0 || (likeHeader > 1 && likeHeader == rows.count - header) {
        width = rows[header].cells.count
        agreeingRows = likeHeader
      }
    }

    /// Agreeing rows count most. Decimal commas split the rows evenly too, but they do not split the header.
    var score: (Int, Int, Int) { (agreeingRows, rows.count { $0.cells.count > 1 }, width) }

    var splitsEveryRow: Bool { rows.count > 1 && agreeingRows == rows.count }

    var separatorName: String { separator == [0x09] ? "tab" : "'\(separator.text)'" }

    /// Prose is no table, as it has a space after its commas. Nor is a log, as it has no header of words.
    func isPlainlyATable(titleRows: Int) -> Bool {
      let table = rows.dropFirst(titleRows)
      guard table.count > 1, let header = table.first, table.allSatisfy({ $0.cells.count == width }) else {
        return false
      }
      return header.isWords && !header.cells.contains { $0.string?.hasPrefix(" ") == true }
    }
  }
}
