import Glibc

/// A server's open connections. When a new one passes the limit, the one that has been idle longest is closed, so that
/// clients which connect and then do nothing cannot lock others out.
struct ConnectionTable {
  private let limit: Int
  /// The descriptors of the open connections, except those that are being closed for the limit.
  private var open: Set<Int32> = []
  /// Those of them on which no handler or stream is running, the longest idle first.
  private var idle: [Int32] = []

  init(limit: Int) { self.limit = limit }

  mutating func add(_ descriptor: Int32) {
    if open.count >= limit, let oldest = idle.first {
      // This wakes the connection's thread, and the library then closes the descriptor.
      shutdown(oldest, Int32(SHUT_RDWR))
      remove(oldest)
    }
    open.insert(descriptor)
    idle.append(descriptor)
  }

  /// Call this before the descriptor is closed, since its number may then be reused.
  mutating func remove(_ descriptor: Int32) {
    open.remove(descriptor)
    markBusy(descriptor)
  }

  mutating func markBusy(_ descriptor: Int32) { idle.removeAll { $0 == descriptor } }

  mutating func markIdle(_ descriptor: Int32) { if open.contains(descriptor) { idle.append(descriptor) } }
}
