import Configuration
import Platform
import Store

/// What commands do with the sinks' part of a state. They need only the store, whether or not the program runs.
///
/// A `node` is this machine's name where several share the store.
package enum StoredSinks {
  package enum Resend: Sendable {
    /// What the journal keeps after this `seq`.
    case after(Int)
    /// What was given up.
    case failed
  }

  /// The configuration with each sink's `storedName`. It writes nothing.
  package static func resolvingNames(in configuration: Configuration, on store: any Store) throws(StoreError)
    -> Configuration
  {
    try StoredSinkNames(of: configuration.sinks, in: store).applied(to: configuration)
  }

  package static func setPaused(_ isPaused: Bool, sink: SinkDefinition, in store: any Store) throws(StoreError) {
    try OrderRows(sink: storedName(of: sink, in: store), cursorKey: [], store: store).setPaused(isPaused)
  }

  /// Whether the file or a command has paused it.
  package static func isPaused(_ sink: SinkDefinition, in store: any Store) throws(StoreError) -> Bool {
    if sink.isPaused { return true }
    return try OrderRows(sink: storedName(of: sink, in: store), cursorKey: [], store: store).read().isPaused
  }

  /// Stores an order for each of the sink's cursors, which this or the next run carries out.
  /// - Returns: how many records the sink will get again on this machine.
  package static func resend(
    _ what: Resend, to sink: SinkDefinition, in store: any Store, node: String?, now: Instant
  ) throws(StoreError) -> Int {
    let name = try storedName(of: sink, in: store)
    let head = try store.head()
    let ownKey = Cursor.Scope(of: sink, node: node).key
    // A sink that has never run will start at the head.
    var seqs = [ownKey: head]
    for (cursorNode, cursor) in try store.cursors(of: name) where node != nil || cursorNode.isEmpty {
      seqs[Bytes(cursorNode.utf8)] = cursor.seq
    }
    var ownCount = 0
    for (key, seq) in seqs {
      let orders = OrderRows(sink: name, cursorKey: key, store: store)
      let count: Int
      switch what {
      case .after(let after): count = try rewind(orders, from: seq, to: after, names: sink.journalNames)
      case .failed:
        count = try UndeliverableRows(sink: name, cursorKey: key, store: store).seqs().count
        if count > 0 { try orders.add(FailedResend(id: .random(in: 1 ... .max))) }
      }
      if key == ownKey { ownCount = count }
    }
    return ownCount
  }

  private static func rewind(_ orders: OrderRows, from seq: Int, to after: Int, names: [String]) throws(StoreError)
    -> Int
  {
    let earlier = try orders.read()
    let after = min(max(after, 0), earlier.pendingRewind?.after ?? .max)
    let through = max(seq, earlier.rewind?.through ?? 0)
    let records = try orders.store.countEntries(of: Set(names), after: after, through: through)
    try orders.add(Rewind(id: .random(in: 1 ... .max), after: after, through: through, records: records))
    return records
  }

  private static func storedName(of sink: SinkDefinition, in store: any Store) throws(StoreError) -> String {
    try StoredSinkNames(of: [sink], in: store)[sink.name]
  }
}

extension Store {
  func countEntries(of streams: Set<String>, after start: Int, through end: Int) throws(StoreError) -> Int {
    var count = 0
    var seq = start
    while seq < end, !streams.isEmpty {
      let slice = try read(after: seq, streams: streams, maxBytes: 1 << 20)
      count += slice.entries.count { $0.seq <= end }
      guard slice.through > seq else { break }
      seq = slice.through
    }
    return count
  }
}
