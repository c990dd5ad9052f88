import Platform
import PluginKit

/// What the `sql` sink needs of a database, where SQLite and PostgreSQL differ.
///
/// A method throws a `SinkRefusal` if the values of a row are at fault, and a `SinkError` for anything else.
protocol SQLDatabase: AnyObject {
  /// Keeps all that `body` writes or nothing.
  func transaction(_ body: () throws -> Void) throws

  /// Runs a statement whose parameters `$1`, `$2` and so on are text, and first stand in that order.
  @discardableResult
  func query(_ sql: String, _ texts: [String]) throws -> [[String]]

  /// Makes other sinks wait with their changes to tables until this transaction ends.
  func lockSchema() throws

  /// The declared type of each of these columns, or nil where the table lacks it. Nil if there is no such table.
  func types(of columns: [String], in table: String) throws -> [String?]?

  /// The type of a new column, given its first value.
  func columnType(for value: JSON, in table: String) throws -> String

  func insert(_ rows: ArraySlice<RowChange>, into table: TableLayout) throws
  /// Updates the row with each key, or adds it. No two of `rows` have one key.
  func upsert(_ rows: ArraySlice<RowChange>, into table: TableLayout) throws
  func delete(_ rows: ArraySlice<RowChange>, from table: TableLayout) throws
}

/// The part of a table that the sink writes. Its names are quoted.
struct TableLayout {
  struct Column {
    let name: String
    let type: String
    /// Its place in `RowChange.values`.
    let place: Int
    let isKey: Bool
  }

  let name: String
  let columns: [Column]

  var key: [Column] { columns.filter(\.isKey) }

  /// The columns that an update sets. If the key is all there is, it is set, since SQL needs one.
  var updated: [Column] { columns.allSatisfy(\.isKey) ? columns : columns.filter { !$0.isKey } }
}

extension [TableLayout.Column] {
  /// The text for each column, joined for a statement.
  func sql(separator: String = ", ", _ text: (TableLayout.Column) -> String) -> String {
    map(text).joined(separator: separator)
  }
}

extension String {
  /// As the name of a table or a column in a statement.
  var quotedForSQL: String { "\"" + Array(utf8).replacing("\"", by: "\"\"").text + "\"" }
}
