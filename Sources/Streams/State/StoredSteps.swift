import Hashing
import Platform
import Store

/// The list of the step states that the store holds for one stream. It is one row of `StepStateIndex`.
struct StoredSteps: Equatable {
  /// The names from which the keys of a state's tables are made.
  struct Place: Hashable {
    let stream: String
    let slot: String
  }

  struct Entry: Equatable {
    /// The name of the state's tables: the step's kind, with a number if that name was taken. The state keeps this
    /// name when its step moves, so the number need not be the step's place in the stream.
    var slot: String
    let settingsHash: Digest
    /// Nil in a state that an earlier release stored.
    var optionsHash: Digest?
    /// When the step left the configuration, on the stream's clock. Nil while the step is in use.
    var setAsideAt: Instant?
    /// Where the tables are, if the stream or a source of its join has been renamed. A rename thus copies no rows.
    var origin: Place?

    var kind: String { slot.firstRange(of: " (number ").map { String(slot[..<$0.lowerBound]) } ?? slot }

    func isOfKind(_ kind: String) -> Bool { slot == kind || slot.hasPrefix(kind + " (number ") }

    func fits(_ id: StepStateID) -> Bool { settingsHash == id.settingsHash && isOfKind(id.kind) }

    func place(in stream: String) -> Place { origin ?? Place(stream: stream, slot: slot) }

    func storage(of stream: String, in store: BufferedStore) -> StepStorage {
      let place = place(in: stream)
      return StepStorage(stream: place.stream, slot: place.slot, in: store)
    }
  }

  /// The entries in use come first, in the order of their steps.
  var entries: [Entry] = []
  var clockOffset = Duration.zero

  /// `scan`, `scan (number 2)`, …
  static func name(of kind: String, number: Int) -> String { number == 1 ? kind : "\(kind) (number \(number))" }

  /// The first name for a state of this kind that is not taken.
  static func freeSlot(for kind: String, isTaken: (String) -> Bool) -> String {
    var number = 1
    while isTaken(name(of: kind, number: number)) { number += 1 }
    return name(of: kind, number: number)
  }

  /// Takes over the states of the stream's old name. They come first, and so are preferred to any that it has already.
  mutating func adopt(_ old: StoredSteps, of oldName: String) {
    var taken = Set(entries.map(\.slot))
    let adopted = old.entries.map { entry in
      var adopted = entry
      adopted.origin = entry.place(in: oldName)
      if taken.contains(entry.slot) { adopted.slot = Self.freeSlot(for: entry.kind, isTaken: taken.contains) }
      taken.insert(adopted.slot)
      return adopted
    }
    entries = adopted + entries
    clockOffset = old.clockOffset
  }

  /// Gives the states of one kind to another, as when a source of a join has been renamed.
  mutating func rename(kind old: String, to new: String, in stream: String) {
    for index in entries.indices where entries[index].isOfKind(old) {
      let taken = Set(entries.map(\.slot))
      let place = entries[index].place(in: stream)
      entries[index].origin = place
      entries[index].slot = Self.freeSlot(for: new, isTaken: taken.contains)
    }
  }

  /// For each wanted state, the index of the entry that holds it, or nil if it is new.
  ///
  /// Steps whose options are unchanged choose first. So inserting, removing or moving a step leaves its neighbours
  /// their own states. A state that was set aside is taken only if no state in use fits.
  func match(_ wanted: [StepStateID]) -> [Int?] {
    var matches = [Int?](repeating: nil, count: wanted.count)
    var unmatched = Array(entries.indices)
    for (isSetAside, needsSameOptions) in [(false, true), (false, false), (true, true), (true, false)] {
      for (index, id) in wanted.enumerated() where matches[index] == nil {
        let found = unmatched.firstIndex {
          let entry = entries[$0]
          return entry.fits(id)
            && (entry.setAsideAt != nil) == isSetAside && (!needsSameOptions || entry.optionsHash == id.optionsHash)
        }
        matches[index] = found.map { unmatched.remove(at: $0) }
      }
    }
    return matches
  }

  /// What a notice calls an entry's step: its kind, and which step of that kind it was in the stream.
  func label(ofEntry index: Int) -> String {
    let kind = entries[index].kind
    return Self.name(of: kind, number: entries[...index].count { $0.isOfKind(kind) })
  }
}

/// Each entry is stored as its slot and then its details: the settings hash, and optionally the options hash and the
/// time when it was set aside. A last entry with an empty slot holds the clock's offset, and then the index and origin of
/// each entry that has one.
extension StoredSteps {
  init(stored: Bytes) {
    self.init()
    var reader = ByteReader(stored)
    while let slot = reader.counted(), let details = reader.counted() {
      guard !slot.isEmpty else {
        var rest = ByteReader(Array(details))
        clockOffset = .microseconds(rest.number() ?? 0)
        while let index = rest.number(), entries.indices.contains(index), let stream = rest.counted(),
          let slot = rest.counted()
        {
          entries[index].origin = Place(stream: Array(stream).text, slot: Array(slot).text)
        }
        continue
      }
      guard let settingsHash = Digest(stored: details.prefix(16)) else { continue }
      var time = ByteReader(Array(details.dropFirst(32)))
      entries.append(
        Entry(
          slot: Array(slot).text, settingsHash: settingsHash,
          optionsHash: Digest(stored: details.dropFirst(16).prefix(16)),
          setAsideAt: time.number().map(Instant.init(unixMicroseconds:))))
    }
  }

  var stored: Bytes {
    var bytes = Bytes()
    for entry in entries {
      var details = entry.settingsHash.bytes + (entry.optionsHash ?? entry.settingsHash).bytes
      if let time = entry.setAsideAt { details.append(number: time.unixMicroseconds) }
      bytes.append(counted: entry.slot.utf8)
      bytes.append(counted: details)
    }
    var origins = Bytes()
    for (index, entry) in entries.enumerated() {
      guard let origin = entry.origin else { continue }
      origins.append(number: index)
      origins.append(counted: origin.stream.utf8)
      origins.append(counted: origin.slot.utf8)
    }
    if clockOffset != .zero || !origins.isEmpty {
      bytes.append(counted: Bytes())
      bytes.append(counted: Bytes(numbers: clockOffset.inMicroseconds) + origins)
    }
    return bytes
  }
}
