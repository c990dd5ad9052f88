import Formats
import PluginKit

extension Format {
  package static let xlsx = Format(XLSXFormat.self)
}

/// One sheet of an Excel workbook, read as a CSV file is. Numbers stay numbers, and dates become ISO 8601.
enum XLSXFormat: FormatKind {
  static let name = "xlsx"
  static let mediaSubtypes = ["vnd.openxmlformats-officedocument.spreadsheetml.sheet"]
  static let endings = ["xlsx", "xlsm"]
  static let zipMarker: String? = Workbook.mainPath

  struct Options: PluginOptions {
    @Option("The name of the workbook's sheet to read. By default, the first.") var sheet: String?
  }

  static func isChosen(by options: Options) -> Bool { options.sheet != nil }

  static func read(_ body: Body) throws(FormatError) -> BodyContent {
    guard let unpacker = body.unpacker else {
      throw FormatError("this is not an xlsx workbook; one in the older xls format or with a password cannot be read")
    }
    let settings = TableSettings(body.settings)
    var rows = try Workbook(body.bytes, unpacker).rows(ofSheet: body.options(of: Self.self)?.sheet)
    rows.commentPrefix = settings.commentPrefix
    if case .line(let number) = settings.header { rows.headerRow = number }
    let table = try TableReader(
      rows, titleRows: settings.header == .guessed ? titleCount(in: rows.sample()) : 0, settings: settings,
      byteCount: rows.byteCount, allowsCellsPastHeader: true)
    return .items(table)
  }

  static func lineParser(for settings: ReadingSettings) throws(OptionError) -> (any LineParser)? {
    throw OptionError("a workbook cannot be read a line at a time", option: "stream")
  }

  /// Titles are found as in the CSV that a spreadsheet would save, where all rows are equally wide.
  private static func titleCount(in sample: [TableRow]) -> Int {
    let width = sample.map(\.cells.count).max() ?? 0
    let padded = sample.map { row in
      var row = row
      row.cells += Array(repeating: "", count: width - row.cells.count)
      return row
    }
    return TableRow.titleCount(in: padded, width: width)
  }
}
