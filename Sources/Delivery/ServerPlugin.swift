import Configuration

/// A sink that serves clients, each of which has its own place in the journal. It keeps no record from being trimmed.
package protocol ServerPlugin: AnyObject, Sendable, SinkDeclaration {
  /// Starts to listen.
  /// - Parameter names: the names that its clients may read.
  init(options: Options, names: [String], configuration: Configuration, context: ServerContext) throws

  var clientCount: Int { get }
  /// Called after a reload that left its options as they were.
  func update(names: [String], configuration: Configuration)
  /// Closes its clients and gives up its address.
  func stop()
}

extension ServerPlugin {
  static func start(
    _ plugin: ConfiguredSink, names: [String], configuration: Configuration, context: ServerContext
  ) throws -> any ServerPlugin {
    try Self(options: plugin.options(of: Self.self), names: names, configuration: configuration, context: context)
  }
}

extension CallbackSinkPlugin {
  static func make(_ plugin: ConfiguredSink, context: SinkContext) -> any CallbackSinkPlugin {
    Self(options: plugin.options(of: Self.self), context: context)
  }
}

extension SinkDefinition {
  var writerType: (any CallbackSinkPlugin.Type)? { plugin?.declaration as? any CallbackSinkPlugin.Type }
  var serverType: (any ServerPlugin.Type)? { plugin?.declaration as? any ServerPlugin.Type }
}
