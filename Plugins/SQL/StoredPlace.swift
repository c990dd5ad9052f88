import Hashing
import PluginKit

/// A sink's row in the table `scheduler_places`, which names the last record that it wrote.
///
/// It commits with the rows, so it shows what was written when a crash came before the cursor was stored. It holds a
/// digest of the record, so that a new or restored state never takes it for its own.
struct StoredPlace {
  static let tableName = "scheduler_places"

  private let database: any SQLDatabase
  private let key: [String]
  private let position: StoredPosition

  /// Makes the table of places if it is missing.
  init(sink: String, table: String, in database: any SQLDatabase, position: StoredPosition) throws {
    self.database = database
    self.position = position
    key = [sink, table]
    try database.transaction {
      guard try database.types(of: [], in: Self.tableName) == nil else { return }
      try database.lockSchema()
      try database.query(
        """
        CREATE TABLE IF NOT EXISTS \(Self.tableName) (
          sink text, table_name text, last_written text, last_resent text, PRIMARY KEY (sink, table_name)
        )
        """, [])
    }
  }

  /// Locks the row until the transaction ends, and returns the `seq` up to which the batch is written already.
  func lock(for first: SinkRecord) throws -> Int {
    let rows = try database.query(
      """
      INSERT INTO \(Self.tableName) VALUES ($1, $2, '', '')
      ON CONFLICT (sink, table_name) DO UPDATE SET sink = excluded.sink RETURNING \(column(for: first))
      """, key)
    guard let stored = rows.first?.first, let seq = Int(stored.prefix { $0 != " " }), seq >= first.seq else { return 0 }
    let record = first.wasGivenUp ? first : try position.record(seq)
    return record.map(mark) == stored ? seq : 0
  }

  func move(to record: SinkRecord) throws {
    try database.query(
      "UPDATE \(Self.tableName) SET \(column(for: record)) = $1 WHERE sink = $2 AND table_name = $3",
      [mark(of: record)] + key)
  }

  /// `resend --failed` brings records from before the cursor, one at a time, so they have a place of their own.
  private func column(for record: SinkRecord) -> String { record.wasGivenUp ? "last_resent" : "last_written" }

  private func mark(of record: SinkRecord) -> String {
    "\(record.seq) \(Digest(of: record.line).followed(by: Digest(of: "\(record.time) \(position.rewindID)")).hex)"
  }
}
