import Control
import Glibc
@_exported import PluginKit
import Store

/// What the sinks take from the program around them. A simulation gives them a virtual scheduler and its own store.
package struct SinkRuntime: Sendable {
  package let store: any Store
  package let engine: any EngineControl
  package let log: Log
  /// Makes a scheduler for one job whose actions may block, such as one sink. It may return the same one each time.
  package let makeScheduler: @Sendable () -> any Scheduler
  /// Whether this is `run --once`, in which no sink serves clients.
  package var isOnce = false
  /// Under `--replay`, the journal's head when the run began. No request is sent for a record up to it, because a
  /// saved reply would pass for the real receiver's.
  package var headBeforeReplay: Int?
  /// This node's name, the same after a restart, where several share the store.
  package var node: String?
  /// What `stdout` sinks write to.
  package var standardOutput = STDOUT_FILENO
  /// Called when the reader of `standardOutput` has gone.
  package var onClosedOutput: @Sendable () -> Void = {}

  package init(
    store: any Store, engine: any EngineControl, log: Log, makeScheduler: @escaping @Sendable () -> any Scheduler
  ) {
    self.store = store
    self.engine = engine
    self.log = log
    self.makeScheduler = makeScheduler
  }
}
