import Formats
import Platform
import PluginKit

/// The rows of a sheet. An empty cell is empty text, as in CSV.
struct SheetRows: RowSource {
  /// Rows whose first cell starts with this are left out.
  var commentPrefix: String?
  /// The number of the row to start at, if the user has given it.
  var headerRow: Int?
  /// The size of the sheet and its texts.
  let byteCount: Int
  var warnings: [String] = []
  private(set) var bytesRead = 0

  private static let maxColumns = 16_384

  private var elements: ArraySlice<XMLElement>
  private let cellReader: CellReader
  private var rowNumber = 0
  private var lastFilledRow = 0
  /// A few bytes can name the last column, or repeat a long shared text. This bounds what they expand to.
  private let maxBytes: Int

  init(_ elements: [XMLElement], cells: CellReader, byteCount: Int) {
    self.elements = elements[...]
    cellReader = cells
    self.byteCount = byteCount
    maxBytes = max(256 << 20, byteCount * 32)
  }

  mutating func next() throws(FormatError) -> TableRow? {
    while let element = elements.popFirst() {
      rowNumber = element["r"].flatMap { Int32($0) }.map(Int.init) ?? rowNumber + 1
      if rowNumber < headerRow ?? 0 { continue }
      let followsEmptyRow = rowNumber > lastFilledRow + 1
      guard let row = TableRow(try cells(of: element), line: rowNumber, followsEmptyRow: followsEmptyRow) else {
        continue
      }
      lastFilledRow = rowNumber
      let isComment = commentPrefix.map { row.cells[0].string?.hasPrefix($0) == true } ?? false
      if !isComment || rowNumber == headerRow { return row }
    }
    return nil
  }

  private mutating func cells(of row: XMLElement) throws(FormatError) -> [JSON] {
    var cells: [JSON] = []
    var column = -1
    for element in row.children where element.name.local == "c" {
      let next = element["r"].map(Self.column(ofReference:)) ?? column + 1
      guard next > column, next < Self.maxColumns else {
        throw Workbook.damaged("the cells of row \(rowNumber) are out of order")
      }
      column = next
      guard let value = try cellReader.value(of: element) else { continue }
      bytesRead += (column + 1 - cells.count) * 32 + (value.string?.utf8.count ?? 0)
      guard bytesRead <= maxBytes else {
        throw FormatError("the sheet expands to far more than its size", isLimit: true)
      }
      cells += repeatElement("", count: column - cells.count)
      cells.append(value)
    }
    return cells
  }

  /// The index of the column in a reference such as `AB12`, from 0.
  private static func column(ofReference reference: String) -> Int {
    reference.utf8.prefix(4).prefix(while: \.isASCIILetter).reduce(0) { $0 * 26 + Int($1.asciiLowercased - 0x60) } - 1
  }
}
