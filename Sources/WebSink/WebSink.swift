import Configuration
import Delivery
import Platform

/// The `web` sink: a live page, server-sent events and metrics.
package final class WebSink: ListeningSink {
  private let routes: Routes
  private let server: WebServer
  private let observation: any AnyObject & Sendable

  /// What `SinkSet` takes as `makeWebSink`.
  package static let make: WebSinkMaker = { definition, configuration, context throws(SinkError) in
    guard case .web(let host, let port, let token) = definition.kind else { throw SinkError("it is no web sink") }
    let routes = Routes(
      name: definition.name, access: Access(host: host, token: token?.isEmpty == false ? token : nil), context: context,
      live: Locked(LiveState(names: Set(definition.from))), graph: Locked(configuration.graph))
    let sink = try WebSink(routes, host: host, port: port)
    let isBare = host.contains(":") && !host.hasPrefix("[")
    context.log.info("the live page is at http://\(isBare ? "[\(host)]" : host):\(port)/", about: definition.name)
    return sink
  }

  private init(_ routes: Routes, host: String, port: Int) throws(SinkError) {
    self.routes = routes
    observation = routes.context.store.observe { routes.live.withLock { $0.changes += 1 } }
    server = try WebServer(host: host, port: port) { routes.reply(to: $0) }
  }

  package var clientCount: Int { routes.live.current.clients }

  package func update(from names: [String], in configuration: Configuration) {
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
