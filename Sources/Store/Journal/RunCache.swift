import Platform

/// The runs that were opened last, so that readers at the same place share one decompressed copy.
package final class RunCache: Sendable {
  private struct Contents {
    var runs: [Int: [JournalEntry]] = [:]
    var order = Deque<(last: Int, size: Int)>()
    var size = 0
  }

  private static let capacity = 1 << 20
  private let contents = Locked(Contents())

  /// Only `SQLiteStore` fills it.
  let latest = LatestEntries()

  package init() {}

  /// The entries of the run that ends at `last`, for which `load` is called unless they are at hand.
  /// - Returns: nil if the run is damaged.
  package func entries(
    through last: Int, count: Int, time: Int, load: () throws(StoreError) -> JournalChunk
  ) throws(StoreError) -> [JournalEntry]? {
    if let entries = latest.entries(through: last, count: count) { return entries }
    // After a trim, a run's last entry may live on alone under the same `seq`.
    if let entries = contents.withLock({ $0.runs[last] }), entries.count == count { return entries }
    let run = try load()
    guard let entries = run.entries(through: last, time: time) else { return nil }
    let size = run.size + count * MemoryLayout<JournalEntry>.stride
    contents.withLock { contents in
      contents.runs[last] = entries
      contents.order.append((last, size))
      contents.size += size
      while contents.size > Self.capacity, let oldest = contents.order.popFirst() {
        contents.runs[oldest.last] = nil
        contents.size -= oldest.size
      }
    }
    return entries
  }
}
