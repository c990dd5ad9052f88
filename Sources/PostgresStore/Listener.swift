import Platform
import Store

/// Receives the notifications of other nodes, on a connection and a thread that start with its first observer.
final class Listener: Sendable {
  let head = Observers()
  let wakes = Observers()

  private enum Phase {
    case unstarted
    case listening
    case stopped
  }

  /// After this long without a notification, the listener asks for the journal's head itself. So it notices a connection
  /// that a firewall has forgotten, and sinks go on even behind a pooler that passes no notifications.
  private static let longestSilence = Duration.seconds(2)

  private let server: Server
  /// The payload of this node's own commits, about which its observers have already been told.
  private let signature: String
  private let phase = Locked(Phase.unstarted)

  init(to server: Server, node: Int) {
    self.server = server
    signature = String(node)
  }

  func start() {
    phase.withLock { phase in
      guard phase == .unstarted else { return }
      phase = .listening
      SystemThread(name: "listener") { [self] in
        // Whoever uses the store meets the same fault, and reports it.
        repeat { try? listen() } while self.phase.wait(atMost: .milliseconds(500)) { $0 == .stopped ? () : nil } == nil
      }
    }
  }

  func stop() { phase.withLock { $0 = .stopped } }

  private func listen() throws(StoreError) {
    let connection = PostgresConnection(to: server)
    try connection.ensureConnected()
    try connection.script("LISTEN scheduler_head; LISTEN scheduler_wake")
    // Anything may have been announced while nobody listened.
    var heard = [(channel: "scheduler_head", payload: ""), (channel: "scheduler_wake", payload: "")]
    var lastAskedHead: Int?
    while phase.current == .listening {
      if heard.contains(where: { $0.channel == "scheduler_head" && $0.payload != signature }) { head.notify() }
      if heard.contains(where: { $0.channel == "scheduler_wake" }) { wakes.notify() }
      heard = try connection.notifications(atMost: Self.longestSilence)
      guard heard.isEmpty else { continue }
      let newest = try connection.query("SELECT head FROM scheduler_journal").number
      if newest != lastAskedHead { head.notify() }
      lastAskedHead = newest
    }
  }
}
