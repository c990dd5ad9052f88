/// A key of sets and dictionaries that brings its own hash function.
///
/// Swift's `Hasher` takes longer than the rest of a look-up, and some keys are looked up several times for each record.
package protocol QuicklyHashable: Hashable {
  /// - Parameter seed: is random and must affect all bits, so that no service can choose keys that collide.
  func hash(seed: UInt64) -> UInt64
}

extension QuicklyHashable {
  package func hash(into hasher: inout Hasher) { hasher.combine(hash(seed: quickHashSeed)) }

  /// A requirement of `Hashable` through which `Set` and `Dictionary` hash. Its default makes a `Hasher`.
  @inline(__always) package func _rawHashValue(seed: Int) -> Int {
    Int(truncatingIfNeeded: hash(seed: quickHashSeed ^ UInt64(truncatingIfNeeded: seed)))
  }

  /// A seeded hash of a number that is itself a hash.
  @inline(__always) package static func mix(_ bits: UInt64, seed: UInt64) -> UInt64 {
    let product = (bits ^ seed).multipliedFullWidth(by: 0x9E37_79B9_7F4A_7C15)
    return product.high ^ product.low
  }
}

private let quickHashSeed = UInt64.random(in: 0 ... .max)
