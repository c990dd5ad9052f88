import Platform
import Store
import Testing

@testable import PostgresStore

@Suite(.enabled(if: TestDatabase.isAvailable)) struct LeaseTests {
  let database: TestDatabase

  init() throws { database = try TestDatabase() }

  @Test func nodesEvenOutAsTheyJoinAndLeave() throws {
    var nodes: [PostgresStore] = []
    func settle() throws -> [Int] {
      for node in nodes.reversed() { try node.release(node.beat().surplus) }
      let held = try nodes.map { try $0.beat().leases.map(\.bucket) }
      #expect(held.joined().sorted() == Array(0..<256))
      return held.map(\.count)
    }
    for expected in [[256], [128, 128], [86, 85, 85]] {
      nodes.append(try database.node())
      #expect(try settle() == expected)
    }
    nodes.removeFirst().close()
    #expect(try settle() == [128, 128])
  }

  @Test func statusShowsTheLiveNodesWithoutJoining() throws {
    let (first, second) = (try database.node(), try database.node())
    _ = try first.heartbeat(label: "é", fingerprint: "old")
    let nodes = try second.heartbeat(label: "two", fingerprint: "new").nodes
    let expected = [
      ClusterNode(label: "é", fingerprint: "old", buckets: Array(0..<256), isSelf: false),
      ClusterNode(label: "two", fingerprint: "new", buckets: [], isSelf: true),
    ]
    #expect(nodes == expected)
    #expect(try database.node().nodes().map(\.label) == ["é", "two"])
    try database.expireLeases()
    #expect(try first.nodes().isEmpty)
  }

  @Test func aSilentNodeLosesItsBucketsAndCanWriteNoMore() throws {
    let (silent, heir) = (try PostgresStore(url: database.url, leaseTime: .zero), try database.node())
    _ = try silent.beat()
    try silent.write(under: [Lease(bucket: 3, epoch: 1)])
    let inherited = try heir.beat().leases
    #expect(inherited == (0..<256).map { Lease(bucket: $0, epoch: 2) })
    try silent.release(inherited)
    for lease in [Lease(bucket: 3, epoch: 1), inherited[3]] {
      #expect(refusal { try silent.write(under: [lease]) }?.kind == .fenced)
    }
    try heir.write(under: inherited)
    #expect(try heir.journal() == "a1 a2")
  }

  @Test func aLeaseThatWasReleasedStaysEndedWhenItsBucketComesBack() throws {
    let node = try database.node()
    let old = try node.beat().leases
    try node.release([old[9]])
    #expect(refusal { try node.write(under: old) }?.kind == .fenced)
    let new = try node.beat().leases
    #expect(refusal { try node.write(under: old) }?.kind == .fenced)
    #expect(try node.head() == 0 && node.keys(of: owner).isEmpty)
    try node.write(under: new)
  }

  @Test func aNodeThatWasOnlyLateKeepsItsLeases() throws {
    let node = try database.node()
    let before = try node.beat().leases
    try database.expireLeases()
    #expect(try node.beat().leases == before)
  }

  @Test func aBucketIsNotTakenWhileACommitUnderItsLeaseIsUnderWay() throws {
    let (slow, heir, admin) = (try database.node(), try database.node(), try database.connect())
    let lease = try slow.beat().leases[7]
    try admin.script("BEGIN; SELECT FROM scheduler_journal FOR UPDATE")
    let commit = inBackground { try slow.write(under: [lease]) }
    try database.awaitBlockedStatement()
    try database.expireLeases()
    #expect(try heir.beat().leases.isEmpty)
    try admin.script("COMMIT")
    #expect(commit() == nil)
    #expect(try heir.beat().leases.count == 256 && heir.keys(of: owner).count == 1)
  }

  @Test(arguments: [false, true]) func givingUpALeaseWaitsForTheCommitUnderIt(byLeaving: Bool) throws {
    let (node, admin) = (try database.node(), try database.connect())
    let leases = try node.beat().leases
    try admin.script("BEGIN; SELECT FROM scheduler_journal FOR UPDATE")
    let commit = inBackground { try node.write(under: leases) }
    try database.awaitBlockedStatement()
    let end = inBackground { if byLeaving { try node.leave() } else { try node.release(leases) } }
    try database.awaitBlockedStatement(count: 2)
    try admin.script("COMMIT")
    #expect(commit() == nil && end() == nil)
  }

  @Test func aCommitThatMeetsATakeoverUnderWayIsFenced() throws {
    let (late, admin) = (try database.node(), try database.connect())
    let leases = try late.beat().leases
    try database.expireLeases()
    try admin.script("BEGIN; SELECT scheduler_renew_leases(1, '', '', 8000)")
    let commit = inBackground { try late.write(under: leases) }
    try database.awaitBlockedStatement()
    try admin.script("COMMIT")
    #expect(commit()?.kind == .fenced)
  }

  @Test func otherNodesHearOfEntriesMailAndFreeBuckets() throws {
    let (speaker, hearer) = (try database.node(), try database.node())
    let (heads, wakes) = (Locked(0), Locked(0))
    func hears(_ count: Locked<Int>) -> Bool {
      defer { count.withLock { $0 -= 1 } }
      return count.wait(atMost: .seconds(20)) { $0 > 0 ? true : nil } ?? false
    }
    let wakeToken = hearer.observeWakes { wakes.withLock { $0 += 1 } }
    try #require(hears(wakes), "once it listens")
    let headToken = hearer.observe { heads.withLock { $0 += 1 } }
    defer { withExtendedLifetime((wakeToken, headToken)) {} }
    try speaker.append("a")
    #expect(hears(heads))
    let causes: [() throws -> Void] = [
      speaker.wake, { _ = try speaker.beat() }, { try speaker.release([Lease(bucket: 0, epoch: 1)]) }, speaker.leave,
      database.endSessions,
    ]
    for (place, cause) in causes.enumerated() {
      try cause()
      #expect(hears(wakes), "cause \(place)")
    }
  }
}

extension PostgresStore {
  fileprivate func beat() throws -> Membership { try heartbeat(label: "node", fingerprint: "") }

  fileprivate func write(under leases: [Lease]) throws {
    try commit {
      $0.leases = leases
      $0.rows[owner] = [[1]: Row([])]
      $0.entries = [("a", [])]
    }
  }
}
