import Platform
import PluginKit

/// Holds large replies until there is room to parse them, since a parsed reply takes many times its size in memory.
///
/// The gate bounds how many replies can wait here: each keeps one of `limits.connections` until it is handed over.
struct LargeReplyQueue {
  /// A smaller reply goes to its worker at once. Counting it would cost more than it saves.
  static let large = 32 << 10

  /// The room that one reply takes while it is parsed.
  struct Claim: Sendable {
    let size: Int
    let feed: String
    /// Whether the room is kept from the reply's first page to its last. That can take long, because each page waits
    /// for the streams to take the one before.
    let lastsForAllPages: Bool
  }

  /// The two kinds of claim have separate room. A stream may wait for a dependent call before it takes a feed's next
  /// page, so the call's reply must never wait for that feed.
  private var brief = Pool()
  private var lasting = Pool()

  /// - Parameter handOver: gives the reply to a worker. It returns false if the reply's poll has ended.
  mutating func add(_ claim: Claim, handOver: @escaping () -> Bool) {
    if claim.lastsForAllPages {
      lasting.waiting.append((claim, handOver))
    } else {
      brief.waiting.append((claim, handOver))
    }
  }

  mutating func release(_ claim: Claim) {
    if claim.lastsForAllPages { lasting.release(claim) } else { brief.release(claim) }
  }

  /// Hands over as many replies as there is room for, the oldest first.
  mutating func handOver() {
    brief.handOver()
    lasting.handOver()
  }

  private struct Pool {
    private static let mostBeingParsed = 2 << 20

    var waiting: [(claim: Claim, handOver: () -> Bool)] = []
    private var bytesBeingParsed: [String: Int] = [:]

    mutating func release(_ claim: Claim) {
      let left = bytesBeingParsed[claim.feed, default: 0] - claim.size
      bytesBeingParsed[claim.feed] = left > 0 ? left : nil
    }

    mutating func handOver() {
      while !waiting.isEmpty, hasRoom,
        let index = waiting.firstIndex(where: { bytesBeingParsed[$0.claim.feed, default: 0] < Self.mostBeingParsed })
      {
        let (claim, handOver) = waiting.remove(at: index)
        if handOver() { bytesBeingParsed[claim.feed, default: 0] += claim.size }
      }
    }

    /// The busiest feed is left out of the count, so that one feed that is slow to parse cannot stop the others.
    private var hasRoom: Bool {
      bytesBeingParsed.values.reduce(0, +) - (bytesBeingParsed.values.max() ?? 0) < Self.mostBeingParsed
    }
  }
}
