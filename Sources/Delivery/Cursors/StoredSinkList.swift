import Configuration
import Platform
import Store

/// The sinks that the state knows of, so that a change is noticed across a restart too.
struct StoredSinkList {
  /// How long after its last sign of life a node's cursor still keeps records from being trimmed.
  static let patienceWithNodes = Duration.seconds(3600)

  let store: any Store
  let log: Log
  /// Other nodes may have other sinks, as in a rolling update.
  let isShared: Bool

  /// Stores what each sink reads, says what it no longer does, and forgets the cursors of sinks that are gone.
  func enrol(_ sinks: [SinkDefinition], at now: Instant) throws(StoreError) {
    var batch = Batch(time: now.unixMilliseconds)
    var known = try entries()
    for sink in sinks {
      let before = known.removeValue(forKey: sink.name)
      guard before != sink.from else { continue }
      let names = Set(sink.from)
      let dropped = (before ?? []).filter { !names.contains($0) }
      if !dropped.isEmpty { log.warning("no longer reads \(dropped.joined(separator: ", "))", about: sink.name) }
      var value = Bytes()
      for name in sink.from { value.append(counted: name.utf8) }
      if isShared {
        // One at a time: nodes that start together could lock a batch's rows in different orders.
        try store.update(SinkRows.roster, key: Bytes(sink.name.utf8)) { _ in Row(value) }
      } else {
        batch.rows[SinkRows.roster, default: [:]][Bytes(sink.name.utf8)] = Row(value)
      }
    }
    if !isShared {
      for (name, names) in known {
        if let mark = try marks(of: name).first?.mark,
          try !store.read(after: mark.seq, streams: Set(names), maxBytes: 1).entries.isEmpty
        {
          log.warning("this sink is gone, and had not written the records after seq \(mark.seq)", about: name)
        }
        batch.rows[SinkRows.roster, default: [:]].updateValue(nil, forKey: Bytes(name.utf8))
        batch.clearedOwners.insert(SinkRows.cursors.owner(name))
      }
      for sink in sinks where sink.listens {
        if try !marks(of: sink.name).isEmpty { batch.clearedOwners.insert(SinkRows.cursors.owner(sink.name)) }
      }
    }
    if !batch.rows.isEmpty || !batch.clearedOwners.isEmpty { try store.commit(batch) }
  }

  /// The stored cursors that some node has renewed lately.
  func liveCursors(at now: Instant) throws(StoreError) -> [(sink: String, seq: Int)] {
    var cursors: [(sink: String, seq: Int)] = []
    for name in try entries().keys {
      for (node, mark) in try marks(of: name)
      where now - Instant(unixMilliseconds: mark.savedAt) < Self.patienceWithNodes {
        cursors.append((node.isEmpty ? name : "\(name) on \(node)", mark.seq))
      }
    }
    return cursors
  }

  private func marks(of sink: String) throws(StoreError) -> [(node: String, mark: Cursor.Mark)] {
    try store.scan(SinkRows.cursors.owner(sink), after: nil, limit: 100_000).compactMap { key, row in
      Cursor.Mark(row).map { (key.text, $0) }
    }
  }

  private func entries() throws(StoreError) -> [String: [String]] {
    var entries: [String: [String]] = [:]
    for (key, row) in try store.scan(SinkRows.roster, after: nil, limit: 100_000) {
      var reader = ByteReader(row.value)
      var names: [String] = []
      while let name = reader.counted() { names.append(Bytes(name).text) }
      entries[key.text] = names
    }
    return entries
  }
}

extension SinkDefinition {
  /// The `type` of the configuration.
  var typeName: String {
    switch kind {
    case .stdout: "stdout"
    case .file: "file"
    case .socket: "socket"
    case .webhook: "webhook"
    case .exec: "exec"
    case .web: "web"
    }
  }

  /// What a listening sink takes for itself, and no other can have at the same time.
  var address: String? {
    switch kind {
    case .socket(let path, _): path
    case .web(_, let port, _): "port \(port)"
    default: nil
    }
  }

  var listens: Bool { address != nil }
}
