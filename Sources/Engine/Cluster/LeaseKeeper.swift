import Configuration
import Glibc
import Platform
import Store

/// Keeps this node's leases on a shared store, and tells the supervisor what to work on.
///
/// `LeaseStateMachine` makes the decisions. This class carries them out.
final class LeaseKeeper {
  private static let standbyReason = "other nodes run a newer configuration; this one stands by until they agree"

  private(set) lazy var forwardedRequests = ForwardedRequests(store: store, supervisor: supervisor)

  private unowned let supervisor: Supervisor
  private let runtime: Runtime
  private let store: any SharedStore
  private let label: String
  private let sender: Confined<HeartbeatSender>
  private var machine: LeaseStateMachine
  private var nextHeartbeat: Alarm?
  /// Lets other nodes wake this one. It is nil once the keeper has ended.
  private var wakeObserver: (any AnyObject & Sendable)?

  init(of store: any SharedStore, for supervisor: Supervisor, isOnce: Bool) {
    self.store = store
    self.supervisor = supervisor
    runtime = supervisor.runtime
    machine = LeaseStateMachine(isOnce: isOnce)
    label = "\(runtime.node?.prefix { $0 != ":" } ?? "node"):\(getpid())"
    let scheduler = runtime.heartbeats ?? runtime.writer
    sender = Confined(
      HeartbeatSender(store: store, label: label, scheduler: scheduler, log: runtime.log), to: scheduler)
    let keeper = Confined(self, to: runtime.engine)
    wakeObserver = store.observeWakes { keeper.send { $0.wake() } }
  }

  var isWorking: Bool { machine.isWorking }
  var leases: [Lease] { machine.leases.sorted { $0.bucket < $1.bucket } }
  var holdsLeases: Bool { machine.holdsLeases(at: runtime.engine.uptime) }
  /// The names that the sinks of any node read.
  var namesReadByAnyNode: Set<String> { machine.announcements.names }
  var pauseReason: String? { machine.isStandingByForOthers ? Self.standbyReason : machine.stallReason }

  var status: JSON {
    let configuration = supervisor.configuration
    var nodes = machine.nodes
    if !nodes.contains(where: \.isSelf) {
      let fingerprint = Share.fingerprint(of: configuration)
      nodes.append(ClusterNode(label: label, fingerprint: fingerprint, buckets: [], isSelf: true))
    }
    return Share.status(of: nodes, configuration)
  }

  func share(of configuration: Configuration) -> Share { Share(of: configuration, buckets: machine.buckets) }

  /// If the configuration divides the work differently from the last one, the node leaves and joins again.
  func configure(_ configuration: Configuration) {
    let names = Set(configuration.sinks.flatMap(\.from))
    handle(.configured(fingerprint: Share.fingerprint(of: configuration), names: names))
  }

  func sessionWasDropped() { handle(.sessionDropped) }

  /// Gives up all leases at once. The work must have stopped and be stored.
  func end(then done: @escaping () -> Void) {
    handle(.ended)
    wakeObserver = nil
    nextHeartbeat?.cancel()
    let done = Confined(done, to: runtime.engine)
    sender.send { sender in
      sender.leave()
      done.send { $0() }
    }
  }

  private func wake() {
    if isWorking { forwardedRequests.deliver() }
    handle(.heartbeatDue)
  }

  private func handle(_ event: LeaseStateMachine.Event) {
    for action in machine.handle(event, at: runtime.engine.uptime) { perform(action) }
  }

  private func perform(_ action: LeaseStateMachine.Action) {
    let keeper = Confined(self, to: runtime.engine)
    switch action {
    case .send(let heartbeat):
      nextHeartbeat.take()?.cancel()
      sender.send { sender in
        let result = sender.send(heartbeat)
        keeper.send { $0.handle(.heartbeatEnded(result)) }
      }
    case .scheduleHeartbeat:
      nextHeartbeat = runtime.engine.after(Cluster.heartbeatInterval) { [weak self] in self?.handle(.heartbeatDue) }
    case .noteRecovery:
      supervisor.noteRecovery()
    case .work(let isNewShare):
      supervisor.session?.router.namesReadElsewhere = namesReadByAnyNode
      if isNewShare { supervisor.startWork() }
      forwardedRequests.deliver(toNewShare: isNewShare)
      // Polls may be waiting for the leases to be renewed.
      supervisor.session?.events.run {}
    case .releaseWhenStored(let leases, let generation):
      guard let session = supervisor.session else { return handle(.surplusStored(leases, generation: generation)) }
      session.events.whenStored { [self] error in
        if error == nil { handle(.surplusStored(leases, generation: generation)) }
      }
    case .release(let leases):
      // Release them on the writer, after any batch that still names them.
      runtime.writer.schedule { [store] in
        do throws(StoreError) {
          try store.release(Array(leases))
        } catch {
          keeper.send { if $0.wakeObserver != nil { $0.supervisor.dropSession(because: error) } }
        }
      }
    case .logStandby:
      runtime.log.warning(Self.standbyReason)
    case .logStall:
      runtime.log.error("polling is paused: \(machine.stallReason ?? "")")
    case .stopWork:
      supervisor.stopSession { [self] in handle(.workStopped) }
    case .dropSession(let error):
      supervisor.dropSession(because: error)
    case .waitForWriter(let generation):
      runtime.writer.schedule { keeper.send { $0.handle(.writerDrained(generation: generation)) } }
    }
  }
}
