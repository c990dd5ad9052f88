import Platform
import Store

extension PostgresStore: ExportableStore {
  package func export(
    row: (Owner, Bytes, Row) throws(StoreError) -> Void,
    run: (JournalChunk, _ last: Int, _ time: Int) throws(StoreError) -> Void
  ) throws(StoreError) -> Int {
    let opening = """
      SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
      SET LOCAL idle_in_transaction_session_timeout = '1min'; SET LOCAL enable_seqscan = on;
      DECLARE all_rows NO SCROLL CURSOR FOR
        SELECT subject, part, coalesce(long_key, key), value, expires FROM scheduler_state ORDER BY subject, part, key;
      DECLARE all_runs NO SCROLL CURSOR FOR
        SELECT seq, count, time, size, streams, packed FROM scheduler_runs ORDER BY seq
      """
    var trimmed = 0
    try sessions.use(for: .reading) { connection throws(StoreError) in
      try connection.transaction(opening: opening) { () throws(StoreError) in
        trimmed = try connection.query("SELECT trimmed FROM scheduler_journal").number
        try connection.forEachRow(fetchedBy: "FETCH 2000 FROM all_rows") { fields throws(StoreError) in
          let owner = Owner(
            subject: UInt64(truncatingIfNeeded: fields.number(0)), part: UInt64(truncatingIfNeeded: fields.number(1)))
          try row(owner, fields.bytes(2), Row(fields.bytes(3), expires: fields.optionalNumber(4)))
        }
        try connection.forEachRow(fetchedBy: "FETCH 64 FROM all_runs") { fields throws(StoreError) in
          try run(fields.chunk, fields.number(0), fields.number(2))
        }
      }
    }
    return trimmed
  }
}

extension PostgresConnection {
  /// Repeats a cursor's FETCH until it gives no more rows.
  fileprivate func forEachRow(fetchedBy fetch: StaticString, _ visit: (Reply.Fields) throws(StoreError) -> Void)
    throws(StoreError)
  {
    while case let rows = try query(fetch, patience: .seconds(60)).rows, !rows.isEmpty {
      for fields in rows { try visit(fields) }
    }
  }
}
