import Configuration
import Delivery

/// The `web` sink: a live page, server-sent events and metrics.
package struct WebSink {
  /// What `SinkSet` takes as `makeWebSink`.
  package static let make: WebSinkMaker = { definition, configuration, context throws(SinkError) in
    guard case .web(let host, let port, let token) = definition.kind else { throw SinkError("it is no web sink") }
    return try SinkError.wrapping {
      try WebService(
        host: host, port: port, token: token, names: definition.from, configuration: configuration,
        context: context.server(for: definition.name))
    }
  }
}

extension WebService: ListeningSink {
  package func update(from names: [String], in configuration: Configuration) {
    update(names: names, configuration: configuration)
  }
}
