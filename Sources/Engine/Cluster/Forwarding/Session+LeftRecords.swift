import Configuration
import Store
import Streams

extension Session {
  /// On a single machine, sends the records that a cluster has left in its queues through the streams.
  /// A state has such records if it is a backup of a cluster's state.
  func takeRecordsLeftByCluster(_ configuration: Configuration) {
    guard router.forwarder == nil, !hasReloaded else { return }
    let renames = configuration.renamedSources
    bufferedStore.forEachRow(of: ForwardedRow.table, rowsAtOnce: 256) { key, row in
      bufferedStore.remove(ForwardedRow.table, key)
      for (source, record) in ForwardedRow(key: key, row: row).entries {
        graph.send(forwarded: Record(stored: record), from: renames[source] ?? source, errors: errors)
      }
    }
  }
}

extension StreamGraph {
  /// - Parameter record: nil if it cannot be read.
  func send(forwarded record: Record?, from source: String, errors: ErrorReporter) {
    guard let record else {
      let error = FetchError(.decoding, "a record that another node forwarded cannot be read, and is lost")
      return errors.report(error, of: source, costing: nil)
    }
    errors.isPublishingError = source == BuiltInStream.errors
    send(record, from: source)
    errors.isPublishingError = false
  }
}
