import Configuration
import Control
import Platform
import Store

/// What a sink that serves clients may use of the running program.
package struct SinkContext: Sendable {
  package let store: any Store
  package let control: any EngineControl
  package let log: Log
  /// Each sink's state by name, given the journal's head.
  let describeSinks: @Sendable (_ head: Int) -> JSON

  package func server(for sink: String) -> ServerContext {
    ServerContext(sink: sink, store: store, engine: control, log: log, describeSinks: describeSinks)
  }
}

/// A sink whose clients each have their own place in the journal: `socket` and `web`.
package protocol ListeningSink: AnyObject, Sendable {
  var clientCount: Int { get }
  /// Takes the names that it reads and the configuration around it, after a reload.
  func update(from names: [String], in configuration: Configuration)
  /// Closes its clients and gives up its address.
  func stop()
}

/// Makes a `web` sink, which lives in a module of its own so that only it links the HTTP server.
package typealias WebSinkMaker =
  @Sendable (SinkDefinition, Configuration, SinkContext) throws(SinkError) ->
  any ListeningSink
