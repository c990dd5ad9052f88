import CPostgres
import Glibc
import Platform
import Store

/// A connection to PostgreSQL, for one thread at a time. It connects when it is used, and again after a loss.
final class PostgresConnection {
  /// How long a statement may take, unless it is known to be large. It outlasts the server's `lock_timeout`.
  static let patience = Duration.seconds(6)

  /// The key of an advisory lock that the server holds for as long as this session lives.
  private(set) var session = 0
  let server: Server
  /// Whether its sessions get the store's settings and lock.
  private let isForStore: Bool
  private var handle: OpaquePointer?
  private var statements: [UnsafePointer<UInt8>: String] = [:]

  /// The options that apply unless the URL gives others. A server that has vanished is noticed within about six seconds.
  private static let defaults: KeyValuePairs = [
    "connect_timeout": "4", "keepalives_idle": "3", "keepalives_interval": "1", "keepalives_count": "3",
    "tcp_user_timeout": "6000", "fallback_application_name": "scheduler", "client_encoding": "UTF8",
  ]

  /// This follows the URL, and so overrides it. Of several hosts, libpq would otherwise take the first that answers, and
  /// stale reads from a standby would repeat records.
  private static let onlyThePrimary = ("target_session_attrs", "read-write")

  /// The time-outs free the locks of a node that is frozen or cut off. The planner's settings keep each statement on
  /// its index, whatever the statistics said when it was prepared.
  private static let settings = """
    SET idle_in_transaction_session_timeout = '3s'; SET lock_timeout = '5s'; SET statement_timeout = '5min';
    SET tcp_keepalives_idle = 3; SET tcp_keepalives_interval = 1; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 6000; SET default_transaction_isolation = 'read committed';
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
    SET jit = off; SET plan_cache_mode = force_generic_plan;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
    """

  init(to server: Server, isForStore: Bool = true) {
    self.server = server
    self.isForStore = isForStore
  }

  deinit { disconnect() }

  var isConnected: Bool { handle != nil }

  /// Connects, unless it is connected and the server has not hung up meanwhile.
  func ensureConnected() throws(StoreError) {
    // A server writes to an idle connection only when it closes it.
    if isConnected, wait(for: POLLIN, atMost: .zero) { disconnect() }
    guard !isConnected else { return }
    let options = Self.defaults.map { ($0.key, $0.value) } + [("dbname", server.url), Self.onlyThePrimary]
    let names = options.map { UnsafePointer(strdup($0.0)) } + [nil]
    let values = options.map { UnsafePointer(strdup($0.1)) } + [nil]
    defer { for text in names + values { free(UnsafeMutablePointer(mutating: text)) } }
    handle = PQconnectdbParams(names, values, 1)
    guard PQstatus(handle) == CONNECTION_OK, PQsetnonblocking(handle, 1) == 0 else { throw lost() }
    PQsetNoticeProcessor(handle, { _, _ in }, nil)
    guard isForStore else { return }
    session = Int.random(in: 1 ... .max)
    do {
      try script("\(Self.settings) SELECT pg_advisory_lock(\(session))")
    } catch {
      disconnect()
      throw error
    }
  }

  func script(_ sql: String, patience: Duration = patience) throws(StoreError) {
    _ = try checked(reply(to: PQsendQuery(handle, sql), patience: patience))
  }

  /// Runs one statement. Outside a transaction it is one of its own, and takes one round trip.
  @discardableResult
  func query(_ sql: StaticString, _ parameters: [any Parameter] = [], patience: Duration = patience) throws(StoreError)
    -> Reply
  {
    let name = try prepare(sql, types: parameters.map { type(of: $0).type })
    let isAlone = PQtransactionStatus(handle) == PQTRANS_IDLE
    for _ in 0..<3 where isAlone {
      let reply = try reply(to: send(name, parameters), patience: patience)
      // The server has undone the loser of a deadlock, so it can simply go again.
      if reply.failure?.code != "40P01" { return try checked(reply) }
    }
    return try checked(reply(to: send(name, parameters), patience: patience))
  }

  /// Runs SQL that is made at run time, and returns the server's last reply even if that is a failure.
  /// Without parameters it may be several statements.
  func uncheckedReply(to sql: String, _ parameters: [any Parameter], patience: Duration) throws(StoreError) -> Reply {
    guard !parameters.isEmpty else { return try reply(to: PQsendQuery(handle, sql), patience: patience) }
    let types = parameters.map { type(of: $0).type }
    let sent = withEncoded(parameters) { PQsendQueryParams(handle, sql, Int32(types.count), types, $0, $1, $2, 0) }
    return try reply(to: sent, patience: patience)
  }

