import Engine
import Store
import Testing

@Suite struct LeaseStateMachineTests {
  private typealias Action = LeaseStateMachine.Action

  /// A state machine, with the test in the role of its keeper and of the database.
  private struct Node {
    var machine: LeaseStateMachine
    var uptime = Duration.zero
    var fingerprint = "new"
    private(set) var lastHeartbeat: Heartbeat?

    init(isOnce: Bool = false) {
      machine = LeaseStateMachine(isOnce: isOnce)
      handle(.configured(fingerprint: fingerprint, names: ["a"]))
    }

    /// A node that works on all buckets.
    static func working() -> Node {
      var node = Node()
      node.answer()
      node.answer(holding: 0..<256)
      return node
    }

    /// Returns the actions, except those that only keep the heartbeats going.
    @discardableResult
    mutating func handle(_ event: LeaseStateMachine.Event) -> [Action] {
      machine.handle(event, at: uptime).filter { action in
        if case .send(let heartbeat) = action { lastHeartbeat = heartbeat }
        return switch action {
        case .send, .scheduleHeartbeat, .noteRecovery: false
        default: true
        }
      }
    }

    /// Answers the heartbeat that is under way.
    @discardableResult
    mutating func answer(
      holding buckets: Range<Int>? = nil, surplus: Range<Int> = 0..<0, epoch: Int = 1,
      others: [String: Range<Int>] = [:], newest: String = "new"
    ) -> [Action] {
      var nodes = others.map { ClusterNode(label: "other", fingerprint: $0, buckets: Array($1), isSelf: false) }
      if let buckets {
        nodes.append(ClusterNode(label: "me", fingerprint: fingerprint, buckets: Array(buckets), isSelf: true))
      }
      let membership = Membership(
        leases: Array(leases(buckets ?? 0..<0, epoch: epoch)), surplus: Array(leases(surplus)), nodes: nodes)
      let reply = Heartbeat.Reply(membership: membership, announcements: NodeAnnouncements(newestFingerprint: newest))
      return handle(.heartbeatEnded(.success(reply)))
    }

    mutating func nextHeartbeat(after seconds: Int = 1) {
      uptime += .seconds(seconds)
      handle(.heartbeatDue)
    }
  }

  @Test func aNodeAnnouncesItselfBeforeItJoinsAndWorks() {
    var node = Node()
    #expect(node.lastHeartbeat?.fingerprintToAnnounce == "new" && node.lastHeartbeat?.namesToAnnounce == ["a"])
    #expect(node.lastHeartbeat?.joinedFingerprint == nil)
    node.answer()
    #expect(node.lastHeartbeat?.joinedFingerprint == "new" && node.lastHeartbeat?.fingerprintToAnnounce == nil)
    #expect(node.answer(holding: 0..<256) == [.work(isNewShare: true)] && node.machine.buckets.count == 256)
    node.nextHeartbeat()
    #expect(node.answer(holding: 0..<256) == [.work(isNewShare: false)])
  }

  @Test func aNodeWaitsUntilAnOlderConfigurationHasLeftAndSaysSoIfThatTakesLong() {
    var node = Node()
    node.answer(others: ["old": 0..<256])
    #expect(node.answer(holding: 128..<256, others: ["old": 0..<128]) == [] && node.machine.buckets.isEmpty)
    for expected in [[Action.logStall], []] {
      node.nextHeartbeat(after: 15)
      #expect(node.answer(holding: 128..<256, others: ["old": 0..<128]) == expected)
    }
    #expect(node.machine.stallReason != nil)
    node.nextHeartbeat()
    #expect(node.answer(holding: 0..<256) == [.work(isNewShare: true)] && node.machine.stallReason == nil)
  }

  @Test func surplusLeasesAreReleasedOnlyOnceTheirWorkIsStored() {
    var node = Node.working()
    let surplus = leases(128..<256)
    node.nextHeartbeat()
    let actions = node.answer(holding: 0..<256, surplus: 128..<256, others: ["new": 0..<0])
    #expect(actions == [.work(isNewShare: true), .releaseWhenStored(surplus, generation: 0)])
    #expect(node.machine.buckets == Set(0..<128) && node.machine.leases.count == 256)
    node.nextHeartbeat()
    #expect(node.handle(.surplusStored(surplus, generation: 0)) == [.release(surplus)])
    // This heartbeat began before the release, and still lists the leases.
    #expect(node.answer(holding: 0..<256, surplus: 128..<256) == [.work(isNewShare: false)])
    #expect(node.machine.leases == leases(0..<128))
  }

