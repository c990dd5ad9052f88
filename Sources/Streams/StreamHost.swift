import Configuration
import Platform
@_exported import Steps
import Store

/// What the stream graph needs from the engine.
///
/// Everything that the graph does within one call from the engine is one event, and is committed together.
package protocol StreamHost: AnyObject {
  /// The wall time of the current event.
  var now: Instant { get }
  /// The scheduler that events run on. The graph reads its uptime to measure how long steps take.
  var scheduler: any Scheduler { get }
  var bufferedStore: BufferedStore { get }
  var log: Log { get }
  /// Whether a dependent call may start. It is false while the engine is paused or its commits are behind.
  var hasRoom: Bool { get }
  /// Whether the configuration has been reloaded since the program started.
  var hasReloaded: Bool { get }
  /// Whether this is the single round of `run --once`.
  var isOnce: Bool { get }

  /// Whether this node holds the lease for a feed, or for one of its `forEach` values. On one machine it always does.
  func owns(feed: String, each: JSON?) -> Bool

  /// Takes a record that leaves a stream. The graph itself passes it on to the streams that read this one.
  func emit(_ record: Record, on stream: String)

  /// Takes the failure of an expression or a call for `record`. It appears on `errors` after the current record has
  /// gone through the graph. If `record` is itself an error, the failure is only logged.
  func report(_ error: FetchError, stream: String, record: Record)

  /// Makes one poll for a record. It calls `finish` once, in a later event, unless it is cancelled first.
  /// - Parameter memory: that of the last result for the same record, or empty.
  func call(
    _ source: PluginUse, for record: Record, stream: String, memory: Bytes, then finish: @escaping (CallResult) -> Void
  ) -> any Cancellable
}
