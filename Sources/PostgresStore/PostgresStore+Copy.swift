import Platform
import Store

extension PostgresStore {
  /// Takes over the whole state of a folder, with its `seq`s, in one transaction. The database must be unused.
  /// - Parameter adapt: gives the key and the row that stand for one of the source's.
  package func copy(
    from source: SQLiteStore, adapt: (Owner, Bytes, Row) -> (key: Bytes, row: Row) = { ($1, $2) }
  ) throws(StoreError) {
    let opening = """
      SET LOCAL idle_in_transaction_session_timeout = '1min';
      LOCK scheduler_nodes, scheduler_state, scheduler_journal IN EXCLUSIVE MODE
      """
    try sessions.use(for: .writing) { connection throws(StoreError) in
      try connection.transaction(opening: opening) { () throws(StoreError) in
        try requireUnused(connection)
        try send(source, to: connection, adapt: adapt)
      }
    }
  }

  private func requireUnused(_ connection: PostgresConnection) throws(StoreError) {
    let isUsed = try connection.query(
      """
      SELECT head > 0 OR EXISTS (SELECT FROM scheduler_state) OR EXISTS (SELECT FROM scheduler_holdings)
      FROM scheduler_journal
      """)
    guard isUsed.number == 0 else {
      throw StoreError(.inUse, "\(server.place) already has a state or a running node; copy into an empty database")
    }
  }

  private func send(
    _ source: SQLiteStore, to connection: PostgresConnection, adapt: (Owner, Bytes, Row) -> (key: Bytes, row: Row)
  ) throws(StoreError) {
    let portion = 1 << 20
    var (rows, runs) = (RowColumns(), RunColumns())
    let trimmed = try source.export { owner, key, row throws(StoreError) in
      let adapted = adapt(owner, key, row)
      rows.append(owner, adapted.key, adapted.row)
      guard rows.size >= portion else { return }
      try rows.write(to: connection)
      rows = RowColumns()
    } run: { run, last, time throws(StoreError) in
      runs.append(run, through: last, time: time)
      guard runs.size >= portion else { return }
      try runs.write(to: connection)
      runs = RunColumns()
    }
    try rows.write(to: connection)
    try runs.write(to: connection)
    try connection.query("UPDATE scheduler_journal SET trimmed = $1", [trimmed])
  }
}
