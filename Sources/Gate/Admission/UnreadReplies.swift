/// Counts the bytes of each feed's large replies that wait to be read. While a feed has too many, its next requests
/// are set aside here, so that a feed that is slow to read slows down only itself.
struct UnreadReplies {
  private static let mostBytesOfAFeed = 4 << 20

  private var bytesByFeed: [String: Int] = [:]
  private var setAside: [String: [Pass]] = [:]

  mutating func add(_ size: Int, of feed: String) { bytesByFeed[feed, default: 0] += size }

  /// Returns the passes that may go on now. They resume at half the limit, and not after every single reply.
  mutating func remove(_ size: Int, of feed: String) -> [Pass] {
    let left = bytesByFeed[feed, default: 0] - size
    bytesByFeed[feed] = left > 0 ? left : nil
    return left > Self.mostBytesOfAFeed / 2 ? [] : setAside.removeValue(forKey: feed) ?? []
  }

  /// Keeps the pass and returns true if its feed has too much unread.
  mutating func setsAside(_ pass: Pass, of feed: String) -> Bool {
    guard !bytesByFeed.isEmpty, bytesByFeed[feed, default: 0] > Self.mostBytesOfAFeed else { return false }
    setAside[feed, default: []].append(pass)
    return true
  }
}
