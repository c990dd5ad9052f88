import Configuration
import Delivery
import Platform

/// The `web` sink: a live page, server-sent events and metrics.
package final class WebService: Sendable {
  private let routes: Routes
  private let server: WebServer
  private let observation: any AnyObject & Sendable

  package init(
    host: String, port: Int, token: String?, names: [String], configuration: Configuration, context: ServerContext
  ) throws {
    let routes = Routes(
      name: context.sink, access: Access(host: host, token: token?.isEmpty == false ? token : nil), context: context,
      live: Locked(LiveState(names: Set(names))), graph: Locked(configuration.graph))
    self.routes = routes
    observation = context.store.observe { routes.live.withLock { $0.changes += 1 } }
    server = try WebServer(host: host, port: port) { routes.reply(to: $0) }
    let isBare = host.contains(":") && !host.hasPrefix("[")
    context.log.info("the live page is at http://\(isBare ? "[\(host)]" : host):\(port)/", about: context.sink)
  }

  package var clientCount: Int { routes.live.current.clients }

  package func update(names: [String], configuration: Configuration) {
    routes.graph.withLock { $0 = configuration.graph }
    routes.live.withLock { ($0.names, $0.changes) = (Set(names), $0.changes + 1) }
  }

  package func stop() {
    let wasStopped = routes.live.withLock { live in
      defer { live.isStopped = true }
      return live.isStopped
    }
    // A connection may be stuck in a store that is away.
    if !wasStopped { SystemThread(name: "web-stop") { [server] in server.stop() }.join(atMost: .seconds(2)) }
  }
}
