import Configuration
import Hashing
import Platform
import Store

/// What the stream graph needs of the engine. All that the graph does within one call to it, or within one
/// callback from it, is one event and commits together.
package protocol StreamHost: AnyObject {
  /// The time of the event at hand.
  var now: Instant { get }
  var bufferedStore: BufferedStore { get }
  var log: Log { get }
  /// False while the engine is paused or its writer is behind; no new call should start.
  var hasRoom: Bool { get }

  /// Takes a record that leaves a stream. The graph itself hands it on to the streams that read this one.
  func emit(_ record: Record, on stream: String)

  /// Takes the failure of an expression or a call, which cost `record`. It becomes a later event on `errors`;
  /// if `record` is itself an error, it is only logged.
  func report(_ error: FetchError, stream: String, record: Record)

  /// Makes one poll for a record. Calls back once, as an event of its own and never from within this call,
  /// unless it is cancelled first.
  /// - Parameter memory: that of the last result for this same record, or empty.
  func call(
    _ source: PluginUse, for record: Record, stream: String, memory: Bytes, then finish: @escaping (CallResult) -> Void
  ) -> any Cancellable
}

/// What a dependent call gave.
package struct CallResult {
  /// The items of all pages that were read, each id once. `feed` and `each` are the calling record's,
  /// and `parent` is its id.
  package var items: [HashedRecord] = []
  /// Faults of single items.
  package var itemErrors: [FetchError] = []
  /// Why the call did not complete.
  package var failure: FetchError?
  /// The service said that nothing has changed since `memory`, so there are no items.
  package var isUnchanged = false
  /// The cursor and validators, to keep for the next poll for this record.
  package var memory: Bytes = []

  package init() {}
}

/// An item as a poll saw it, with the hashes by which change detection knows it.
package struct HashedRecord: Sendable {
  package var record: Record
  package let id: Digest
  /// Of the value of `watch`.
  package let watched: Digest

  package init(_ record: Record, id: Digest, watched: Digest) {
    (self.record, self.id, self.watched) = (record, id, watched)
  }
}

extension Record {
  /// The record that `replaceError` gives for a failed poll or call.
  package init(placeholder fields: [(path: FieldPath, value: JSON)], feed: String, plugin: String, at time: Instant) {
    self.init(Item(kind: "placeholder", id: feed), feed: feed, plugin: plugin, fetchedAt: time.iso8601Milliseconds)
    for (path, value) in fields { set(path, to: value) }
  }

  /// The record that `emit: snapshot` gives for a complete poll or call.
  package init(snapshot items: [Record], feed: String, plugin: String, at time: Instant) {
    let item = Item(kind: "snapshot", id: feed, data: ["items": .array(items.map(\.json))])
    self.init(item, feed: feed, plugin: plugin, fetchedAt: time.iso8601Milliseconds)
  }
}
