import PluginKit
import PostgresStore

/// Writes many rows with one statement, whose parameters are an array for each column.
final class PostgresDatabase: SQLDatabase {
  /// The classes of SQLSTATE that blame a row: its values, a constraint, a trigger, a view's check, or its size.
  private static let refusalClasses: Set<Substring> = ["09", "21", "22", "23", "27", "44", "54", "P0"]
  private static let manyRows = 500
  /// "schsql" in ASCII.
  private static let schemaLock = 0x7363_6873_716C

  /// The settings are local, so that they work behind a pooler. The time-outs free the locks of a node that is frozen.
  /// The planner's keep a join on the key's index while the statistics of a growing table are out of date.
  private static let begin = """
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '3s'; SET LOCAL idle_in_transaction_session_timeout = '30s';
    SET LOCAL enable_seqscan = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off; SET LOCAL work_mem = '32MB';
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'
    """

  private let client: PostgresClient

  init(url: String) throws { client = try PostgresClient(url: url) }

  func transaction(_ body: () throws -> Void) throws {
    try client.ensureConnected()
    do {
      try query(Self.begin, [])
      try body()
      // A deferred constraint refuses its row only now.
      try blamingRows { try client.query("COMMIT") }
    } catch {
      _ = try? client.query("ROLLBACK")
      throw error
    }
  }

  @discardableResult
  func query(_ sql: String, _ texts: [String]) throws -> [[String]] {
    do { return try client.query(sql, texts) } catch { throw fault(error) }
  }

  func lockSchema() throws { try query("SELECT pg_advisory_xact_lock(\(Self.schemaLock))", []) }

  /// A type comes without its length, and a domain as its base: a cast to `varchar(5)` would cut longer text silently.
  func types(of columns: [String], in table: String) throws -> [String?]? {
    let rows = try query(
      """
      SELECT attname, format_type(CASE typtype WHEN 'd' THEN typbasetype ELSE atttypid END, -1)
      FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid WHERE attrelid = to_regclass($1) AND NOT attisdropped
      """, [table.quotedForSQL])
    let types = Dictionary(rows.map { ($0[0], $0[1]) }) { $1 }
    return rows.isEmpty ? nil : columns.map { types[$0] }
  }

  func columnType(for value: JSON, in table: String) -> String {
    switch value {
    case .null, .string: "text"
    case .number: "numeric"
    case .bool: "boolean"
    case .array, .object: "jsonb"
    }
  }

  func insert(_ rows: ArraySlice<RowChange>, into table: TableLayout) throws {
    try run(insertion(into: table), given: rows, table.columns)
  }

  /// `ON CONFLICT` would need a unique index, and a value for each NOT NULL column even of a row that exists.
  func upsert(_ rows: ArraySlice<RowChange>, into table: TableLayout) throws {
    if rows.count >= Self.manyRows, rows.allSatisfy(\.isAddition), try tryToInsert(rows, into: table) { return }
    let statement = """
      , updated AS (
        UPDATE \(table.name) AS target SET \(table.updated.sql { "\($0.name) = given.c\($0.place)" })
        FROM given WHERE \(keyCondition(of: table)) RETURNING given.number
      )
      \(insertion(into: table)) WHERE number NOT IN (SELECT number FROM updated)
      """
    try run(statement, given: rows, table.columns)
  }

  func delete(_ rows: ArraySlice<RowChange>, from table: TableLayout) throws {
    try run("DELETE FROM \(table.name) AS target USING given WHERE \(keyCondition(of: table))", given: rows, table.key)
  }

  /// Adds the rows without looking for them first, which takes a third less time.
  /// Returns false, and has done nothing, if one of them is there or if no primary key would tell.
  private func tryToInsert(_ rows: ArraySlice<RowChange>, into table: TableLayout) throws -> Bool {
    let indexed = try query(
      """
      SELECT attname FROM pg_index JOIN pg_class ON pg_class.oid = indrelid
      JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
      WHERE indrelid = to_regclass($1) AND indisprimary AND indimmediate AND NOT relhastriggers AND NOT relhasrules
      """, [table.name])
    guard Set(indexed.map { $0[0].quotedForSQL }) == Set(table.key.map(\.name)) else { return false }
    try query("SAVEPOINT insertion", [])
    do {
      try insert(rows, into: table)
      return true
    } catch is SinkRefusal {
      try query("ROLLBACK TO insertion", [])
      return false
    }
  }

  private func insertion(into table: TableLayout) -> String {
    "INSERT INTO \(table.name) (\(table.columns.sql(\.name))) SELECT \(table.columns.sql { "c\($0.place)" }) FROM given"
  }

  private func keyCondition(of table: TableLayout) -> String {
    table.key.sql(separator: " AND ") { "target.\($0.name) = given.c\($0.place)" }
  }

  /// Runs a statement that reads the rows as `given`, with the columns `number` and `c0`, `c1` and so on.
  private func run(_ statement: String, given rows: ArraySlice<RowChange>, _ columns: [TableLayout.Column]) throws {
    let parameters = columns.indices.map { "$\($0 + 1)" }.joined(separator: ", ")
    let sql = """
      WITH given AS (
        SELECT number, \(columns.sql { "CAST(c\($0.place) AS \($0.type)) AS c\($0.place)" })
        FROM unnest(\(parameters)) WITH ORDINALITY AS texts (\(columns.sql { "c\($0.place)" }), number)
      ) \(statement)
      """
    let arrays = columns.map { column in
      let text = Self.spelling(for: column.type)
      return rows.map { text($0.values[column.place]) }
    }
    try blamingRows { try client.run(sql, arrays: arrays) }
  }

  /// How a value is written for a column of this type to read it.
  private static func spelling(for type: String) -> (JSON) -> String? {
    switch type {
    case "json", "jsonb": { $0.isNull ? nil : $0.description }
    // They refuse `5.0`.
    case "smallint", "integer", "bigint": { $0.int.map { String($0) } ?? $0.text }
    default: { $0.text }
    }
  }

  private func blamingRows(_ body: () throws -> Void) throws {
    do {
      try body()
    } catch let failure as PostgresClient.Failure {
      guard Self.refusalClasses.contains(failure.code.prefix(2)) else { throw fault(failure) }
      throw SinkRefusal("the database refuses the row: \(failure.description.shortened(to: 500))")
    }
  }

  private func fault(_ failure: PostgresClient.Failure) -> SinkError {
    SinkError(failure.code.isEmpty ? failure.description : "cannot use \(client.place): \(failure)")
  }
}
