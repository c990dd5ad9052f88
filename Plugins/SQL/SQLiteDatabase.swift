import Platform
import PluginKit

/// Writes one row at a time with prepared statements, which in SQLite is as fast as any other way.
final class SQLiteDatabase: SQLDatabase {
  /// Sinks that share a file take turns here. SQLite's own waiting would let a busy one starve the others.
  private static let turns = Locked<[String: Locked<Void>]>([:])

  private let connection: SQLiteConnection
  private let turn: Locked<Void>
  private let warn: (String) -> Void
  private var hasLookedForIndex = false
  /// The statements for rows, which last as long as a transaction: between two, the table may change.
  private var statements: [String: SQLiteConnection.Statement] = [:]

  init(path: String, warn: @escaping (String) -> Void) throws {
    try Files.makeFolder(Path.folder(of: path))
    connection = try SQLiteConnection(path: path)
    self.warn = warn
    turn = Self.turns.withLock { turns in
      let turn = turns[path] ?? Locked(())
      turns[path] = turn
      return turn
    }
    try turn.withLock { _ in
      try query("PRAGMA cache_size = -32000", [])
      guard try query("PRAGMA page_count", []) == [["0"]] else { return }
      // A new file gets larger pages, which take fewer writes, and a mode in which readers and the sink never wait.
      try query("PRAGMA page_size = 16384", [])
      try query("PRAGMA journal_mode = WAL", [])
    }
  }

  func transaction(_ body: () throws -> Void) throws {
    try turn.withLock { _ in
      try connection.requireFileInPlace()
      try query("BEGIN IMMEDIATE", [])
      defer {
        statements = [:]
        if connection.isInTransaction { _ = try? query("ROLLBACK", []) }
      }
      try body()
      try query("COMMIT", [])
    }
  }

  @discardableResult
  func query(_ sql: String, _ texts: [String]) throws -> [[String]] {
    let statement = try SQLiteConnection.Statement(sql, on: connection)
    for (place, text) in texts.enumerated() { try statement.bind(.text(text), to: place + 1) }
    return try statement.rows()
  }

  /// A transaction locks the whole file already.
  func lockSchema() {}

  func types(of columns: [String], in table: String) throws -> [String?]? {
    guard try !query("SELECT 1 FROM pragma_table_info($1) LIMIT 1", [table]).isEmpty else { return nil }
    let sql = "SELECT upper(type) FROM pragma_table_info($1) WHERE name = $2 COLLATE NOCASE"
    return try columns.map { try query(sql, [table, $0]).first?.first }
  }

  func columnType(for value: JSON, in table: String) throws -> String {
    // A STRICT table knows only a few types.
    let isStrict = try query("SELECT strict FROM pragma_table_list($1)", [table]) == [["1"]]
    switch value {
    case .null, .string: return "TEXT"
    case .number: return isStrict ? "ANY" : "NUMERIC"
    case .bool: return isStrict ? "INTEGER" : "BOOLEAN"
    case .array, .object: return isStrict ? "TEXT" : "JSON"
    }
  }

  func insert(_ rows: ArraySlice<RowChange>, into table: TableLayout) throws {
    let insertion = try insertion(into: table)
    for row in rows { try insertion.run(with: row) }
  }

  /// `ON CONFLICT` would need a unique index, and a value for each NOT NULL column even of a row that exists.
  func upsert(_ rows: ArraySlice<RowChange>, into table: TableLayout) throws {
    try warnOfMissingIndex(on: table)
    let assignments = table.updated.sql { "\($0.name) = ?\($0.place + 1)" }
    let update = try prepare("UPDATE \(table.name) SET \(assignments) WHERE \(keyCondition(of: table))", table.columns)
    let search = try prepare("SELECT 1 FROM \(table.name) WHERE \(keyCondition(of: table))", table.key)
    let insertion = try insertion(into: table)
    for row in rows { try (search.run(with: row) ? update : insertion).run(with: row) }
  }

  func delete(_ rows: ArraySlice<RowChange>, from table: TableLayout) throws {
    let deletion = try prepare("DELETE FROM \(table.name) WHERE \(keyCondition(of: table))", table.key)
    for row in rows { try deletion.run(with: row) }
  }

  private func insertion(into table: TableLayout) throws -> RowStatement {
    let values = table.columns.sql { "?\($0.place + 1)" }
    return try prepare("INSERT INTO \(table.name) (\(table.columns.sql(\.name))) VALUES (\(values))", table.columns)
  }

  private func keyCondition(of table: TableLayout) -> String {
    table.key.sql(separator: " AND ") { "\($0.name) = ?\($0.place + 1)" }
  }

  private func prepare(_ sql: String, _ columns: [TableLayout.Column]) throws -> RowStatement {
    let statement = try statements[sql] ?? SQLiteConnection.Statement(sql, on: connection)
    statements[sql] = statement
    return RowStatement(statement: statement, columns: columns.map { ($0.place, Affinity(of: $0.type)) })
  }

  private func warnOfMissingIndex(on table: TableLayout) throws {
    guard !exchange(&hasLookedForIndex, with: true) else { return }
    let plan = try query("EXPLAIN QUERY PLAN SELECT 1 FROM \(table.name) WHERE \(keyCondition(of: table))", [])
    guard plan.first?.last?.hasPrefix("SCAN") == true else { return }
    warn("each record searches all of \(table.name); give it an index on (\(table.key.sql(\.name)))")
  }
}

/// What a column's declared type says about the values that it keeps.
private enum Affinity {
  case text, json, other

  init(of type: String) {
    let isText = !type.holds("INT") && ["CHAR", "CLOB", "TEXT"].contains(where: type.holds)
    self = type.holds("JSON") ? .json : isText ? .text : .other
  }

  func value(of json: JSON) -> SQLiteConnection.Value {
    switch (json, self) {
    case (.null, _): .null
    case (.string(let text), .text), (.string(let text), .other): .text(text)
    case (.bool(let flag), .other): .integer(flag ? 1 : 0)
    case (.number(.integer(let number)), .other): .integer(number)
    case (.number(let number), .other): .real(number.double)
    default: .text(json.description)
    }
  }
}

/// A statement whose parameters are numbered by the places of a row's values.
private struct RowStatement {
  let statement: SQLiteConnection.Statement
  let columns: [(place: Int, affinity: Affinity)]

  /// Says whether the statement has a result.
  @discardableResult
  func run(with row: RowChange) throws -> Bool {
    for (place, affinity) in columns { try statement.bind(affinity.value(of: row.values[place]), to: place + 1) }
    return try statement.runForRow()
  }
}
