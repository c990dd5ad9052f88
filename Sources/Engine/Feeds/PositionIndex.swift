import Hashing

/// A hash table from ids to their positions in a list, which takes about twelve bytes for an id.
///
/// It keeps only 32 bits of each id, so the caller has to confirm a match. A `Dictionary` of whole ids would take
/// several times the memory, and a feed can have millions.
struct PositionIndex {
  /// Random, so that no service can choose ids that collide.
  private static let multiplier = UInt64.random(in: 0 ... .max) | 1

  /// The hash of the id at each position, or 0 if there is none.
  private var hashes: [UInt32] = []
  /// Open addressing. A slot holds a position plus 1, or 0 if it is free.
  private var slots: [UInt32] = []
  private var usedSlots = 0

  /// The first position that may hold `id` and that `isMatch` confirms.
  func position(of id: Digest, where isMatch: (Int) -> Bool) -> Int? {
    guard !slots.isEmpty else { return nil }
    let hash = Self.hash(of: id)
    var slot = firstSlot(for: hash)
    while slots[slot] != 0 {
      let position = Int(slots[slot]) - 1
      if hashes[position] == hash && isMatch(position) { return position }
      slot = slot + 1 == slots.count ? 0 : slot + 1
    }
    return nil
  }

  /// Notes that `id` is at `position`, in place of any id that was there.
  mutating func set(_ id: Digest, at position: Int) {
    reserveRoom(for: 1)
    while hashes.count <= position { hashes.append(0) }
    hashes[position] = Self.hash(of: id)
    addSlot(for: position)
  }

  mutating func reserveRoom(for count: Int) {
    guard (usedSlots + count) * 4 > slots.count * 3 else { return }
    // The old table is freed first, so that both are never in memory together.
    slots = []
    slots = Array(repeating: 0, count: (usedSlots + count) * 5 / 2 + 1)
    usedSlots = 0
    if hashes.isEmpty { hashes.reserveCapacity(count) }
    for position in hashes.indices where hashes[position] != 0 { addSlot(for: position) }
  }

  private mutating func addSlot(for position: Int) {
    var slot = firstSlot(for: hashes[position])
    while slots[slot] != 0 { slot = slot + 1 == slots.count ? 0 : slot + 1 }
    slots[slot] = UInt32(position + 1)
    usedSlots += 1
  }

  private func firstSlot(for hash: UInt32) -> Int {
    Int(truncatingIfNeeded: (UInt64(hash) &* UInt64(slots.count)) >> 32)
  }

  private static func hash(of id: Digest) -> UInt32 { UInt32(truncatingIfNeeded: (id.low &* multiplier) >> 32) | 1 }
}