  /// Keeps all that `body` writes or nothing. `opening` is sent along with the BEGIN.
  func transaction(opening: String, _ body: () throws(StoreError) -> Void) throws(StoreError) {
    do throws(StoreError) {
      try script("BEGIN; \(opening)")
      try body()
      try script("COMMIT")
    } catch {
      if isConnected, (try? script("ROLLBACK")) == nil { disconnect() }
      throw error
    }
  }

  /// The notifications that have come, after waiting a while for one.
  func notifications(atMost limit: Duration) throws(StoreError) -> [(channel: String, payload: String)] {
    var found: [(channel: String, payload: String)] = []
    while true {
      while let next = PQnotifies(handle) {
        found.append((String(cString: next.pointee.relname), String(cString: next.pointee.extra)))
        PQfreemem(next)
      }
      guard found.isEmpty, wait(for: POLLIN, atMost: limit) else { return found }
      guard PQconsumeInput(handle) == 1 else { throw lost() }
    }
  }

  private func prepare(_ sql: StaticString, types: [UInt32]) throws(StoreError) -> String {
    if let name = statements[sql.utf8Start] { return name }
    let name = "s\(statements.count)"
    let sent = PQsendPrepare(handle, name, sql.description, Int32(types.count), types)
    _ = try checked(reply(to: sent, patience: Self.patience))
    statements[sql.utf8Start] = name
    return name
  }

  private func send(_ name: String, _ parameters: [any Parameter]) -> Int32 {
    withEncoded(parameters) { PQsendQueryPrepared(handle, name, Int32(parameters.count), $0, $1, $2, 1) }
  }

  private func withEncoded(
    _ parameters: [any Parameter],
    send: (_ values: [UnsafePointer<CChar>?], _ lengths: [Int32], _ formats: [Int32]) -> Int32
  ) -> Int32 {
    let values = parameters.map { $0.encoded }
    let lengths = values.map { Int32(clamping: $0.count) }
    // The last byte keeps an empty value from being a null pointer, which would be NULL.
    return (values + [[0]]).reduce(into: Bytes(), +=).withUnsafeBytes { all in
      var next = all.baseAddress?.assumingMemoryBound(to: CChar.self)
      let starts = values.map { value in
        defer { next = next?.advanced(by: value.count) }
        return next
      }
      return send(starts, lengths, values.map { _ in 1 })
    }
  }

  /// Waits for the last reply to what was sent. If none comes, it disconnects and throws.
  private func reply(to sent: Int32, patience: Duration) throws(StoreError) -> Reply {
    guard sent == 1 else { throw lost() }
    var last: Reply?
    while true {
      let unsent = PQflush(handle)
      if unsent == 0, PQisBusy(handle) == 0 {
        guard let result = PQgetResult(handle) else { break }
        last = Reply(result)
        continue
      }
      guard unsent >= 0 else { throw lost() }
      guard wait(for: unsent == 0 ? POLLIN : POLLIN | POLLOUT, atMost: patience) else {
        throw lost("no answer within \(patience.components.seconds) seconds")
      }
      guard PQconsumeInput(handle) == 1 else { throw lost(last?.failure?.message) }
    }
    guard let last, PQstatus(handle) == CONNECTION_OK else { throw lost(last?.failure?.message) }
    return last
  }

  private func checked(_ reply: Reply) throws(StoreError) -> Reply {
    guard let failure = reply.failure else { return reply }
    // The server has become read-only. The next connection looks for the primary again.
    if failure.code == "25006" { throw lost(failure.message) }
    throw failure.code.isEmpty ? lost(failure.message) : server.error(failure.message, code: failure.code)
  }

  private func wait(for events: Int32, atMost limit: Duration) -> Bool {
    var socket = pollfd(fd: PQsocket(handle), events: Int16(events), revents: 0)
    while true {
      let ready = poll(&socket, 1, Int32(limit / .milliseconds(1)))
      if ready >= 0 || errno != EINTR { return ready > 0 }
    }
  }

  private func lost(_ message: String? = nil) -> StoreError {
    defer { disconnect() }
    return server.error(message ?? String(cString: PQerrorMessage(handle)))
  }

  private func disconnect() {
    PQfinish(handle)
    handle = nil
    statements = [:]
  }
}
