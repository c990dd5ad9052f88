import Configuration
import Hashing
import Platform
import Store

/// The stored list of every stream's step states. Comparing it with the configuration shows what was edited, even if
/// the program was not running at the time.
final class StepStateIndex {
  /// The state of one step, or of one part of a join.
  struct Slot {
    let name: String
    let storage: StepStorage
  }

  /// A state that no step of the configuration takes.
  struct Loss {
    let stream: String
    let entry: StoredSteps.Entry
    /// What a notice calls its step.
    let label: String
    let wasEdited: Bool
    let heldRecords: Int
  }

  /// How long the state of a step that leaves the configuration during a run waits for the step to come back.
  static let gracePeriod = Duration.seconds(3600)
  private static let owner = Owner(subject: Digest(of: "inventory of streams").low, part: 0)

  /// The wall time at which the next state that was set aside is dropped.
  private(set) var nextExpiry: Instant?

  /// Hears of each state before it is set aside or dropped.
  var willLose: ((Loss) -> Void)?

  private unowned let host: any StreamHost
  /// The rows of the streams that this node owns.
  private var rows: [String: StoredSteps] = [:]
  /// The places that renamed states still use, on any node. A new stream with the old name must not take them.
  private var origins: Set<StoredSteps.Place> = []

  init(host: any StreamHost) { self.host = host }

  /// The slots for the stream's `stateIDs`, in their order. Slots that are not in use may follow.
  func slots(of stream: String) -> [Slot] {
    rows[stream]?.entries.map { Slot(name: $0.slot, storage: $0.storage(of: stream, in: host.bufferedStore)) } ?? []
  }

  func clock(of stream: String) -> StreamClock { StreamClock(offset: rows[stream]?.clockOffset ?? .zero) }

  /// Gives each step its stored state, or a new one. A state whose step was edited or removed is set aside after a
  /// reload, and dropped at a start. The log gets a notice for each.
  /// - Parameter renames: the present name of each renamed feed and stream, by its old name.
  func reconcile(_ streams: [StreamDefinition], renames: [String: String], isMine: (String) -> Bool) {
    var stored: [String: StoredSteps] = [:]
    table.forEachRow { key, row in stored[key.text] = StoredSteps(stored: row.value) }
    // The row of an old name is left to the node that owns the new one.
    let oldNames = Set(streams.compactMap(\.was))
    rows = stored.filter { isMine($0.key) && !oldNames.contains($0.key) }
    if !renames.isEmpty { carryOver(to: streams.filter { isMine($0.name) }, renames: renames, stored: stored) }
    origins = Set([stored, rows].flatMap(\.values).flatMap { $0.entries.compactMap(\.origin) })
    // At a start, a step that is there takes its state back first. The time since the last run may be a clock's mistake.
    if host.hasReloaded { dropExpired() }
    for name in Set(rows.keys).subtracting(streams.map(\.name)).sorted() {
      reconcile(name, with: [], isSuspended: false)
    }
    for stream in streams where isMine(stream.name) {
      reconcile(stream.name, with: stream.stateIDs, isSuspended: stream.isSuspended)
    }
    dropExpired()
  }

  static func storedEntries(of stream: String, in store: BufferedStore) -> [StoredSteps.Entry] {
    StoredSteps(stored: StateTable(owner, in: store)[Bytes(stream.utf8)] ?? []).entries
  }

  /// Drops the states that have been set aside for the whole grace period.
  func dropExpired() {
    for (name, row) in rows.filter({ $1.entries.contains { $0.setAsideAt != nil } }).sorted(by: { $0.key < $1.key }) {
      var updated = row
      updated.entries.removeAll { entry in
        guard let expiry = expiry(of: entry, in: row), expiry <= host.now else { return false }
        clear(entry, of: name)
        return true
      }
      save(updated, for: name)
    }
    findNextExpiry()
  }

  func clockStepped(by step: Duration) {
    for (name, var row) in rows {
      row.clockOffset -= step
      save(row, for: name)
    }
    findNextExpiry()
  }

  private var table: StateTable { StateTable(Self.owner, in: host.bufferedStore) }

