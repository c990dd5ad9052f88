import Formats
import Platform
import PluginKit

/// Turns the rows of a CSV file or a sheet into mappings from the names of the columns to the cells.
struct TableReader<Rows: RowSource>: ItemReader {
  var layoutWarning: String?

  private var rows: Rows
  private var names = ColumnNames()
  /// Every item has at least this many columns. Empty ones at the right of the header are left out.
  private var minWidth = 0
  /// A row with more cells is a fault.
  private var maxWidth = Int.max
  /// In a table typed as `id, name`, the space belongs to the separator.
  private var dropsLeadingSpaces = false
  /// Rows that have been read ahead, since any of them may turn out to be among the last ones.
  private var heldRows = Deque<TableRow>()
  private let skipLast: Int
  private var checks: TableChecks
  /// Short rows are filled up, and each row repeats the names. These two stop a small file from taking any memory.
  private var cellsLeft: Int
  private var rowsLeft = Int.max

  var bytesRead: Int { rows.bytesRead }
  var warnings: [String] { (layoutWarning.map { [$0] } ?? []) + rows.warnings + checks.warnings }

  /// - Parameters:
  ///   - rows: starts at the header's line if the settings give one.
  ///   - byteCount: the size of the table's text, to which the limits are proportional.
  ///   - allowsCellsPastHeader: true for a sheet, where no stray separator can have made such a cell.
  init(_ rows: Rows, titleRows: Int, settings: TableSettings, byteCount: Int, allowsCellsPastHeader: Bool = false)
    throws(FormatError)
  {
    self.rows = rows
    skipLast = settings.skipLast ?? 0
    cellsLeft = byteCount * 4 + 1_000_000
    for _ in 0..<titleRows { _ = try self.rows.next() }
    // Without a header, the first row shows the table's shape and is then read again.
    var ahead = self.rows
    let first = try ahead.next()
    if settings.header != .absent { self.rows = ahead }
    if case .line(let line) = settings.header, first?.line != line {
      throw FormatError("csv.header is \(line), but that line is empty or past the end")
    }
    checks = TableChecks(header: settings.header == .absent ? nil : first, settings: settings)
    guard let first else { return }
    dropsLeadingSpaces = first.cells.dropFirst().allSatisfy { $0.string?.utf8.first == 0x20 }
    if let columns = settings.columns {
      for name in columns { names.add(name) }
      minWidth = columns.count
      maxWidth = columns.count
    } else if settings.header == .absent {
      minWidth = first.cells.count
    } else {
      for column in first.cells.indices { names.add(first.text(at: column)) }
      minWidth = first.usedWidth
      if !allowsCellsPastHeader { maxWidth = first.cells.count }
    }
    let rowSize = names.all.prefix(minWidth).reduce(0) { $0 + $1.utf8.count + 48 }
    rowsLeft = max(512 << 20, byteCount * 32) / max(rowSize, 1)
    var skipped = 0
    while skipped < settings.skipFirst ?? 0, try self.rows.next() != nil { skipped += 1 }
  }

  mutating func next() throws(FormatError) -> Result<JSON, FormatError>? {
    guard let row = try nextRow() else { return nil }
    checks.observe(row)
    guard row.usedWidth <= maxWidth else {
      return .failure(
        FormatError(
          "bad CSV: line \(row.line) has \(row.usedWidth) cells, but the header has \(maxWidth); "
            + "if the line is right, set csv.header or csv.separator"))
    }
    let width = max(minWidth, row.usedWidth)
    cellsLeft -= width
    rowsLeft -= 1
    guard cellsLeft >= 0 else {
      throw FormatError("the table's header has \(width) cells, and its rows far fewer", isLimit: true)
    }
    guard rowsLeft >= 0 else { throw FormatError("the table has too many rows for so large a header", isLimit: true) }
    while names.all.count < width { names.add("") }
    return .success(.object(JSONObject(distinct: (0..<width).map { (names.all[$0], cell(at: $0, of: row)) })))
  }

  private mutating func nextRow() throws(FormatError) -> TableRow? {
    guard skipLast > 0 else { return try rows.next() }
    while heldRows.count <= skipLast {
      guard let row = try rows.next() else { return nil }
      heldRows.append(row)
    }
    return heldRows.popFirst()
  }

  private func cell(at column: Int, of row: TableRow) -> JSON {
    guard column < row.cells.count else { return "" }
    guard dropsLeadingSpaces, column > 0, let text = row.cells[column].string else { return row.cells[column] }
    return .string(String(text.drop { $0 == " " }))
  }
}

/// Gives each column a name of its own. One without a name is `column3`, by its place, and a repeated one `name_2`.
private struct ColumnNames {
  private(set) var all: [String] = []
  private var uses: [ByteKey: Int] = [:]

  mutating func add(_ written: String) {
    let wanted = written.isEmpty ? "column\(all.count + 1)" : written
    var name = wanted
    while uses[ByteKey(name)] != nil {
      let count = uses[ByteKey(wanted), default: 1] + 1
      uses[ByteKey(wanted)] = count
      name = "\(wanted)_\(count)"
    }
    uses[ByteKey(name)] = 1
    all.append(name)
  }
}
