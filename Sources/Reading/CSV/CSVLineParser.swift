import Formats
import Platform
import PluginKit

/// Reads CSV that arrives a line at a time, by putting the header above each line.
struct CSVLineParser: LineParser {
  /// The settings for a table of the header and one row.
  private var settings: TableSettings
  /// Nil if the table has no header.
  private let headerLine: Int?
  /// Whether the header is the first line that is no comment.
  private let isHeaderGuessed: Bool
  private var header: Bytes?
  private var rowsToSkip: Int

  init(_ settings: TableSettings) throws(OptionError) {
    guard settings.skipLast ?? 0 == 0 else { throw OptionError("a stream has no last rows", option: "csv.skipLast") }
    headerLine =
      switch settings.header {
      case .guessed: 1
      case .line(let line): line
      case .absent: nil
      }
    rowsToSkip = settings.skipFirst ?? 0
    self.settings = settings
    self.settings.header = headerLine == nil ? .absent : .line(1)
    self.settings.skipFirst = 0
    self.settings.skipLast = 0
    isHeaderGuessed = settings.header == .guessed
  }

  mutating func read(line body: Body, number: Int) throws(FormatError) -> BodyContent {
    let line = try body.utf8RefusingBinary()
    let isComment = settings.commentPrefix.map { line.starts(with: $0.utf8) } ?? false
    if let headerLine, header == nil {
      if number >= headerLine, !(isComment && isHeaderGuessed) { header = line + [0x0A] }
      return .value([])
    }
    if isComment { return .value([]) }
    guard rowsToSkip == 0 else {
      rowsToSkip -= 1
      return .value([])
    }
    return try CSVFormat.read((header ?? []) + line, settings: settings)
  }
}
