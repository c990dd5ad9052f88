import Platform
import Store

/// What `pause` and `resend` ask of all sinks, read from the store in one step.
struct SinkOrders: Sendable {
  /// What one worker has yet to act on.
  struct OfCursor: Equatable {
    var isPaused = false
    var rewind: Rewind?
    /// The id of an order of `resend --failed`.
    var failedID: Int?
  }

  private let rows: [Bytes: Row]

  init(in store: any Store) throws(StoreError) {
    rows = Dictionary(try store.allRows(of: SinkRows.orders).map { ($0.key, $0.row) }) { $1 }
  }

  subscript(cursor: Cursor) -> OfCursor {
    guard !rows.isEmpty else { return OfCursor() }
    let content = OrderRows.Content { rows[cursor.orders.key($0)] }
    return OfCursor(isPaused: content.isPaused, rewind: content.pendingRewind, failedID: content.failed?.id)
  }
}
