import Configuration
import Platform
import Store

/// A sink that has left the configuration during a run. Its records are kept for a while, in case it comes back.
struct SetAsideSink: Sendable {
  /// How long a sink stays set aside.
  static let lifetime = Duration.seconds(3600)

  /// Its stored name.
  let name: String
  /// The engine goes on journaling these names.
  let from: [String]
  /// The uptime at which it left.
  let since: Duration
  /// Its stored cursor, where that keeps records from being trimmed.
  var seq: Int?
}

/// The sinks that the state knows of, so that a change is noticed across a restart too.
struct StoredSinkList {
  /// How long after its last renewal a node's cursor still keeps records from being trimmed.
  static let nodeTimeout = Duration.seconds(3600)

  let store: any Store
  let log: Log
  /// Other nodes may have other sinks, as in a rolling update. So no cursor is dropped, and each expires by itself.
  let isShared: Bool

  /// Stores what each sink reads, and warns of what it no longer does. Of the other sinks that the state knows, those
  /// in `setAside` are kept and the rest are forgotten.
  func update(_ sinks: [SinkDefinition], setAside: [SetAsideSink], at now: Instant) throws(StoreError) {
    var batch = Batch(time: now.unixMilliseconds)
    var known = try store.knownSinks()
    let wasSetAside = isShared ? [:] : try store.setAsideTimes()
    for sink in sinks {
      let key = Bytes(sink.storedName.utf8)
      if wasSetAside[sink.storedName] != nil {
        batch.rows[SinkRows.setAside, default: [:]].updateValue(nil, forKey: key)
      }
      let before = known.removeValue(forKey: sink.storedName)
      guard before != sink.journalNames else { continue }
      let names = Set(sink.journalNames)
      let dropped = (before ?? []).filter { !names.contains($0) }
      if !dropped.isEmpty { log.warning("no longer reads \(dropped.joined(separator: ", "))", about: sink.name) }
      let row = Row(Bytes(names: sink.journalNames))
      if isShared {
        // One at a time: nodes that start together could lock a batch's rows in different orders.
        try store.update(SinkRows.sinkList, key: key) { _ in row }
      } else {
        batch.rows[SinkRows.sinkList, default: [:]][key] = row
      }
    }
    guard !isShared else { return }
    for sink in setAside where known.removeValue(forKey: sink.name) != nil && wasSetAside[sink.name] == nil {
      var time = Bytes()
      time.append(number: now.unixMilliseconds)
      batch.rows[SinkRows.setAside, default: [:]][Bytes(sink.name.utf8)] = Row(time)
    }
    for (name, names) in known.sorted(by: { $0.key < $1.key }) { try forget(name, reading: names, in: &batch) }
    // A server has no cursor, but the sink may have been of another kind before.
    for sink in sinks where sink.writerType == nil {
      if try storedSeq(of: sink.storedName) != nil { dropCursor(of: sink.storedName, in: &batch) }
    }
    if !batch.rows.isEmpty || !batch.clearedOwners.isEmpty { try store.commit(batch) }
  }

  /// The sinks that an earlier run set aside, and whose time is not over.
  func setAsideEarlier(at now: Instant, uptime: Duration) throws(StoreError) -> [SetAsideSink] {
    let times = isShared ? [:] : try store.setAsideTimes()
    guard !times.isEmpty else { return [] }
    var sinks: [SetAsideSink] = []
    for (name, names) in try store.knownSinks().sorted(by: { $0.key < $1.key }) {
      guard let age = times[name].map({ max(now - $0, .zero) }), age < SetAsideSink.lifetime else { continue }
      sinks.append(SetAsideSink(name: name, from: names, since: uptime - age, seq: try storedSeq(of: name)))
    }
    return sinks
  }

  /// Ends the time for which a sink is set aside.
  func forget(_ sink: SetAsideSink, at now: Instant) throws(StoreError) {
    guard !isShared else { return }
    var batch = Batch(time: now.unixMilliseconds)
    try forget(sink.name, reading: sink.from, in: &batch)
    try store.commit(batch)
  }

  /// The stored cursors that some node has renewed lately.
  func liveCursors(at now: Instant) throws(StoreError) -> [Retention.Reader] {
    var readers: [Retention.Reader] = []
    for name in try store.knownSinks().keys.sorted() {
      for (node, cursor) in try store.cursors(of: name)
      where now - Instant(unixMilliseconds: cursor.savedAt) < Self.nodeTimeout {
        readers.append((node.isEmpty ? name : "\(name) on \(node)", cursor.seq))
      }
    }
    return readers
  }

  func storedSeq(of sink: String) throws(StoreError) -> Int? { try store.cursors(of: sink).first?.cursor.seq }

  private func forget(_ sink: String, reading names: [String], in batch: inout Batch) throws(StoreError) {
    if let seq = try storedSeq(of: sink), try !store.read(after: seq, streams: Set(names), maxBytes: 1).entries.isEmpty
    {
      log.warning("this sink is gone, and had not written the records after seq \(seq)", about: sink)
    }
    for owner in [SinkRows.sinkList, SinkRows.setAside] {
      batch.rows[owner, default: [:]].updateValue(nil, forKey: Bytes(sink.utf8))
    }
    batch.clearedOwners.insert(SinkRows.atomFeeds.owner(sink))
    dropCursor(of: sink, in: &batch)
  }

  private func dropCursor(of sink: String, in batch: inout Batch) {
    for table in SinkRows.keyedByCursor { batch.clearedOwners.insert(table.owner(sink)) }
    OrderRows(sink: sink, cursorKey: [], store: store).removeAll(in: &batch)
  }
}

extension Store {
  /// When each sink that is set aside left the configuration, by its stored name.
  func setAsideTimes() throws(StoreError) -> [String: Instant] {
    var times: [String: Instant] = [:]
    for (key, row) in try allRows(of: SinkRows.setAside) {
      var reader = ByteReader(row.value)
      times[key.text] = reader.number().map { Instant(unixMilliseconds: $0) }
    }
    return times
  }

  /// The names that each sink reads, by its stored name.
  func knownSinks() throws(StoreError) -> [String: [String]] {
    Dictionary(try allRows(of: SinkRows.sinkList).map { ($0.key.text, $0.row.value.names) }) { $1 }
  }

  func cursors(of sink: String) throws(StoreError) -> [(node: String, cursor: Cursor.Stored)] {
    try allRows(of: SinkRows.cursors.owner(sink)).compactMap { key, row in Cursor.Stored(row).map { (key.text, $0) } }
  }

  /// For a table with a few rows for each sink or node.
  func allRows(of owner: Owner) throws(StoreError) -> [(key: Bytes, row: Row)] {
    try scan(owner, after: nil, limit: 100_000)
  }
}

extension Bytes {
  /// A list of names as the state keeps it.
  init(names: [String]) {
    self.init()
    for name in names { append(counted: name.utf8) }
  }

  var names: [String] {
    var reader = ByteReader(self)
    var names: [String] = []
    while let name = reader.counted() { names.append(Bytes(name).text) }
    return names
  }
}
