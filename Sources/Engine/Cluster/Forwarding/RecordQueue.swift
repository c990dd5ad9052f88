import Platform
import Records
import Store

/// One unit's queue, as this node knows it: which rows it has sent that have not been taken yet.
final class RecordQueue {
  private struct SentRow {
    let key: Bytes
    /// The number of the commit that stores the row.
    let batch: Int
    var size: Int
  }

  /// A node holds its feeds back while this many bytes that it has sent are waiting.
  private static let maxWaitingBytes = 4 << 20
  /// The records of one commit share a row until it has this size. Rows cost the database far more than bytes do.
  private static let rowSize = 32 << 10

  let id: UInt64
  /// One of the sources whose records it takes. They all share a unit, and a backlog for slow steps.
  var source = ""
  /// Whether this node runs the unit's streams, and so takes the rows.
  var isReadHere = false
  /// How many rows the next read asks for.
  var readLimit = 32
  /// What feeds will do once the queue has room again.
  var heldActions: [() -> Void] = []
  /// The uptime since which feeds have been held back.
  var heldSince: Duration?
  private(set) var waitingBytes = 0

  private var waiting: [SentRow] = []
  /// The value of the last row in `waiting`, while records may still be added to it.
  private var openValue: Bytes?

  init(id: UInt64) { self.id = id }

  var isFull: Bool { waitingBytes >= Self.maxWaitingBytes }
  var isHalfFull: Bool { waitingBytes >= Self.maxWaitingBytes / 2 }

  /// Adds a record to the queue, as part of the commit `batch`.
  func append(_ record: Record, from source: String, batch: Int, to store: BufferedStore, newKey: () -> Bytes) {
    var value = openValue.take() ?? []
    if value.isEmpty || value.count >= Self.rowSize || waiting.last?.batch != batch {
      value = []
      waiting.append(SentRow(key: newKey(), batch: batch, size: 0))
    }
    ForwardedRow.append(record.stored, from: source, to: &value)
    let last = waiting.count - 1
    waitingBytes += value.count - waiting[last].size
    waiting[last].size = value.count
    store.put(ForwardedRow.table, waiting[last].key, Row(value))
    openValue = value
  }

  /// Starts again from the rows that are in the store. Those of other nodes count too, since their feeds may now be ours.
  func reset(to stored: [(key: Bytes, size: Int)], lastStoredBatch: Int) {
    let unstored = waiting.filter { $0.batch > lastStoredBatch }
    waiting = stored.map { SentRow(key: $0.key, batch: lastStoredBatch, size: $0.size) } + unstored
    waitingBytes = waiting.reduce(0) { $0 + $1.size }
    openValue = nil
  }

  /// Forgets the rows that have been taken.
  /// - Parameters:
  ///   - oldestKey: the first row that a read of the queue found, or nil if it found none.
  ///   - batch: the last commit that was stored when that read began.
  func noteTaken(before oldestKey: Bytes?, storedThrough batch: Int) {
    waiting.removeAll { $0.batch <= batch && oldestKey.map($0.key.precedes) ?? true }
    waitingBytes = waiting.reduce(0) { $0 + $1.size }
  }
}
