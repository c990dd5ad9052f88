import Platform
import Store

/// A node's connections, kept apart by purpose so that no crowd of readers delays a commit or a heartbeat.
final class Sessions: Sendable {
  enum Purpose {
    case reading
    case writing
    case leasing
  }

  private let readers: Pool<PostgresConnection>
  private let writers: Pool<PostgresConnection>
  private let leasers: Pool<PostgresConnection>
  /// Sessions that were lost in the middle of a write, which the server may yet be carrying out.
  private let doubtful = Locked<Set<Int>>([])

  init(to server: Server) {
    readers = Pool(size: 3) { PostgresConnection(to: server) }
    writers = Pool(size: 3) { PostgresConnection(to: server) }
    leasers = Pool(size: 1) { PostgresConnection(to: server) }
  }

  func use<Result>(for purpose: Purpose, _ body: (PostgresConnection) throws(StoreError) -> Result) throws(StoreError)
    -> Result
  {
    let pool = purpose == .reading ? readers : purpose == .writing ? writers : leasers
    return try pool.borrow { connection throws(StoreError) in
      try connection.ensureConnected()
      for session in doubtful.current { try end(session, through: connection) }
      defer {
        if purpose != .reading, !connection.isConnected { doubtful.withLock { $0.insert(connection.session) } }
      }
      return try body(connection)
    }
  }

  func close() {
    for pool in [readers, writers, leasers] { pool.close() }
  }

  /// Makes the outcome of a lost write final. Were it to land after the engine had reloaded, records would repeat.
  private func end(_ session: Int, through connection: PostgresConnection) throws(StoreError) {
    try connection.script(
      """
      SELECT pg_terminate_backend(pid) FROM pg_locks
      WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND objsubid = 1
        AND classid = \(session >> 32) AND objid = \(session & 0xFFFF_FFFF);
      SELECT pg_advisory_xact_lock_shared(\(session))
      """)
    doubtful.withLock { $0.remove(session) }
  }
}
