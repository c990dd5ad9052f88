import Hashing
import Platform

/// The outcome of a dependent call.
package struct CallResult {
  /// The items of all pages that were read, each id once. `feed` and `each` are the calling record's,
  /// and `parent` is its id.
  package var items: [HashedRecord] = []
  /// The errors of single items that could not be read.
  package var itemErrors: [FetchError] = []
  /// Why the call did not complete.
  package var failure: FetchError?
  /// The service said that nothing has changed since the last poll, so there are no items.
  package var isUnchanged = false
  /// The cursor and validators, to keep for the next poll for this record.
  package var memory: Bytes = []

  package init() {}
}

/// An item's record, with the hashes that change detection compares.
package struct HashedRecord: Sendable {
  package var record: Record
  package let id: Digest
  /// A hash of the value of `watch`.
  package let watched: Digest

  package init(_ record: Record, id: Digest, watched: Digest) {
    self.record = record
    self.id = id
    self.watched = watched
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
