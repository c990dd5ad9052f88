import Formats
import Platform
import PluginKit

extension Format {
  package static let csv = Format(CSVFormat.self)
}

/// A table in text, as a list of rows. Each row is a mapping from the names in the header to text.
enum CSVFormat: FormatKind {
  static let name = "csv"
  static let mediaSubtypes = ["csv", "x-csv", "comma-separated-values", "tab-separated-values"]
  static let endings = ["csv", "tsv"]

  struct Options: PluginOptions {
    @Option("How to read a table. Setting it says that the body is CSV, unless it is a workbook.") var csv: CSVOptions?
  }

  static func isChosen(by options: Options) -> Bool { options.csv != nil }

  /// Some services label CSV as a workbook, so that a spreadsheet opens it.
  static func recognizes(_ body: Body) -> Recognition { body.label == .xlsx && resembles(body) ? .yes : .no }

  static func resembles(_ body: Body) -> Bool {
    (try? CSVLayout(TextWindow(body.utf8RefusingBinary()), settings: TableSettings()))?.isPlainlyATable == true
  }

  static func read(_ body: Body) throws(FormatError) -> BodyContent {
    try read(body.utf8RefusingBinary(), settings: TableSettings(body.settings), prefersTab: isTSV(body))
  }

  static func read(_ utf8: Bytes, settings: TableSettings, prefersTab: Bool = false) throws(FormatError) -> BodyContent
  {
    guard utf8.contains(where: { !$0.isASCIISpace }) else { return .value([]) }
    return .items(try table(TextWindow(utf8), settings: settings, prefersTab: prefersTab))
  }

  static func readInPieces(_ body: LargeBody) throws(FormatError) -> (any ItemReader)? {
    // Binary data gets its error from `read`.
    guard (try? body.start.utf8RefusingBinary()) != nil, let text = try body.lines(converting: { $0.utf8() }) else {
      return nil
    }
    return try table(text, settings: TableSettings(body.start.settings), prefersTab: isTSV(body.start))
  }

  static func lineParser(for settings: ReadingSettings) throws(OptionError) -> (any LineParser)? {
    try CSVLineParser(TableSettings(settings))
  }

  private static func table(_ text: TextWindow, settings: TableSettings, prefersTab: Bool) throws(FormatError)
    -> TableReader<CSVRows>
  {
    let layout = CSVLayout(text, settings: settings, prefersTab: prefersTab)
    var table = try TableReader(
      layout.rows, titleRows: layout.titleRows, settings: settings, byteCount: text.totalCount)
    table.layoutWarning = layout.warning
    return table
  }

  private static func isTSV(_ body: Body) -> Bool {
    body.fileName?.ending == "tsv" || body.contentType.map(MediaType.init)?.subtype == "tab-separated-values"
  }
}
