import CSQLite
import JSONValue

/// The column `record` of the table that a `sql` sink keeps, in the order in which the rows were added.
func records(inTableAt path: String) -> [JSON] {
  var database: OpaquePointer?
  var statement: OpaquePointer?
  defer {
    sqlite3_finalize(statement)
    sqlite3_close(database)
  }
  // Neither the file nor the table exists until the sink has had a record.
  guard sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE, nil) == SQLITE_OK,
    sqlite3_prepare_v2(database, "SELECT record FROM records ORDER BY rowid", -1, &statement, nil) == SQLITE_OK
  else { return [] }
  var records: [JSON] = []
  while sqlite3_step(statement) == SQLITE_ROW {
    let text = sqlite3_column_text(statement, 0).map { String(cString: $0) } ?? ""
    records.append((try? JSON(parsing: Array(text.utf8))) ?? .null)
  }
  return records
}
