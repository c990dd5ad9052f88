import Hashing
import Platform

/// The list of the step states that the store holds for one stream. It is one row of `StepStateIndex`.
struct StoredSteps: Equatable {
  struct Entry: Equatable {
    /// The name of the state's tables: the step's kind, with a number if that name was taken. The state keeps this
    /// name when its step moves, so the number need not be the step's place in the stream.
    let slot: String
    let settingsHash: Digest
    /// Nil in a state that an earlier release stored.
    var optionsHash: Digest?
    /// When the step left the configuration, on the stream's clock. Nil while the step is in use.
    var setAsideAt: Instant?

    func isOfKind(_ kind: String) -> Bool { slot == kind || slot.hasPrefix(kind + " (number ") }
  }

  /// The entries in use come first, in the order of their steps.
  var entries: [Entry] = []
  var clockOffset = Duration.zero

  /// `scan`, `scan (number 2)`, …
  static func name(of kind: String, number: Int) -> String { number == 1 ? kind : "\(kind) (number \(number))" }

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
          return entry.settingsHash == id.settingsHash && entry.isOfKind(id.kind)
            && (entry.setAsideAt != nil) == isSetAside && (!needsSameOptions || entry.optionsHash == id.optionsHash)
        }
        matches[index] = found.map { unmatched.remove(at: $0) }
      }
    }
    return matches
  }

  /// What a notice calls an entry's step: its kind, and which step of that kind it was in the stream.
  func label(ofEntry index: Int) -> String {
    let slot = entries[index].slot
    let kind = slot.firstRange(of: " (number ").map { String(slot[..<$0.lowerBound]) } ?? slot
    return Self.name(of: kind, number: entries[...index].count { $0.isOfKind(kind) })
  }
}

/// Each entry is stored as its slot and then its details: the settings hash, and optionally the options hash and the
/// time when it was set aside. An entry with an empty slot holds the clock's offset.
extension StoredSteps {
  init(stored: Bytes) {
    self.init()
    var reader = ByteReader(stored)
    while let slot = reader.counted(), let details = reader.counted() {
      guard !slot.isEmpty else {
        var offset = ByteReader(Array(details))
        clockOffset = .microseconds(offset.number() ?? 0)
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
    if clockOffset != .zero {
      bytes.append(counted: Bytes())
      bytes.append(counted: Bytes(numbers: clockOffset.inMicroseconds))
    }
    return bytes
  }
}
