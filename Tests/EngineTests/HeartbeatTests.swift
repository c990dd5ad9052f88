import Engine
import Platform
import PluginKit
import Store
import TestSupport
import Testing

@Suite struct HeartbeatTests {
  /// A shared store with one node, which counts its heartbeats.
  private final class SingleNodeStore: ForwardingStore, SharedStore {
    let inner: any Store
    let heartbeats = Locked(0)

    init() throws { inner = try SQLiteStore.temporary() }

    func heartbeat(label: String, fingerprint: String) -> Membership {
      heartbeats.withLock { $0 += 1 }
      let buckets = Array(0..<Cluster.buckets)
      let node = ClusterNode(label: label, fingerprint: fingerprint, buckets: buckets, isSelf: true)
      return Membership(leases: buckets.map { Lease(bucket: $0, epoch: 1) }, surplus: [], nodes: [node])
    }

    func release(_ leases: [Lease]) {}
    func leave() {}
    func nodes() -> [ClusterNode] { [] }
    func wake() {}
    func observeWakes(_ woken: @escaping @Sendable () -> Void) -> any AnyObject & Sendable { Locked(0) }
  }

  @Test func leasesAreRenewedWhileTheEngineIsBusyButNotForEver() throws {
    let store = try SingleNodeStore()
    let engineClock = VirtualScheduler()
    let heartbeatClock = VirtualScheduler()
    let logged = Locked<[String]>([])
    let log = Log { line in logged.withLock { $0.append(line) } }
    var runtime = Runtime(store: store, transport: Service(), scheduler: engineClock, log: log)
    runtime.heartbeats = heartbeatClock
    let engine = Engine(runtime)
    defer { withExtendedLifetime(engine) {} }
    engine.start(try Rig.load("inputs: {q: null}\nstreams: {s: {from: q}}"))
    while engineClock.runNext() || heartbeatClock.runNext() {}

    // Only the heartbeats' scheduler runs from here on, as when one event keeps the engine's thread busy.
    let counts = [60, 3600, 3600].map { seconds in
      store.heartbeats.withLock { $0 = 0 }
      heartbeatClock.advance(by: .seconds(seconds))
      return store.heartbeats.current
    }
    #expect(counts == [30, 269, 0])
    #expect(logged.current.map { $0.contains("other nodes take over") } == [false, true])
  }
}
