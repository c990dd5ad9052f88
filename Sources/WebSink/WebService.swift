import Configuration
import Delivery
import HTTPServer
import Platform
import Store

/// The running server of a `web` sink: the live page, server-sent events and metrics. Any thread may call it.
package final class WebService: Sendable {
  /// Connections that event clients cannot take, so that they never block `/healthz` or any other request.
  private static let reservedConnections = 128

  private let shared: Locked<SharedState>
  private let server: HTTPServer
  private let atomFeeds: AtomFeeds
  private let journalObservation: any AnyObject & Sendable

  /// Starts to listen.
  /// - Parameter inputFields: the label and the choices of some inputs, by name.
  /// - Parameter names: the streams that clients may read.
  package init(
    host: String, port: Int, token: String?, inputFields: JSON = [:], names: [String],
    configuration: Configuration, context: ServerContext
  ) throws {
    let shared = Locked(SharedState(sinkStreams: Set(names), graph: configuration.graph, inputFields: inputFields))
    let access = Access(host: host, token: token)
    let routes = Routes(access: access, context: context, shared: shared)
    let address = ListenAddress(host: host, port: port)
    self.shared = shared
    journalObservation = context.store.observe { shared.withLock { $0.version += 1 } }
    server = try HTTPServer(address, maxConnections: EventStream.maxClients + Self.reservedConnections) {
      routes.reply(to: $0)
    }
    atomFeeds = AtomFeeds(context: context)
    context.log.info("the live page is at http://\(address)/", about: context.sink)
  }

  package var clientCount: Int { shared.current.eventClients }

  /// Takes the result of a reload. Clients stay connected.
  package func update(names: [String], configuration: Configuration) {
    shared.withLock {
      $0.sinkStreams = Set(names)
      $0.graph = configuration.graph
      $0.version += 1
    }
  }

  func updateAtomFeeds() throws(StoreError) {
    for name in shared.current.sinkStreams { _ = try atomFeeds.entries(of: name) }
  }

  package func stop() {
    let wasStopped = shared.withLock { shared in
      defer { shared.isStopped = true }
      return shared.isStopped
    }
    guard !wasStopped else { return }
    // Do not wait for long, since a connection may be stuck in a call to a database that does not answer.
    let stopping = SystemThread(name: "web-stop") { [server] in server.stop() }
    stopping.join(atMost: .seconds(2))
  }
}
