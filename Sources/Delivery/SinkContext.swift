import Configuration
import Platform
import Store

package typealias SinkContext = ServerContext

/// What a sink that serves clients may use of the running program.
package struct ServerContext: Sendable {
  package let store: any Store
  package let control: any Control
  package let log: Log
  /// Each sink's state by name, given the journal's head.
  let describeSinks: @Sendable (_ head: Int) -> JSON

  /// The engine's status with `head` and `sinks`, answered on another thread.
  package func status(then answer: @escaping @Sendable (JSONObject) -> Void) throws(StoreError) {
    let head = try store.head()
    let sinks = describeSinks(head)
    control.status { engine in
      var status: JSONObject = ["head": JSON(head)]
      for (key, value) in engine { status[key] = value }
      status["sinks"] = log.secrets.masked(sinks)
      answer(status)
    }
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