  @Test func leasesCountFromTheStartOfTheirHeartbeat() {
    var node = Node.working()
    node.nextHeartbeat(after: 10)
    node.uptime += .seconds(5)
    node.answer(holding: 0..<256)
    #expect(node.machine.holdsLeases(at: .seconds(17)) && !node.machine.holdsLeases(at: .seconds(18)))
  }

  @Test func aLeaseThatHasChangedHandsDropsTheSession() {
    var node = Node.working()
    node.nextHeartbeat(after: 60)
    let fenced = StoreError(.fenced, "this node's leases have run out")
    #expect(node.answer(holding: 0..<256, epoch: 3) == [.dropSession(fenced)])
  }

  @Test func afterAFailureTheNodeWaitsForTheWriterAndLeavesBeforeItJoinsAgain() {
    var node = Node.working()
    node.nextHeartbeat()
    #expect(node.handle(.sessionDropped) == [.waitForWriter(generation: 1)] && node.machine.leases.isEmpty)
    #expect(node.answer(holding: 0..<256) == [])
    #expect(node.handle(.surplusStored(leases(0..<1), generation: 0)) == [])
    node.nextHeartbeat()
    node.answer()
    #expect(node.lastHeartbeat?.joinedFingerprint == nil)
    node.handle(.writerDrained(generation: 1))
    node.nextHeartbeat()
    #expect(node.lastHeartbeat?.leavesFirst == true)
    node.answer()
    #expect(node.lastHeartbeat?.leavesFirst == false && node.lastHeartbeat?.joinedFingerprint == "new")
  }

  @Test func aReloadKeepsTheLeasesUntilTheWorkIsStored() {
    var node = Node.working()
    #expect(node.handle(.configured(fingerprint: "newer", names: ["a"])) == [.stopWork])
    #expect(!node.machine.isWorking && node.machine.leases.count == 256)
    #expect(node.handle(.workStopped) == [.waitForWriter(generation: 2)])
    node.handle(.writerDrained(generation: 2))
    #expect(node.lastHeartbeat?.leavesFirst == true && node.lastHeartbeat?.fingerprintToAnnounce == "newer")
  }

  @Test func aReloadOfTheSinksAloneKeepsTheWork() {
    var node = Node.working()
    #expect(node.handle(.configured(fingerprint: "new", names: ["b"])) == [] && node.machine.isWorking)
    #expect(node.lastHeartbeat?.namesToAnnounce == ["b"])
  }

  @Test func aNodeStandsByForANewerConfigurationAndReturnsWhenThatIsGone() {
    var node = Node.working()
    node.nextHeartbeat()
    #expect(node.answer(holding: 0..<256, others: ["newer": 0..<0], newest: "newer") == [.logStandby, .stopWork])
    node.handle(.workStopped)
    node.handle(.writerDrained(generation: 2))
    node.answer(others: ["newer": 0..<256], newest: "newer")
    #expect(node.machine.isStandingByForOthers)
    let joins = (0..<4).map { _ in
      node.nextHeartbeat()
      node.answer(newest: "newer")
      return node.lastHeartbeat?.joinedFingerprint != nil
    }
    #expect(joins == [false, false, false, true])
  }

  @Test func aSingleRoundIsRefusedWhileOtherNodesRun() {
    var node = Node(isOnce: true)
    #expect(node.lastHeartbeat?.fingerprintToAnnounce == nil)
    let refusal = StoreError(.inUse, "other nodes are running on this state; ask them to `fetch`")
    #expect(node.answer(others: ["new": 0..<256]) == [.dropSession(refusal)])
  }

  @Test func onlyOneHeartbeatIsUnderWayAndNoneAfterTheEnd() {
    var machine = Node().machine
    #expect(machine.handle(.heartbeatDue, at: .zero) == [])
    let away = StoreError(.unavailable, "away")
    #expect(machine.handle(.heartbeatEnded(.failure(away)), at: .zero) == [.dropSession(away), .scheduleHeartbeat])
    #expect(machine.handle(.ended, at: .zero) + machine.handle(.heartbeatDue, at: .zero) == [])
  }
}

private func leases(_ buckets: Range<Int>, epoch: Int = 1) -> Set<Lease> {
  Set(buckets.map { Lease(bucket: $0, epoch: epoch) })
}
