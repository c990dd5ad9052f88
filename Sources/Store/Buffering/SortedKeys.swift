import Platform

/// A set of keys in byte order, kept in short blocks so that a change anywhere moves few of them.
struct SortedKeys {
  private static let blockSize = 256
  /// None is empty.
  private var blocks: [[Bytes]]

  init(_ keys: [Bytes]) {
    let sorted = keys.sorted { $0.precedes($1) }
    blocks = stride(from: 0, to: sorted.count, by: Self.blockSize).map { Array(sorted[$0...].prefix(Self.blockSize)) }
  }

  mutating func insert(_ key: Bytes) {
    guard !blocks.isEmpty else {
      blocks = [[key]]
      return
    }
    let (block, place) = position(of: key)
    if place < blocks[block].count, blocks[block][place] == key { return }
    blocks[block].insert(key, at: place)
    guard blocks[block].count == 2 * Self.blockSize else { return }
    blocks.insert(Array(blocks[block][Self.blockSize...]), at: block + 1)
    blocks[block].removeLast(Self.blockSize)
  }

  mutating func remove(_ key: Bytes) {
    guard !blocks.isEmpty else { return }
    let (block, place) = position(of: key)
    guard place < blocks[block].count, blocks[block][place] == key else { return }
    blocks[block].remove(at: place)
    if blocks[block].isEmpty { blocks.remove(at: block) }
  }

  func keys(after key: Bytes?, limit: Int) -> [Bytes] {
    guard !blocks.isEmpty else { return [] }
    var (block, place) = position(of: .least(after: key))
    var found: [Bytes] = []
    while block < blocks.count, found.count < limit {
      found += blocks[block][place...].prefix(limit - found.count)
      block += 1
      place = 0
    }
    return found
  }

  /// Where the key stands, or would.
  private func position(of key: Bytes) -> (block: Int, place: Int) {
    let block = Self.count(upTo: blocks.count - 1) { blocks[$0][blocks[$0].count - 1].precedes(key) }
    let keys = blocks[block]
    return (block, Self.count(upTo: keys.count) { keys[$0].precedes(key) })
  }

  /// How many indices from 0 on pass a test, by bisection.
  private static func count(upTo end: Int, while passes: (Int) -> Bool) -> Int {
    var (low, high) = (0, end)
    while low < high {
      let middle = (low + high) / 2
      if passes(middle) { low = middle + 1 } else { high = middle }
    }
    return low
  }
}
