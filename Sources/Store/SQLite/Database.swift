import CSQLite
import Glibc
import Platform

/// One connection to SQLite, for one thread at a time.
final class Database {
  /// The database's name in error messages.
  let place: String
  private let handle: OpaquePointer
  private var statements: [UnsafePointer<UInt8>: OpaquePointer] = [:]
  private var logLimit = 0

  /// How many milliseconds a statement waits for another connection's lock.
  private static let lockTimeout: Int32 = 2000
  /// Turns off SQLite's count of memory in use, which takes a global lock at each allocation.
  private static let configured = sqlite_stop_counting_memory()

  /// Opens a file that exists. An empty path makes a database in a file that has no name.
  init(path: String, place: String) throws(StoreError) {
    _ = Self.configured
    var opened: OpaquePointer?
    let status = sqlite3_open_v2(path, &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nil)
    guard let opened else { throw StoreError(.unavailable, "cannot open the state in \(place): out of memory") }
    self.place = place
    handle = opened
    try check(status)
    checkpointOnClose(false)
    sqlite3_busy_timeout(handle, Self.lockTimeout)
  }

  deinit {
    for statement in statements.values { sqlite3_finalize(statement) }
    sqlite3_close(handle)
  }

  /// Whether closing moves the log into the file. If not, a connection that has only read leaves the files as they were.
  func checkpointOnClose(_ isWanted: Bool) { sqlite_checkpoint_on_close(handle, isWanted ? 1 : 0) }

  /// Has a commit move the log into the file once the log has this many bytes, within 256 KB and 8 MB.
  /// A longer log would save few writes, and moving it would hold up the sinks and the end of a run for longer.
  func limitLog(to bytes: Int) throws(StoreError) {
    let limit = min(max(bytes, 256 << 10), 8 << 20)
    guard limit != logLimit else { return }
    try script("PRAGMA wal_autocheckpoint = \(limit / Self.pageSize); PRAGMA journal_size_limit = \(limit * 3 / 2);")
    logLimit = limit
  }

  /// Moves the log into the file and empties it. A long reader, such as a backup, makes it give up and not wait.
  func emptyLog() throws(StoreError) {
    sqlite3_busy_timeout(handle, 50)
    defer { sqlite3_busy_timeout(handle, Self.lockTimeout) }
    try run("PRAGMA wal_checkpoint(TRUNCATE)")
  }

  func script(_ sql: String) throws(StoreError) { try check(sqlite3_exec(handle, sql, nil, nil, nil)) }

  func run(_ sql: StaticString, _ values: any SQLiteValue...) throws(StoreError) {
    let rows = try start(sql, values)
    while try rows.next() {}
  }

  func query(_ sql: StaticString, _ values: any SQLiteValue...) throws(StoreError) -> Rows { try start(sql, values) }

  /// The first column of the first row.
  func number(_ sql: StaticString, _ values: any SQLiteValue...) throws(StoreError) -> Int? {
    let rows = try start(sql, values)
    return try rows.next() ? rows.optionalNumber(0) : nil
  }

  /// Runs `body` on one snapshot, and keeps all that it writes or nothing.
  func transaction<Result>(_ body: (Database) throws(StoreError) -> Result) throws(StoreError) -> Result {
    try run("BEGIN")
    defer { if sqlite3_get_autocommit(handle) == 0 { try? run("ROLLBACK") } }
    let result = try body(self)
    try run("COMMIT")
    return result
  }

  private func start(_ sql: StaticString, _ values: [any SQLiteValue]) throws(StoreError) -> Rows {
    var statement = statements[sql.utf8Start]
    if statement == nil {
      try check(sqlite3_prepare_v3(handle, sql.description, -1, UInt32(SQLITE_PREPARE_PERSISTENT), &statement, nil))
      statements[sql.utf8Start] = statement
    }
    for index in values.indices { try check(values[index].bind(to: statement, at: Int32(index + 1))) }
    return Rows(database: self, statement: statement)
  }

  private func check(_ status: Int32) throws(StoreError) {
    guard status != SQLITE_OK else { return }
    // SQLite's own record of the system's error is not kept up on every path.
    let code = status == SQLITE_IOERR || status == SQLITE_CANTOPEN ? errno : 0
    let cause = String(cString: sqlite3_errmsg(handle))
    if status == SQLITE_CORRUPT || status == SQLITE_NOTADB {
      checkpointOnClose(false)
      throw .damaged(place, cause)
    }
    if status == SQLITE_FULL || StoreError.meansFull(code) { throw .full(place) }
    let detail = code == 0 ? "" : " (\(String(cString: strerror(code))))"
    throw StoreError(.unavailable, "cannot use the state in \(place): \(cause)\(detail)")
  }

  /// A statement under way.
  struct Rows: ~Copyable {
    fileprivate let database: Database
    fileprivate let statement: OpaquePointer?

    deinit {
      sqlite3_reset(statement)
      sqlite3_clear_bindings(statement)
    }

    func next() throws(StoreError) -> Bool {
      errno = 0
      let status = sqlite3_step(statement)
      if status != SQLITE_ROW && status != SQLITE_DONE { try database.check(status) }
      return status == SQLITE_ROW
    }

    func number(_ column: Int32) -> Int { Int(sqlite3_column_int64(statement, column)) }

    func optionalNumber(_ column: Int32) -> Int? {
      sqlite3_column_type(statement, column) == SQLITE_NULL ? nil : number(column)
    }

    func bytes(_ column: Int32) -> Bytes {
      guard let start = sqlite3_column_blob(statement, column) else { return [] }
      return Bytes(UnsafeRawBufferPointer(start: start, count: Int(sqlite3_column_bytes(statement, column))))
    }
  }
}

/// What can stand for a `?` in a statement.
protocol SQLiteValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32
}

extension Int: SQLiteValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    sqlite3_bind_int64(statement, index, Int64(self))
  }
}

extension UInt64: SQLiteValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    sqlite3_bind_int64(statement, index, Int64(bitPattern: self))
  }
}

extension Bytes: SQLiteValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    sqlite_bind_bytes(statement, index, self, UInt64(count))
  }
}

extension String: SQLiteValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    sqlite_bind_text(statement, index, self, UInt64(utf8.count))
  }
}

extension Int?: SQLiteValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    self?.bind(to: statement, at: index) ?? sqlite3_bind_null(statement, index)
  }
}

extension StoreError {
  init(_ error: SystemError) { self.init(Self.meansFull(error.code) ? .full : .unavailable, error.description) }

  fileprivate static func meansFull(_ code: Int32) -> Bool { code == ENOSPC || code == EDQUOT || code == EFBIG }

  fileprivate static func full(_ place: String) -> StoreError {
    StoreError(.full, "the disk that holds \(place) is full; free some space, or lower `maxSize` under `state`")
  }
}
