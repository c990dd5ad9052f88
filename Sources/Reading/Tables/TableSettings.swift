import Platform

/// What the user has said about a table in CSV or in a sheet. What is nil was not said.
struct TableSettings {
  var separator: Bytes?
  /// Nil if quotes are ordinary text.
  var quote: UInt8? = UInt8(ascii: "\"")
  var commentPrefix: String?
  var header = TableHeader.guessed
  var columns: [String]?
  var skipFirst: Int?
  var skipLast: Int?
}

/// Where the header of a table is.
enum TableHeader: Equatable, Sendable {
  /// It is the first row that is no title.
  case guessed
  case absent
  /// Counted from 1.
  case line(Int)
}
