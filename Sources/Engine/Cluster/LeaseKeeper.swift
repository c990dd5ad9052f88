import Configuration
import Glibc
import Platform
import Store

/// This node's place among those that share a store: it keeps the leases, and tells the supervisor what to work on.
///
/// Configurations cut the work into units differently, so only nodes with one configuration work at a time: the one
/// that was started or reloaded last. The others stand by, and serve their sinks.
final class LeaseKeeper {
  private enum Standing {
    /// It holds nothing, and watches for its turn.
    case standingBy
    /// It joins, and waits until nodes of its configuration hold every bucket.
    case settling
    case working
    /// It has stopped its work, and keeps its leases until that is stored.
    case leaving
    /// It has no session, and waits for the writer, which may still have a batch of the last one.
    case left
  }

  /// How long a node with an older configuration leaves the work undone, in case the newer nodes are just restarting.
  private static let deference = Duration.seconds(3)
  private static let standbyReason = "other nodes run a newer configuration; this one stands by until they agree"

  private unowned let supervisor: Supervisor
  private let store: any SharedStore
  private let isOnce: Bool
  private let label: String
  private var standing = Standing.standingBy
  /// The fingerprint under which it joined. After a reload it differs from the configuration's until it has left.
  private var member: String?
  /// The leases that fence commits, and those of them that are being handed over.
  private var held: Set<Lease> = []
  private var surplus: Set<Lease> = []
  /// Released, though a beat that was under way may still list them.
  private var released: Set<Lease> = []
  /// Uptimes: when others may take the leases, and since when no node has been seen.
  private var leasedUntil = Duration.zero
  private var aloneSince: Duration?
  private var nodes: [ClusterNode] = []
  private(set) var board = NodeAnnouncements()
  private var posted = (fingerprint: String?.none, names: Set<String>(), until: Duration.zero)
  /// Leases may be left from before a fault. Giving them up also fences a commit whose outcome is unknown.
  private var mustLeave = false
  /// Rises whenever the standing is reset, so that the answer to an earlier beat is ignored.
  private var era = 0
  private var beat = (isUnderWay: false, isWantedAgain: false, alarm: Alarm?.none)
  private var wakes: (any AnyObject & Sendable)?
  private(set) lazy var mail = ForwardedRequests(store: store, supervisor: supervisor)

  init(of store: any SharedStore, for supervisor: Supervisor, isOnce: Bool) {
    (self.store, self.supervisor, self.isOnce) = (store, supervisor, isOnce)
    label = "\(supervisor.runtime.node?.prefix { $0 != ":" } ?? "node"):\(getpid())"
    let this = Confined(self, to: supervisor.runtime.engine)
    wakes = store.observeWakes { this.send { $0.wake() } }
    this.send { $0.beatNow() }
  }

  var isWorking: Bool { standing == .working }
  var fence: [Lease] { Array(held) }
  /// False for a node that has been frozen: until a beat says otherwise, others may be polling its feeds.
  var isLeased: Bool { uptime < leasedUntil }

  private var fingerprint: String { supervisor.configuration.fingerprint.hex }
  private var uptime: Duration { supervisor.runtime.engine.uptime }

  func share(of configuration: Configuration) -> Share {
    Share(of: configuration, buckets: isWorking ? Set(held.subtracting(surplus).map(\.bucket)) : [])
  }

  var pauseReason: String? {
    standing == .standingBy && nodes.contains { $0.fingerprint != fingerprint } ? Self.standbyReason : nil
  }

  var status: JSON {
    let outsider = ClusterNode(label: label, fingerprint: fingerprint, buckets: [], isSelf: true)
    return Share.status(of: nodes.contains(where: \.isSelf) ? nodes : nodes + [outsider], supervisor.configuration)
  }

  /// Says whether the work can go on under the supervisor's new configuration. If not, the node leaves and joins again.
  func reload() -> Bool {
    guard let member, member != fingerprint else {
      beatNow()
      return true
    }
    if standing != .leaving { withdraw() }
    return false
  }

  /// The session has been dropped, with whatever it had not stored.
  func startOver() { reset(beatingAtOnce: false) }

  /// Hands everything over at once. The work has stopped, and is stored.
  func end(then done: @escaping () -> Void) {
    wakes = nil
    (era, standing) = (era + 1, .left)
    beat.alarm?.cancel()
    offEngine { store throws(StoreError) in
      try store.leave()
    } then: { _ in
      done()
    }
  }

  // MARK: Beats

  private func wake() {
    guard wakes != nil else { return }
    if isWorking { mail.deliver() }
    beatNow()
  }

  private func beatNow() {
    guard wakes != nil else { return }
    guard !beat.isUnderWay else {
      beat.isWantedAgain = true
      return
    }
    beat.alarm?.cancel()
    beat = (true, false, nil)
    let (era, began, message) = (era, uptime, nextBeat)
    offEngine { store throws(StoreError) in
      try message.send(to: store)
    } then: { [self] result in
      beat.isUnderWay = false
      guard wakes != nil else { return }
      if era == self.era {
        do throws(StoreError) { take(try result.get(), to: message, sentAt: began) } catch {
          supervisor.lose(to: error)
        }
      }
      guard beat.alarm == nil, !beat.isUnderWay else { return }
      if beat.isWantedAgain, case .success = result { return beatNow() }
      beat.alarm = supervisor.runtime.engine.after(Cluster.heartbeatInterval) { [weak self] in self?.beatNow() }
    }
  }

