import Platform
import Store

/// Hears what other nodes announce, on a connection and a thread that it starts for its first observer.
final class Listener: Sendable {
  let head = Observers()
  let wakes = Observers()

  private enum Phase {
    case unstarted
    case listening
    case stopped
  }

  private let server: Server
  /// This node as it signs its commits, of which its observers have already heard.
  private let signature: String
  private let phase = Locked(Phase.unstarted)

  init(to server: Server, node: Int) { (self.server, signature) = (server, String(node)) }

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
    while phase.current == .listening {
      if heard.contains(where: { $0.channel == "scheduler_head" && $0.payload != signature }) { head.notify() }
      if heard.contains(where: { $0.channel == "scheduler_wake" }) { wakes.notify() }
      heard = try connection.notifications(atMost: .seconds(1))
    }
  }
}
