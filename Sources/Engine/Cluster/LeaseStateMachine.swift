import Store

/// The rules by which a node joins the cluster, works under its leases and leaves again. It does no I/O and reads no
/// clock: it takes events, and returns the actions that `LeaseKeeper` is to carry out.
///
/// Two configurations may divide the work differently, so only nodes with the same configuration work at one time. That
/// is the configuration with which a node was last started or reloaded. The other nodes stand by, and serve their sinks.
package struct LeaseStateMachine {
  package enum Event {
    /// The node has started or reloaded. `names` are those that its sinks read.
    case configured(fingerprint: String, names: Set<String>)
    /// The interval since the last heartbeat is over, or another node has announced something.
    case heartbeatDue
    case heartbeatEnded(Result<Heartbeat.Reply, StoreError>)
    /// The answer to `releaseWhenStored`.
    case surplusStored(Set<Lease>, generation: Int)
    /// The answer to `stopWork`.
    case workStopped
    /// The session has been dropped, with all that it had not stored.
    case sessionDropped
    /// The answer to `waitForWriter`.
    case writerDrained(generation: Int)
    /// The program is ending. Its work has stopped and is stored.
    case ended
  }

  package enum Action: Equatable {
    case send(Heartbeat)
    /// Asks for `heartbeatDue` after the usual interval.
    case scheduleHeartbeat
    /// The store has answered, so an outage is over.
    case noteRecovery
    /// Starts, or goes on with, the work of `buckets`.
    case work(isNewShare: Bool)
    /// Asks for `surplusStored` once the last changes under these leases are committed.
    case releaseWhenStored(Set<Lease>, generation: Int)
    case release(Set<Lease>)
    /// Logs that other nodes run a newer configuration.
    case logStandby
    /// Logs `stallReason`.
    case logStall
    /// Stops the session, and asks for `workStopped` once its changes are committed.
    case stopWork
    case dropSession(StoreError)
    /// Asks for `writerDrained` once the writer has finished any batch of the old session.
    case waitForWriter(generation: Int)
  }

  /// What a node that has joined holds.
  private struct Holdings {
    /// The configuration with which it joined. After a reload, the node must leave and join again.
    let fingerprint: String
    /// The leases that commits name.
    var leases: Set<Lease> = []
    /// Those of `leases` whose work has stopped, and which are released after the next commit.
    var surplus: Set<Lease> = []
    /// Leases that are released, but which a heartbeat that was already under way may still list.
    var released: Set<Lease> = []
    /// The uptime from which other nodes may take the leases.
    var validUntil = Duration.zero
    /// The uptime since which every heartbeat has left the node unable to poll.
    var stalledSince: Duration?
    var isStallLogged = false
  }

  /// `mustLeave` says that the database may still list leases of this node. Giving them up also makes sure that a
  /// commit whose outcome is unknown cannot succeed later.
  private enum State {
    /// Holds nothing, and watches for its turn. `aloneSince` is the uptime since which it has seen no working node.
    case standingBy(mustLeave: Bool, aloneSince: Duration?)
    /// Takes leases, and waits until nodes with its configuration hold every bucket.
    case joining(Holdings)
    case working(Holdings)
    /// Has stopped its work, and keeps its leases until that work is stored.
    case leaving(Holdings)
    /// Has no session, but the writer may still have a batch of the last one.
    case waitingForWriter(mustLeave: Bool, rejoinsAtOnce: Bool)
    case ended
  }

  private struct SentHeartbeat {
    let message: Heartbeat
    let uptime: Duration
    let generation: Int
    /// Whether another heartbeat became due while this one was under way.
    var isNextDue = false
  }

  /// What this node has written to `NodeAnnouncements`.
  private struct Announced {
    var fingerprint: String?
    var names: Set<String> = []
    var namesValidUntil = Duration.zero
  }

  /// How long a node with an older configuration leaves the work undone, in case the newer nodes are only restarting.
  private static let waitForNewerNodes = Duration.seconds(3)
  /// A node that cannot poll says why after this long. Waiting for the leases of a dead node takes less.
  private static let longestSilentStall = Duration.seconds(15)

  /// The live nodes and their announcements, as of the last heartbeat.
  package private(set) var nodes: [ClusterNode] = []
  package private(set) var announcements = NodeAnnouncements()

  private let isOnce: Bool
  private var fingerprint = ""
  private var names: Set<String> = []
  private var state = State.standingBy(mustLeave: false, aloneSince: nil)
  /// Rises whenever the node gives up its work, so that answers to earlier actions can be ignored.
  private var generation = 0
  private var sent: SentHeartbeat?
  private var announced = Announced()

  /// - Parameter isOnce: the node makes a single round, for which it must be the only one.
  package init(isOnce: Bool) { self.isOnce = isOnce }

  package var isWorking: Bool { if case .working = state { true } else { false } }

  /// Whether the node does no work because other nodes run another configuration.
  package var isStandingByForOthers: Bool {
    if case .standingBy = state { nodes.contains { $0.fingerprint != fingerprint } } else { false }
  }

  /// Why a node that has joined has been unable to poll for a long time.
  package var stallReason: String? {
    guard holdings?.isStallLogged == true else { return nil }
    return isWorking
      ? "the database answers so slowly that this node's leases run out before it hears of their renewal"
      : "this node waits for a node that has not yet handed over its work"
  }

  /// The leases that a commit must name.
  package var leases: Set<Lease> { holdings?.leases ?? [] }

  /// The buckets on which the node is to work.
  package var buckets: Set<Int> {
    guard case .working(let holdings) = state else { return [] }
    return Set(holdings.leases.subtracting(holdings.surplus).map(\.bucket))
  }

  /// False for a node that has been frozen: until a heartbeat says otherwise, others may be polling its feeds.
  package func holdsLeases(at uptime: Duration) -> Bool { uptime < holdings?.validUntil ?? .zero }

  package mutating func handle(_ event: Event, at uptime: Duration) -> [Action] {
    if case .ended = state { return [] }
    switch event {
    case .configured(let fingerprint, let names):
      self.fingerprint = fingerprint
      self.names = names
      guard let holdings, holdings.fingerprint != fingerprint else { return sendHeartbeat(at: uptime) }
      if case .leaving = state { return [] }
      return leave(holdings)
    case .heartbeatDue:
      return sendHeartbeat(at: uptime)
    case .heartbeatEnded(let result):
      return heartbeatEnded(with: result, at: uptime)
    case .surplusStored(let leases, let generation):
      guard generation == self.generation, var holdings else { return [] }
      holdings.leases.subtract(leases)
      holdings.surplus.subtract(leases)
      holdings.released.formUnion(leases)
      state = isWorking ? .working(holdings) : .joining(holdings)
      return [.release(leases)]
    case .workStopped:
      return waitForWriter(rejoinsAtOnce: true)
    case .sessionDropped:
      return waitForWriter(rejoinsAtOnce: false)
    case .writerDrained(let generation):
      guard generation == self.generation, case .waitingForWriter(_, let rejoinsAtOnce) = state else { return [] }
      self.generation += 1
      state = .standingBy(mustLeave: true, aloneSince: nil)
      return rejoinsAtOnce ? sendHeartbeat(at: uptime) : []
    case .ended:
      state = .ended
      return []
    }
  }

  private var holdings: Holdings? {
    switch state {
    case .joining(let holdings), .working(let holdings), .leaving(let holdings): holdings
    case .standingBy, .waitingForWriter, .ended: nil
    }
  }

  /// The configuration whose nodes work: the newest if any node runs it, and otherwise that of the oldest node.
  private var leadingFingerprint: String? {
    (nodes.first { $0.fingerprint == announcements.newestFingerprint } ?? nodes.first)?.fingerprint
  }

  // MARK: Heartbeats

  private mutating func sendHeartbeat(at uptime: Duration) -> [Action] {
    guard sent == nil else {
      sent?.isNextDue = true
      return []
    }
    var message = Heartbeat(joinedFingerprint: holdings?.fingerprint)
    switch state {
    case .standingBy(let mustLeave, _), .waitingForWriter(let mustLeave, _): message.leavesFirst = mustLeave
    default: break
    }
    if !isOnce {
      if announced.names != names || announced.namesValidUntil <= uptime { message.namesToAnnounce = names }
      if announced.fingerprint != fingerprint { message.fingerprintToAnnounce = fingerprint }
    }
    sent = SentHeartbeat(message: message, uptime: uptime, generation: generation)
    return [.send(message)]
  }

  private mutating func heartbeatEnded(with result: Result<Heartbeat.Reply, StoreError>, at uptime: Duration)
    -> [Action]
  {
    guard let heartbeat = sent.take() else { return [] }
    let isCurrent = heartbeat.generation == generation
    switch result {
    case .failure(let error):
      return (isCurrent ? [.dropSession(error)] : []) + [.scheduleHeartbeat]
    case .success(let reply):
      var actions = isCurrent ? [.noteRecovery] + take(reply, to: heartbeat, at: uptime) : []
      if sent == nil { actions += heartbeat.isNextDue ? sendHeartbeat(at: uptime) : [.scheduleHeartbeat] }
      return actions
    }
  }

  private mutating func take(_ reply: Heartbeat.Reply, to heartbeat: SentHeartbeat, at uptime: Duration) -> [Action] {
    nodes = reply.membership.nodes
    announcements = reply.announcements
    if let fingerprint = heartbeat.message.fingerprintToAnnounce { announced.fingerprint = fingerprint }
    if let names = heartbeat.message.namesToAnnounce {
      announced.names = names
      announced.namesValidUntil = heartbeat.uptime + NodeAnnouncements.renewalInterval
    }
    switch state {
    case .standingBy(_, let aloneSince):
      return joinIfDue(aloneSince: nodes.isEmpty ? aloneSince ?? uptime : nil, at: uptime)
    case .joining(let holdings), .working(let holdings):
      return renew(holdings, by: reply.membership, until: heartbeat.uptime + Cluster.leaseTime, at: uptime)
    case .waitingForWriter(_, let rejoinsAtOnce):
      state = .waitingForWriter(mustLeave: false, rejoinsAtOnce: rejoinsAtOnce)
      return []
    case .leaving, .ended:
      return []
    }
  }

  // MARK: Joining and leaving

  private mutating func joinIfDue(aloneSince: Duration?, at uptime: Duration) -> [Action] {
    state = .standingBy(mustLeave: false, aloneSince: aloneSince)
    if isOnce && !nodes.isEmpty {
      return [.dropSession(StoreError(.inUse, "other nodes are running on this state; ask them to `fetch`"))]
    }
    let isNeeded = aloneSince.map { uptime - $0 >= Self.waitForNewerNodes } ?? (leadingFingerprint == fingerprint)
    guard isOnce || isNeeded || announcements.newestFingerprint == fingerprint else { return [] }
    state = .joining(Holdings(fingerprint: fingerprint))
    return sendHeartbeat(at: uptime)
  }

  private mutating func renew(_ old: Holdings, by membership: Membership, until end: Duration, at uptime: Duration)
    -> [Action]
  {
    var holdings = old
    holdings.released.formIntersection(membership.leases)
    holdings.leases = Set(membership.leases).subtracting(holdings.released)
    holdings.validUntil = end
    guard old.leases.isSubset(of: holdings.leases) else {
      return [.dropSession(StoreError(.fenced, "this node's leases have run out"))]
    }
    guard leadingFingerprint == old.fingerprint else { return [.logStandby] + leave(old) }
    let newSurplus = holdings.leases.intersection(membership.surplus).subtracting(old.surplus)
    holdings.surplus.formUnion(newSurplus)

    var actions: [Action] = []
    let bucketsOfPeers = nodes.filter { $0.fingerprint == old.fingerprint }.reduce(0) { $0 + $1.buckets.count }
    let mayWork = isWorking || bucketsOfPeers == Cluster.buckets
    holdings.stalledSince = mayWork && uptime < end ? nil : old.stalledSince ?? uptime
    holdings.isStallLogged = holdings.stalledSince.map { uptime - $0 >= Self.longestSilentStall } ?? false
    if holdings.isStallLogged && !old.isStallLogged { actions.append(.logStall) }
    if mayWork {
      actions.append(.work(isNewShare: !isWorking || holdings.leases != old.leases || !newSurplus.isEmpty))
      state = .working(holdings)
    } else {
      state = .joining(holdings)
    }
    if !newSurplus.isEmpty { actions.append(.releaseWhenStored(newSurplus, generation: generation)) }
    return actions
  }

  private mutating func leave(_ holdings: Holdings) -> [Action] {
    generation += 1
    state = .leaving(holdings)
    return [.stopWork]
  }

  private mutating func waitForWriter(rejoinsAtOnce: Bool) -> [Action] {
    generation += 1
    state = .waitingForWriter(mustLeave: true, rejoinsAtOnce: rejoinsAtOnce)
    return [.waitForWriter(generation: generation)]
  }
}
