import Configuration

/// The `socket` sink.
final class SocketSink: ListeningSink {
  private let service: SocketService

  init(_ definition: SinkDefinition, path: String, mode: UInt32, context: SinkContext) throws {
    let context = context.server(for: definition.name)
    service = try SocketService(path: path, mode: mode, names: definition.from, context: context)
  }

  var clientCount: Int { service.clientCount }
  func update(from names: [String], in configuration: Configuration) { service.update(names: names) }
  func stop() { service.stop() }
}
