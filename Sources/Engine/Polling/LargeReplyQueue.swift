import Platform

/// Keeps the network from running ahead of the workers, and the workers ahead of the disk.
///
/// A large reply waits here until there is room to parse it, and while many wait, no request leaves. So memory follows
/// the size of a reply, and not the number of feeds.
struct LargeReplyQueue {
  /// Smaller replies pass at once: the bound on polls under way is bound enough, and counting would cost more.
  static let large = 32 << 10
  private static let mostBeingParsed = 2 << 20
  private static let mostWaiting = 4 << 20

  private var waiting = Deque<(size: Int, handOver: () -> Bool)>()
  private var waitingBytes = 0
  private var bytesBeingParsed = 0

  var isFull: Bool { waitingBytes > Self.mostWaiting }

  /// - Parameter handOver: gives the reply to a worker, or says that its poll has ended.
  mutating func add(size: Int, handOver: @escaping () -> Bool) {
    waiting.append((size, handOver))
    waitingBytes += size
  }

  mutating func parsed(size: Int) { bytesBeingParsed -= size }

  mutating func handOver() {
    while bytesBeingParsed < Self.mostBeingParsed, let (size, handOver) = waiting.popFirst() {
      waitingBytes -= size
      if handOver() { bytesBeingParsed += size }
    }
  }
}
