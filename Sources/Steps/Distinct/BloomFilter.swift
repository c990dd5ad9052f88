import Hashing

/// A Bloom filter of a fixed size. It can tell that most new keys were never added, which saves a look-up in the store.
///
/// Its 2 MB are enough for a few million keys. With more it gives more false matches, which only cost time.
struct BloomFilter {
  private var words = [UInt64](repeating: 0, count: 1 << 18)

  mutating func insert(_ key: Digest) { words[index(of: key)] |= bits(of: key) }

  func mayContain(_ key: Digest) -> Bool { words[index(of: key)] & bits(of: key) == bits(of: key) }

  // A key's three bits are in one word, so a look-up costs at most one cache miss.
  private func index(of key: Digest) -> Int { Int(key.high >> 46) }
  private func bits(of key: Digest) -> UInt64 { 1 &<< key.low | 1 &<< (key.low >> 6) | 1 &<< (key.low >> 12) }
}
