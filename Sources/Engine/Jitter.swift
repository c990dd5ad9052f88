import Hashing

/// Random fractions that follow from a seed, so that a run on the virtual clock can be repeated exactly.
struct Jitter {
  private let seed: UInt64
  private var count: UInt64 = 0

  init(seed: UInt64) { self.seed = seed }

  /// At least 0, and less than 1.
  mutating func nextFraction() -> Double {
    count += 1
    return Double(Digest(high: 0, low: seed).followed(by: Digest(high: 0, low: count)).low >> 11) * 0x1p-53
  }
}
