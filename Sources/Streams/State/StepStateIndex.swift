import Configuration
import Hashing
import Platform
import Store

/// The stored list of every stream's step states. Comparing it with the configuration shows what was edited, even if
/// the program was not running at the time.
final class StepStateIndex {
  /// How long the state of a step that leaves the configuration during a run waits for the step to come back.
  static let gracePeriod = Duration.seconds(3600)
  private static let owner = Owner(subject: Digest(of: "inventory of streams").low, part: 0)

  /// The wall time at which the next state that was set aside is dropped.
  private(set) var nextExpiry: Instant?

  private unowned let host: any StreamHost
  /// The rows of the streams that this node owns.
  private var rows: [String: StoredSteps] = [:]

  init(host: any StreamHost) { self.host = host }

  /// The slots for the stream's `stateIDs`, in their order. Slots that are not in use may follow.
  func slots(of stream: String) -> [String] { rows[stream]?.entries.map(\.slot) ?? [] }

  func clock(of stream: String) -> StreamClock { StreamClock(offset: rows[stream]?.clockOffset ?? .zero) }

  /// Gives each step its stored state, or a new one. A state whose step was edited or removed is set aside after a
  /// reload, and dropped at a start. The log gets a notice for each.
  func reconcile(_ streams: [StreamDefinition], isMine: (String) -> Bool) {
    rows = [:]
    table.forEachRow { key, row in
      if isMine(key.text) { rows[key.text] = StoredSteps(stored: row.value) }
    }
    dropExpired()
    for name in Set(rows.keys).subtracting(streams.map(\.name)).sorted() {
      reconcile(name, with: [], isSuspended: false)
    }
    for stream in streams where isMine(stream.name) {
      reconcile(stream.name, with: stream.stateIDs, isSuspended: stream.isSuspended)
    }
    findNextExpiry()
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

  /// - Parameter isSuspended: the stream's steps are unknown for now, so their states are left as they are.
  private func reconcile(_ stream: String, with wanted: [StepStateID], isSuspended: Bool) {
    var row = rows[stream] ?? StoredSteps()
    let matches = row.match(wanted)
    let newKinds = zip(wanted, matches).filter { $1 == nil }.map { $0.0.kind }
    var unused: [StoredSteps.Entry] = []
    for (index, var entry) in row.entries.enumerated() where !matches.contains(index) {
      if entry.setAsideAt == nil, !isSuspended {
        logLoss(of: row.label(ofEntry: index), in: stream, wasEdited: newKinds.contains(where: entry.isOfKind))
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
      let slot = match.map { row.entries[$0].slot } ?? Self.takeSlot(for: id.kind, avoiding: &takenSlots)
      return StoredSteps.Entry(slot: slot, settingsHash: id.settingsHash, optionsHash: id.optionsHash)
    }
    row.entries = used + unused
    save(row, for: stream)
  }

  private static func takeSlot(for kind: String, avoiding taken: inout Set<String>) -> String {
    var number = 1
    while !taken.insert(StoredSteps.name(of: kind, number: number)).inserted { number += 1 }
    return StoredSteps.name(of: kind, number: number)
  }

  private func logLoss(of step: String, in stream: String, wasEdited: Bool) {
    let removal =
      host.hasReloaded ? "is gone; its state is kept for an hour, in case it comes back" : "is gone, and its state too"
    host.log.warning("\(step) \(wasEdited ? "was edited, so its state is reset" : removal)", about: stream)
  }

  private func clear(_ entry: StoredSteps.Entry, of stream: String) {
    StepStorage(stream: stream, slot: entry.slot, in: host.bufferedStore).clear()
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
