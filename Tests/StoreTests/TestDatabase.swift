import Glibc
import Platform
import Store

@testable import PostgresStore

/// A new database on the server that `SCHEDULER_TEST_POSTGRES` names, dropped when the test lets go of it.
final class TestDatabase: Sendable {
  static let server = getenv("SCHEDULER_TEST_POSTGRES").map { String(cString: $0) }
  static var isAvailable: Bool { server != nil }

  let url: String
  private let name = "test_\(UInt64.random(in: 0 ... .max))"

  init() throws {
    let server = Self.server ?? ""
    url = server + (server.contains("?") ? "&" : "?") + "dbname=\(name)"
    try Self.connect(server).script("CREATE DATABASE \(name)", patience: .seconds(60))
  }

  deinit { try? Self.connect(Self.server ?? "").script("DROP DATABASE \(name) WITH (FORCE)", patience: .seconds(60)) }

  /// A session of the test's own, to do what a server or an administrator might.
  func connect() throws -> PostgresConnection {
    let connection = try Self.connect(url)
    try connection.script("SET idle_in_transaction_session_timeout = 0")
    return connection
  }

  func node() throws -> PostgresStore { try PostgresStore(url: url) }

  /// As if each node had been silent for longer than the lease time.
  func expireLeases() throws { try connect().script("UPDATE scheduler_nodes SET expires = now()") }

  /// As a restart of the server does.
  func endSessions() throws {
    try connect().script(
      """
      SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
      WHERE datname = current_database() AND pid <> pg_backend_pid()
      """, patience: .seconds(60))
  }

  /// Returns once so many statements are waiting for locks.
  func awaitBlockedStatement(count: Int = 1) throws {
    let connection = try connect()
    let blocked: StaticString =
      "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    for _ in 0..<5000 {
      if try connection.query(blocked).number >= count { return }
      usleep(1000)
    }
    throw StoreError(.unavailable, "no statement waits for a lock")
  }

  private static func connect(_ url: String) throws -> PostgresConnection {
    let connection = PostgresConnection(to: try Server(url: url))
    try connection.ensureConnected()
    return connection
  }
}

/// Runs `body` on a thread of its own; the result waits for its end and gives what it threw.
func inBackground(_ body: @escaping @Sendable () throws -> Void) -> () -> StoreError? {
  let error = Locked<StoreError?>(nil)
  let thread = SystemThread(name: "test") {
    let thrown = refusal(body)
    error.withLock { $0 = thrown }
  }
  return {
    thread.join()
    return error.current
  }
}
