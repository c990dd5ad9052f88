import Configuration
import Hashing
import Platform
import Store

/// Says for a configuration which queue takes the records of each feed, and of `errors` and `health`.
struct ForwardingRoutes {
  /// For each source that a stream with state reads, directly or not: the queue of that stream's unit.
  private(set) var queues: [String: UInt64] = [:]
  /// The other sources that some stream reads. Any node can run those streams.
  private var readWithoutState: Set<String> = []
  private var renames: [String: String] = [:]

  init() {}

  init(_ configuration: Configuration, units: [String: String]) {
    renames = configuration.renamedSources
    // The records of inputs and streams arise on their unit's node.
    let local = Set(configuration.inputs.map(\.name) + configuration.streams.map(\.name))
    for (name, unit) in units where !local.contains(name) {
      queues[name] = max(Digest(of: unit).low, ForwardedRow.setAsideQueue + 1)
    }
    readWithoutState = Set(configuration.streams.flatMap(\.sources)).subtracting(local).subtracting(queues.keys)
  }

  /// A row may have been written before its source was renamed.
  func presentName(of source: String) -> String { renames[source] ?? source }

  /// Whether the row was written under a configuration that sends one of its records elsewhere than this one does.
  func isMisplaced(_ row: ForwardedRow) -> Bool {
    let queue = row.queue
    return row.entries.contains { destination(of: $0.source) != queue }
  }

  /// Moves the records of a misplaced row to their queues. Those that need none any more go to `deliver`.
  func move(
    _ row: ForwardedRow, in store: BufferedStore, now: Instant, deliver: (ArraySlice<UInt8>, _ source: String) -> Void
  ) {
    store.remove(ForwardedRow.table, row.key)
    var moved: [Bytes: Row] = [:]
    for (source, record) in row.entries {
      guard let queue = destination(of: source) else {
        deliver(record, source)
        continue
      }
      // The stream may be missing only because the file is half saved.
      let expiry = queue == ForwardedRow.setAsideQueue ? (now + Forgetting.gracePeriod).unixMilliseconds : nil
      let key = row.key(movedTo: queue, source: source)
      ForwardedRow.append(record, from: source, to: &moved[key, default: Row([], expires: expiry)].value)
    }
    for (key, row) in moved { store.put(ForwardedRow.table, key, row) }
  }

  /// Nil if the source's records need no queue.
  private func destination(of source: String) -> UInt64? {
    let source = presentName(of: source)
    return queues[source] ?? (readWithoutState.contains(source) ? nil : ForwardedRow.setAsideQueue)
  }
}
