import Platform
import Store

/// The store of several machines: one node's access to a PostgreSQL database.
///
/// A call that fails for want of the server is `unavailable`, and the next call connects again. A write that fails
/// in this way may or may not have been stored, but its outcome is final before any later call is answered.
package final class PostgresStore: SharedStore {
  let server: Server
  let sessions: Sessions
  let listener: Listener
  let cache = RunCache()
  let node = Int.random(in: 1 ... .max)
  let leaseTime: Duration
  let hasJoined = Locked(false)
  private let committedBytes = Locked(0)

  /// Connects, and makes the tables if need be.
  package convenience init(url: String, leaseTime: Duration = Cluster.leaseTime) throws(StoreError) {
    self.init(server: try Server(url: url), leaseTime: leaseTime)
    try sessions.use(for: .writing, Schema.migrate)
  }

  /// Connects to read the state, and leaves its format as it is. Nil if the database has no state.
  package static func reading(url: String) throws(StoreError) -> PostgresStore? {
    let store = PostgresStore(server: try Server(url: url), leaseTime: Cluster.leaseTime)
    return try store.sessions.use(for: .reading, Schema.version) == nil ? nil : store
  }

  private init(server: Server, leaseTime: Duration) {
    self.server = server
    sessions = Sessions(to: server)
    listener = Listener(to: server, node: node)
    self.leaseTime = leaseTime
  }

  deinit { listener.stop() }

  package func rows(of owner: Owner, keys: [Bytes]) throws(StoreError) -> [Row?] {
    try query(
      for: .reading,
      """
      SELECT value, expires FROM unnest($3) WITH ORDINALITY AS asked (key, place)
      LEFT JOIN LATERAL (
        SELECT value, expires FROM scheduler_state s
        WHERE subject = $1 AND part = $2 AND s.key = scheduler_key(asked.key) LIMIT 1
      ) AS found ON true ORDER BY place
      """, [owner.subject, owner.part, Column(keys)]
    ).rows.map { $0.isNull(0) ? nil : $0.stateRow }
  }

  package func scan(_ owner: Owner, after key: Bytes?, limit: Int) throws(StoreError) -> [(key: Bytes, row: Row)] {
    // The bound is the least key after `key`, as the index has them.
    try query(
      for: .reading,
      """
      SELECT value, expires, coalesce(long_key, key) FROM scheduler_state
      WHERE subject = $1 AND part = $2 AND key >= scheduler_key($3) || $4 ORDER BY key LIMIT $5
      """, [owner.subject, owner.part, key ?? [], key == nil ? Bytes() : [0], max(limit, 0)]
    ).rows.map { ($0.bytes(2), $0.stateRow) }
  }

  package func commit(_ batch: Batch) throws(StoreError) {
    var rows = RowColumns()
    for (owner, changes) in batch.rows {
      for (key, row) in changes { rows.append(owner, key, row) }
    }
    var runs = RunColumns()
    var seq = 0
    let chunks = try JournalChunk.pack(batch.entries)
    for chunk in chunks {
      seq += chunk.count
      runs.append(chunk, through: seq, time: batch.time)
    }
    let owners = Array(batch.clearedOwners)
    let heading: [any Parameter] = [
      node, Column(batch.leases.map(\.bucket)), Column(batch.leases.map(\.epoch)),
      Column(batch.clearedSubjects), Column(owners.map(\.subject)), Column(owners.map(\.part)),
    ]
    // Clearing may remove any number of rows, so it gets extra time.
    let clearing = Duration.seconds(owners.isEmpty && batch.clearedSubjects.isEmpty ? 0 : 60)
    try query(
      for: .writing,
      "SELECT scheduler_commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)",
      heading + rows.parameters + runs.parameters, patience: .toStore(rows.size + runs.size) + clearing)
    committedBytes.withLock { $0 += batch.storedSize(with: chunks) }
    if seq > 0 { listener.head.notify() }
  }

  package var bytesCommitted: Int { committedBytes.current }

  package func update(_ owner: Owner, key: Bytes, _ change: (Row?) -> Row?) throws(StoreError) {
    // A row that does not exist yet cannot be locked, so a lock stands for its key.
    let lock = Int32(truncatingIfNeeded: key.reduce(owner.subject ^ owner.part) { $0 &* 31 &+ UInt64($1) })
    try sessions.use(for: .writing) { connection throws(StoreError) in
      try connection.transaction(opening: "SELECT pg_advisory_xact_lock(\(Schema.rowLock), \(lock))") {
        () throws(StoreError) in
        let old = try connection.query(
          """
          SELECT value, expires FROM scheduler_state
          WHERE subject = $1 AND part = $2 AND key = scheduler_key($3) FOR UPDATE
          """, [owner.subject, owner.part, key]
        ).rows.first?.stateRow
        let new = change(old)
        guard new != old else { return }
        var rows = RowColumns()
        rows.append(owner, key, new)
        try rows.write(to: connection)
      }
    }
  }

  package func observe(_ headMoved: @escaping @Sendable () -> Void) -> any AnyObject & Sendable {
    defer { listener.start() }
    return listener.head.add(headMoved)
  }

  package func close() {
    // Should this fail, the leases run out by themselves.
    if hasJoined.current { try? leave() }
    listener.stop()
    sessions.close()
  }

  @discardableResult
  func query(
    for purpose: Sessions.Purpose, _ sql: StaticString, _ parameters: [any Parameter] = [],
    patience: Duration = PostgresConnection.patience
  ) throws(StoreError) -> Reply {
    try sessions.use(for: purpose) { connection throws(StoreError) in
      try connection.query(sql, parameters, patience: patience)
    }
  }
}

extension Reply.Fields {
  /// From the columns `value, expires`.
  fileprivate var stateRow: Row { Row(bytes(0), expires: optionalNumber(1)) }
}
