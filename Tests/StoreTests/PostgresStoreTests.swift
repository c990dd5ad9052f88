import Platform
import Store
import TestSupport
import Testing

@testable import PostgresStore

@Suite(.enabled(if: TestDatabase.isAvailable)) struct PostgresStoreTests {
  let database: TestDatabase

  init() throws { database = try TestDatabase() }

  @Test func nodesThatStartAndWriteTogetherMakeOneJournalWithoutGaps() throws {
    let nodes = (0..<4).map { _ in
      inBackground { [database] in
        let node = try database.node()
        var seen = 0
        for round in 0..<10 {
          try node.append("ab")
          let slice = try node.read(after: seen, streams: nil, maxBytes: .max)
          guard slice.entries.map(\.seq) == Array(seen + 1...slice.through) else {
            throw StoreError(.damaged, "a gap after \(seen)")
          }
          seen = slice.through
          try node.update(owner, key: []) { Row(($0?.value ?? []) + [UInt8(round)]) }
        }
      }
    }
    #expect(nodes.compactMap { $0() } == [])
    let node = try database.node()
    #expect(try node.head() == 80 && node.rows(of: owner, keys: [[]])[0]?.value.count == 40)
  }

  @Test func observersLearnOfRecordsWhoseNotificationIsLost() throws {
    let node = try database.node()
    let heads = Locked<[Int]>([])
    let observer = node.observe {
      let head = try? node.head()
      heads.withLock { $0.append(head ?? -1) }
    }
    defer { withExtendedLifetime(observer, node.close) }
    try #require(heads.wait(atMost: .seconds(30)) { $0.first } == 0)
    try database.connect().script("UPDATE scheduler_journal SET head = 5")
    #expect(heads.wait(atMost: .seconds(30)) { $0.contains(5) ? true : nil } == true)
  }

  @Test func aRunningNodeOfTheFirstReleaseCannotRenewItsLeases() throws {
    _ = try database.node()
    let error = refusal { try database.connect().script("SELECT * FROM scheduler_heartbeat(1, '', '', 8000)") }
    #expect(error?.description.firstRange(of: "upgrade this node") != nil)
  }

  @Test func aNewerFormatIsRefused() throws {
    _ = try database.node()
    try database.connect().script("UPDATE scheduler_format SET version = 99")
    #expect(refusal(database.node)?.kind == .newerFormat)
  }

  @Test func aNodeConnectsAgainAfterARestart() throws {
    let node = try database.node()
    try node.append("a")
    #expect(try node.head() == 1)
    try database.endSessions()
    try node.append("b")
    #expect(try node.journal() == "a1 b2")
  }

  @Test func aCommitThatWasGivenUpNeverLandsAfterALaterRead() throws {
    let (node, admin) = (try database.node(), try database.connect())
    try admin.script("BEGIN; SELECT FROM scheduler_journal FOR UPDATE")
    let late = refusal {
      try node.sessions.use(for: .writing) { connection throws(StoreError) in
        try connection.script("UPDATE scheduler_journal SET head = 5", patience: .milliseconds(50))
      }
    }
    try database.awaitBlockedStatement()
    #expect(try late?.kind == .unavailable && node.head() == 0)
    try admin.script("COMMIT; SELECT FROM scheduler_journal FOR UPDATE")
    #expect(try node.head() == 0)
  }

  @Test func aNodeThatFreezesInATransactionIsCutOffAndTheOthersGoOn() throws {
    let (frozen, other) = (try database.node(), try database.node())
    let error = refusal {
      try frozen.update(owner, key: []) { _ in
        try? other.update(owner, key: []) { _ in Row([2]) }
        return Row([1])
      }
    }
    #expect(try error?.kind == .unavailable && frozen.rows(of: owner, keys: [[]]) == [Row([2])])
  }

  @Test func aCopyKeepsRowsAndSeqsAndNeedsAnEmptyDatabase() throws {
    let (source, target) = (try SQLiteStore.temporary(), try database.node())
    for time in 0..<5 { try source.append(time == 0 ? "bca" : "aaaaaa", at: time, body: noise(70_000, seed: time)) }
    try source.commit {
      for n in 0..<300 { $0.rows[n % 2 == 0 ? owner : sibling, default: [:]][key(n)] = Row(noise(n * 32), expires: n) }
    }
    try source.trim(before: 2, maxBytes: .max, floor: .max, now: -1)
    try target.copy(from: source)
    #expect(refusal { try target.copy(from: source) }?.kind == .inUse)
    let contents = try ([source, target] as [any Store]).map { store in
      try store.append("b")
      let rows = try [owner, sibling].flatMap { try store.scan($0, after: nil, limit: .max) }
      let slice = try store.read(after: 0, streams: nil, maxBytes: .max)
      return (rows.map(\.key), rows.map(\.row), slice.entries, slice.trimmedThrough)
    }
    let isSame = contents[0] == contents[1]
    #expect(isSame && contents[1].0.count == 300 && contents[1].3 == 9)
  }

  @Test func aPasswordThatTheServerEchoesIsMasked() throws {
    let error = refusal { try PostgresStore(url: database.url + "&user=hunter22&password=hunter22") }
    #expect(error?.kind == .unavailable && error?.description.firstRange(of: "***") != nil)
    #expect(error?.description.firstRange(of: "hunter22") == nil)
  }
}

@Test(arguments: [
  "postgresql://me:hun@ter@127.0.0.1/db", "postgresql://me:hun/ter@127.0.0.1/db", "postgresql://me:hun%ter@127.0.0.1",
  "postgresql://me:hunter@[::1/db", "mysql://me:hunter@127.0.0.1/db", "postgresql://me:hunter@127.0.0.1/db?what=1",
])
func aURLThatCannotBeReadIsRefusedWithoutQuotingIt(url: String) {
  let error = refusal { try Server(url: url) }
  #expect(error?.kind == .badURL && error?.description.firstRange(of: "hun") == nil)
}
