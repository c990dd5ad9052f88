import Platform
import Records
import Store

/// What a look at the start of a queue has found. Reading blocks and parses, so it is done off the engine's thread.
struct QueueReading: Sendable {
  struct Request: Sendable {
    let queue: UInt64
    /// How many rows to take. With 0, the read only finds the oldest key.
    let limit: Int
  }

  let queue: UInt64
  var oldestKey: Bytes?
  /// The rows to take, their total size, and their records. A record that cannot be read is nil.
  var keys: [Bytes] = []
  var size = 0
  var records: [(source: String, record: Record?)] = []

  /// Reads several queues. Empty ones cost no query of their own, because a scan runs on into the next that has rows.
  ///
  /// Rows of different nodes do not become visible in the order of their keys. So each queue is read from its start,
  /// and with one query: a second one could find a node's row although the first had missed an earlier one.
  /// - Parameter requests: sorted by queue.
  static func read(_ requests: [Request], from store: any Store) throws(StoreError) -> [QueueReading] {
    var readings: [QueueReading] = []
    var firstQueueWithRows = UInt64.min
    for request in requests {
      var reading = QueueReading(queue: request.queue)
      if request.queue >= firstQueueWithRows {
        let start = ForwardedRow.start(of: request.queue)
        let found = try store.scan(ForwardedRow.table, after: start, limit: max(request.limit, 1))
        let rows = found.map { ForwardedRow(key: $0.key, row: $0.row) }
        firstQueueWithRows = rows.first?.queue ?? .max
        let ownRows = rows.prefix { $0.queue == request.queue }
        reading.oldestKey = ownRows.first?.key
        for row in ownRows.prefix(request.limit) { reading.add(row) }
      }
      readings.append(reading)
    }
    return readings
  }

  private mutating func add(_ row: ForwardedRow) {
    keys.append(row.key)
    size += row.row.value.count
    for (source, stored) in row.entries { records.append((source, Record(stored: stored))) }
  }
}
