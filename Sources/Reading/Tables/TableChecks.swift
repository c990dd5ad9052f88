import Formats
import Platform
import PluginKit

/// Watches a table for signs that it is being misread. It changes nothing, since each sign can also be innocent.
///
/// Each warning names the option that settles the doubt, and is not given once that option is set.
struct TableChecks {
  private let header: TableRow?
  private let settings: TableSettings
  private var firstRows: [TableRow] = []
  private var firstCommentLine: Int?
  /// The rows that look like notes, if no ordinary row has come since: where they start and how many they are.
  private var notes: (line: Int, count: Int)?
  /// In a table of one column, the latest rows that a separator would split evenly.
  private var innerTable: (line: Int, count: Int, separators: Int)?
  private var lastFollowedEmptyRow = false

  init(header: TableRow?, settings: TableSettings) {
    self.header = header
    self.settings = settings
  }

  mutating func observe(_ row: TableRow) {
    guard let header else { return }
    if firstRows.count < 10 { firstRows.append(row) }
    if firstCommentLine == nil, row.usedWidth != header.usedWidth || header.usedWidth == 1,
      row.text(at: 0).hasPrefix("# ")
    {
      firstCommentLine = row.line
    }
    notes = looksLikeNote(row, under: header) ? (notes?.line ?? row.line, (notes?.count ?? 0) + 1) : nil
    lastFollowedEmptyRow = row.followsEmptyRow
    if header.cells.count == 1, row.line > 40 { observeSeparators(in: row) }
  }

  var warnings: [String] {
    guard let header else { return [] }
    if let comment = commentWarning(header) { return [comment] }
    return [missingHeaderWarning(header) ?? secondHeaderWarning(header) ?? lateHeaderWarning, notesWarning]
      .compactMap { $0 }
  }

  // MARK: Comments

  private func commentWarning(_ header: TableRow) -> String? {
    guard settings.commentPrefix == nil else { return nil }
    // `# id,name` directly above the data is a real header.
    let prefix = ["#", "//"].first { header.text(at: 0).hasPrefix($0) && header.text(at: 0) != $0 }
    if let prefix, settings.header == .guessed, firstRows.first?.isWords == true {
      return "line \(header.line) was taken as the header, but looks like a comment; "
        + "set csv.comment: '\(prefix)', or csv.header: \(header.line) if it is the header"
    }
    guard let firstCommentLine, settings.header == .guessed else { return nil }
    return "line \(firstCommentLine) was taken as a row, but looks like a comment; "
      + "set csv.comment: '#', or csv.header: \(header.line) if it is a row"
  }

  // MARK: The header

  /// The header has numbers or dates that are written as those below it are, and no word above a number.
  private func missingHeaderWarning(_ header: TableRow) -> String? {
    guard settings.header == .guessed, let below = firstRows.first else { return nil }
    func pattern(_ text: String) -> Bytes { text.utf8.drop { $0 == UInt8(ascii: "-") }.filter { !$0.isASCIIDigit } }
    func isYear(_ text: String) -> Bool { (1900...2100).contains(Int(text) ?? 0) }
    let columns = (0..<header.usedWidth).filter(below.isNumeric)
    let hasData = columns.contains {
      header.isNumeric(at: $0) && isYear(header.text(at: $0)) == isYear(below.text(at: $0))
        && pattern(header.text(at: $0)) == pattern(below.text(at: $0))
    }
    guard hasData, columns.allSatisfy({ header.isNumeric(at: $0) || header.text(at: $0).isEmpty }) else { return nil }
    return "line \(header.line) was taken as the header, but looks like data; "
      + "set csv.header: false or csv.columns, or csv.header: \(header.line) if it is the header"
  }

  /// The first row is the real header under a wide title, or a row of units.
  private func secondHeaderWarning(_ header: TableRow) -> String? {
    guard settings.skipFirst == nil, firstRows.count > 1, let first = firstRows.first else { return nil }
    let numericColumns = (0..<header.usedWidth).filter { column in
      firstRows.dropFirst().allSatisfy { $0.isNumeric(at: column) }
    }
    let missingValues = ["", "-", "?", "na", "n/a", "nan", "null", "none", "unknown"]
    let hasWordsAboveNumbers =
      !numericColumns.contains(where: first.isNumeric)
      && (numericColumns.count > 1
        || numericColumns.contains { !missingValues.contains(first.text(at: $0).lowercased()) })
    let isSetApart = settings.header == .guessed && first.followsEmptyRow && !firstRows[1].followsEmptyRow
    guard hasWordsAboveNumbers || (isSetApart && first.isWords) else { return nil }
    return "line \(first.line) was taken as a row, but looks like a header or a row of units; "
      + "set csv.header: \(first.line) if it is the header, csv.skipFirst: 1 to leave it out, "
      + "or csv.skipFirst: 0 to keep it"
  }

  /// The layout is guessed from the first 40 rows, so a longer preamble passes for a table of one column.
  private mutating func observeSeparators(in row: TableRow) {
    let separators = row.cells[0].string?.utf8.count { ",;\t|".utf8.contains($0) } ?? 0
    if separators == innerTable?.separators {
      innerTable?.count += 1
    } else {
      innerTable = (row.line, 1, separators)
    }
  }

  private var lateHeaderWarning: String? {
    guard settings.header == .guessed, let innerTable, innerTable.separators > 0, innerTable.count > 2 else {
      return nil
    }
    return "the file was read as one column, but a table seems to start at line \(innerTable.line) or above; "
      + "set csv.header to the line of the header"
  }

  // MARK: Notes at the end

  private func looksLikeNote(_ row: TableRow, under header: TableRow) -> Bool {
    let isShort = row.usedWidth < header.usedWidth
    if isShort, !row.isNumeric(at: 0) {
      let isSetApart = row.followsEmptyRow && !lastFollowedEmptyRow
      if notes != nil || isSetApart || (row.usedWidth == 1 && row.text(at: 0).contains(" ")) { return true }
      // A table that was copied from Markdown ends in a fence.
      if row.text(at: 0) == "```" { return true }
    }
    // The first letter is tested first, as this runs for every row.
    guard row.cells[0].string?.utf8.first?.asciiLowercased == UInt8(ascii: "t") else { return false }
    return ["total", "total:", "totals"].contains(row.text(at: 0).lowercased())
  }

  private var notesWarning: String? {
    guard settings.skipLast == nil, let notes else { return nil }
    return "the table ends in what looks like notes or totals, from line \(notes.line), which were taken as rows; "
      + "set csv.skipLast: \(notes.count) to leave them out, or csv.skipLast: 0 to keep them"
  }
}
