import CSQLite
import PluginKit

/// A connection to a user's SQLite file, which other programs may use too. It is for one thread at a time.
///
/// The state's own `Database` is of no use here: its statements are constants, and its errors are about the state.
final class SQLiteConnection {
  enum Value {
    case null
    case integer(Int)
    case real(Double)
    case text(String)
  }

  private let path: String
  private var handle: OpaquePointer?

  /// Makes the file if it is missing.
  init(path: String) throws {
    self.path = path
    try check(sqlite3_open_v2(path, &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nil))
    sqlite3_busy_timeout(handle, 2000)
  }

  deinit { sqlite3_close_v2(handle) }

  var isInTransaction: Bool { sqlite3_get_autocommit(handle) == 0 }

  /// Throws if the file has been deleted or moved. In WAL mode SQLite would go on writing to it, where nobody reads.
  func requireFileInPlace() throws {
    var hasMoved: Int32 = 0
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_HAS_MOVED, &hasMoved)
    if hasMoved != 0 { throw SinkError("\(path) was deleted or moved, and is opened anew") }
  }

  private func check(_ status: Int32) throws {
    if status != SQLITE_OK { throw SinkError("cannot use \(path): \(message)") }
  }

  private var message: String { String(cString: sqlite3_errmsg(handle)) }

  /// A prepared statement.
  final class Statement {
    /// What a statement that was prepared without fault can fail with because of its values.
    private static let refusals = [SQLITE_CONSTRAINT, SQLITE_MISMATCH, SQLITE_TOOBIG, SQLITE_ERROR]

    private let connection: SQLiteConnection
    private var handle: OpaquePointer?

    init(_ sql: String, on connection: SQLiteConnection) throws {
      self.connection = connection
      try connection.check(sqlite3_prepare_v2(connection.handle, sql, -1, &handle, nil))
    }

    deinit { sqlite3_finalize(handle) }

    /// - Parameter number: the parameter's, from 1.
    func bind(_ value: Value, to number: Int) throws {
      let index = Int32(number)
      let status =
        switch value {
        case .null: sqlite3_bind_null(handle, index)
        case .integer(let value): sqlite3_bind_int64(handle, index, Int64(value))
        case .real(let value): sqlite3_bind_double(handle, index, value)
        case .text(let text): sqlite_bind_text(handle, index, text, UInt64(text.utf8.count))
        }
      try connection.check(status)
    }

    /// Its rows, with each value as text.
    func rows() throws -> [[String]] {
      var rows: [[String]] = []
      while true {
        let status = sqlite3_step(handle)
        if status == SQLITE_DONE { return rows }
        if status != SQLITE_ROW { try connection.check(status) }
        rows.append(
          (0..<sqlite3_column_count(handle)).map { sqlite3_column_text(handle, $0).map { String(cString: $0) } ?? "" })
      }
    }

    /// Runs a statement about one of the sink's rows, and says whether it has a result. It can then be run again.
    func runForRow() throws -> Bool {
      defer { sqlite3_reset(handle) }
      let status = sqlite3_step(handle)
      if Self.refusals.contains(status) { throw SinkRefusal("the database refuses the row: \(connection.message)") }
      if status != SQLITE_DONE, status != SQLITE_ROW { try connection.check(status) }
      return status == SQLITE_ROW
    }
  }
}
