import Platform

/// Holds large replies until there is room to parse them, since a parsed reply takes many times its size in memory.
///
/// The gate bounds how many replies can wait here: each keeps one of `limits.connections` until it is handed over.
struct LargeReplyQueue {
  /// A smaller reply goes to its worker at once. Counting it would cost more than it saves.
  static let large = 32 << 10
  private static let mostBeingParsed = 2 << 20

  private var waiting: [(size: Int, feed: String, handOver: () -> Bool)] = []
  private var bytesBeingParsed: [String: Int] = [:]

  /// - Parameter handOver: gives the reply to a worker. It returns false if the reply's poll has ended.
  mutating func add(size: Int, feed: String, handOver: @escaping () -> Bool) {
    waiting.append((size, feed, handOver))
  }

  mutating func parsed(size: Int, feed: String) {
    let left = bytesBeingParsed[feed, default: 0] - size
    bytesBeingParsed[feed] = left > 0 ? left : nil
  }

  /// Hands over as many replies as there is room for, the oldest first.
  mutating func handOver() {
    while !waiting.isEmpty, hasRoom,
      let index = waiting.firstIndex(where: { bytesBeingParsed[$0.feed, default: 0] < Self.mostBeingParsed })
    {
      let reply = waiting.remove(at: index)
      if reply.handOver() { bytesBeingParsed[reply.feed, default: 0] += reply.size }
    }
  }

  /// The busiest feed is left out of the count, so that one feed that is slow to parse cannot stop the others.
  private var hasRoom: Bool {
    bytesBeingParsed.values.reduce(0, +) - (bytesBeingParsed.values.max() ?? 0) < Self.mostBeingParsed
  }
}