  private var nextBeat: Beat {
    var next = Beat(label: label, time: supervisor.runtime.engine.now, leaves: mustLeave, member: member)
    guard !isOnce else { return next }
    let names = Set(supervisor.configuration.sinks.flatMap(\.from))
    if posted.names != names || posted.until <= uptime { next.names = names }
    if posted.fingerprint != fingerprint { next.newest = fingerprint }
    return next
  }

  private func take(_ answer: Beat.Answer, to message: Beat, sentAt began: Duration) {
    supervisor.noteRecovery()
    (mustLeave, nodes, board) = (false, answer.membership.nodes, answer.board)
    if let newest = message.newest { posted.fingerprint = newest }
    if let names = message.names { (posted.names, posted.until) = (names, began + NodeAnnouncements.renewalPause) }
    switch standing {
    case .standingBy: joinIfDue()
    case .settling, .working: work(under: answer.membership, until: began + Cluster.leaseTime)
    case .leaving, .left: break
    }
  }

  private func joinIfDue() {
    if isOnce && !nodes.isEmpty {
      return supervisor.lose(to: StoreError(.inUse, "other nodes are running on this state; ask them to `fetch`"))
    }
    aloneSince = nodes.isEmpty ? aloneSince ?? uptime : nil
    let isNeeded = aloneSince.map { uptime - $0 >= Self.deference } ?? (leading == fingerprint)
    guard isOnce || board.newest == fingerprint || isNeeded else { return }
    (standing, member, aloneSince) = (.settling, fingerprint, nil)
    beatNow()
  }

  /// The configuration whose nodes work: the newest if any node runs it, else that of the oldest node.
  private var leading: String? { (nodes.first { $0.fingerprint == board.newest } ?? nodes.first)?.fingerprint }

  private func work(under membership: Membership, until end: Duration) {
    released.formIntersection(membership.leases)
    let leases = Set(membership.leases).subtracting(released)
    guard held.isSubset(of: leases) else {
      return supervisor.lose(to: StoreError(.fenced, "this node's leases have run out"))
    }
    guard leading == member else {
      supervisor.runtime.log.warning(Self.standbyReason)
      return withdraw()
    }
    let newSurplus = leases.intersection(membership.surplus).subtracting(surplus)
    let wasWorking = isWorking
    let isChanged = leases != held || !newSurplus.isEmpty
    (held, surplus, leasedUntil) = (leases, surplus.union(newSurplus), end)
    let isSettled = nodes.filter { $0.fingerprint == member }.reduce(0) { $0 + $1.buckets.count } == Cluster.buckets
    standing = wasWorking || isSettled ? .working : .settling
    supervisor.session?.journaledForOthers = board.names
    let hasNewShare = isWorking && (isChanged || !wasWorking)
    if hasNewShare { supervisor.applyShare() }
    if !newSurplus.isEmpty { whenStored { [self] in release(newSurplus) } }
    mail.deliver(toNewShare: hasNewShare)
  }

  private func release(_ leases: Set<Lease>) {
    (held, surplus, released) = (held.subtracting(leases), surplus.subtracting(leases), released.union(leases))
    // On the writer, behind any batch that still names them.
    let (store, this) = (store, Confined(self, to: supervisor.runtime.engine))
    supervisor.runtime.writer.schedule {
      do throws(StoreError) { try store.release(Array(leases)) } catch {
        this.send { if $0.wakes != nil { $0.supervisor.lose(to: error) } }
      }
    }
  }

  private func withdraw() {
    (era, standing) = (era + 1, .leaving)
    supervisor.suspend { [self] in if wakes != nil { reset(beatingAtOnce: true) } }
  }

  private func reset(beatingAtOnce: Bool) {
    (era, standing, member, mustLeave) = (era + 1, .left, nil, true)
    (held, surplus, released, aloneSince) = ([], [], [], nil)
    let (era, this) = (era, Confined(self, to: supervisor.runtime.engine))
    supervisor.runtime.writer.schedule {
      this.send {
        guard $0.era == era else { return }
        ($0.era, $0.standing, $0.mustLeave) = (era + 1, .standingBy, true)
        if beatingAtOnce { $0.beatNow() }
      }
    }
  }

  private func whenStored(_ action: @escaping () -> Void) {
    let era = era
    guard let session = supervisor.session else { return member == nil ? () : action() }
    session.committer.whenStored { [self] error in if error == nil && era == self.era { action() } }
  }

  /// Calls the store on the thread for beats, which no long commit can hold up.
  private func offEngine<Value: Sendable>(
    _ call: @escaping @Sendable (any SharedStore) throws(StoreError) -> Value,
    then take: @escaping (Result<Value, StoreError>) -> Void
  ) {
    let answer = Confined(take, to: supervisor.runtime.engine)
    (supervisor.runtime.heartbeats ?? supervisor.runtime.writer).schedule { [store] in
      let result = Result { () throws(StoreError) in try call(store) }
      answer.send { $0(result) }
    }
  }
}