  private func carryOver(to streams: [StreamDefinition], renames: [String: String], stored: [String: StoredSteps]) {
    let oldNames = Dictionary(renames.map { ($0.value, $0.key) }) { first, _ in first }
    for stream in streams {
      var row = rows[stream.name] ?? StoredSteps()
      if let oldName = stream.was, let old = stored[oldName] {
        row.adopt(old, of: oldName)
        table[Bytes(oldName.utf8)] = nil
        host.log.info("has taken over the state of \(oldName)", about: stream.name)
      }
      for source in stream.sources {
        guard let oldName = oldNames[source] else { continue }
        row.rename(kind: stream.kind(ofSide: oldName), to: stream.kind(ofSide: source), in: stream.name)
      }
      save(row, for: stream.name)
    }
  }

  /// - Parameter isSuspended: the stream's steps are unknown for now, so their states are left as they are.
  private func reconcile(_ stream: String, with wanted: [StepStateID], isSuspended: Bool) {
    var row = rows[stream] ?? StoredSteps()
    let matches = row.match(wanted)
    let newKinds = zip(wanted, matches).filter { $1 == nil }.map { $0.0.kind }
    var unused: [StoredSteps.Entry] = []
    for (index, var entry) in row.entries.enumerated() where !matches.contains(index) {
      if entry.setAsideAt == nil, !isSuspended {
        let label = row.label(ofEntry: index)
        let wasEdited = newKinds.contains(where: entry.isOfKind)
        logLoss(of: label, in: stream, wasEdited: wasEdited)
        willLose?(
          Loss(
            stream: stream, entry: entry, label: label, wasEdited: wasEdited,
            heldRecords: heldRecords(entry, of: stream)))
        guard host.hasReloaded else {
          clear(entry, of: stream)
          continue
        }
        entry.setAsideAt = host.now + row.clockOffset
      }
      unused.append(entry)
    }
    var takenSlots = Set(unused.map(\.slot) + matches.compactMap { $0 }.map { row.entries[$0].slot })
    let used = zip(wanted, matches).map { id, match in
      let old = match.map { row.entries[$0] }
      let slot =
        old?.slot
        ?? StoredSteps.freeSlot(for: id.kind) {
          takenSlots.contains($0) || origins.contains(StoredSteps.Place(stream: stream, slot: $0))
        }
      takenSlots.insert(slot)
      return StoredSteps.Entry(
        slot: slot, settingsHash: id.settingsHash, optionsHash: id.optionsHash, origin: old?.origin)
    }
    row.entries = used + unused
    save(row, for: stream)
  }

  private func heldRecords(_ entry: StoredSteps.Entry, of stream: String) -> Int {
    let storage = entry.storage(of: stream, in: host.bufferedStore)
    // A state that belongs to no kind of step is part of a join.
    guard let kind = standardSteps.first(where: { entry.isOfKind($0.name) }) else { return storage.queuedRecords }
    return kind.heldRecords(in: storage)
  }

  private func logLoss(of step: String, in stream: String, wasEdited: Bool) {
    let removal =
      host.hasReloaded ? "is gone; its state is kept for an hour, in case it comes back" : "is gone, and its state too"
    host.log.warning("\(step) \(wasEdited ? "was edited, so its state is reset" : removal)", about: stream)
  }

  private func clear(_ entry: StoredSteps.Entry, of stream: String) {
    entry.storage(of: stream, in: host.bufferedStore).clear()
  }

  private func save(_ row: StoredSteps, for stream: String) {
    let updated = row.entries.isEmpty ? nil : row
    guard updated != rows[stream] else { return }
    rows[stream] = updated
    table[Bytes(stream.utf8)] = updated?.stored
  }

  private func expiry(of entry: StoredSteps.Entry, in row: StoredSteps) -> Instant? {
    entry.setAsideAt.map { $0 - row.clockOffset + Self.gracePeriod }
  }

  private func findNextExpiry() {
    nextExpiry = rows.values.flatMap { row in row.entries.compactMap { expiry(of: $0, in: row) } }.min()
  }
}
