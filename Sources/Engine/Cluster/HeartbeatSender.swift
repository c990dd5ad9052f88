import Platform
import PluginKit
import Store

/// Sends heartbeats on a scheduler of their own, where no long commit can delay them.
///
/// While the engine is too busy to ask for the next heartbeat, the sender renews the leases by itself. Otherwise an
/// event that takes longer than a lease could never be stored.
final class HeartbeatSender {
  /// An engine that is silent for this long is taken to hang, and its work is left to other nodes.
  private static let longestSilence = Duration.seconds(600)

  private let store: any SharedStore
  private let label: String
  private let scheduler: any Scheduler
  private let log: Log
  private var renewal: Alarm?

  init(store: any SharedStore, label: String, scheduler: any Scheduler, log: Log) {
    self.store = store
    self.label = label
    self.scheduler = scheduler
    self.log = log
  }

  func send(_ heartbeat: Heartbeat) -> Result<Heartbeat.Reply, StoreError> {
    renewal.take()?.cancel()
    let result = Result { () throws(StoreError) in try heartbeat.send(to: store, label: label, at: scheduler.now) }
    if case .success = result, let fingerprint = heartbeat.joinedFingerprint {
      renewLater(as: fingerprint, silentSince: scheduler.uptime)
    }
    return result
  }

  /// Gives up all leases. If that fails, they run out by themselves.
  func leave() {
    renewal.take()?.cancel()
    try? store.leave()
  }

  private func renewLater(as fingerprint: String, silentSince start: Duration, hasWarned: Bool = false) {
    renewal = scheduler.after(Cluster.heartbeatInterval * 2) { [self] in
      let silence = scheduler.uptime - start
      guard silence < Self.longestSilence else {
        return log.error("one event has taken over \(Self.longestSilence.readable); other nodes take over the work")
      }
      let isLong = silence >= Cluster.leaseTime
      if isLong && !hasWarned {
        log.warning("one event has taken over \(Cluster.leaseTime.readable); this node's other work waits for it")
      }
      // The engine's next heartbeat meets any failure again, and reports it.
      _ = try? store.heartbeat(label: label, fingerprint: fingerprint)
      renewLater(as: fingerprint, silentSince: start, hasWarned: isLong)
    }
  }
}
