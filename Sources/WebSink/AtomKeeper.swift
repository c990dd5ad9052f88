import Platform

/// Now and then takes new records into the Atom feeds, before the journal drops those that no reader has asked for.
struct AtomKeeper: Sendable {
  private static let shortestPause = Duration.milliseconds(250)
  private static let longestPause = Duration.seconds(3600)

  private let isStopped: Locked<Bool>
  private let thread: SystemThread

  /// - Parameters:
  ///   - keep: how long the journal keeps a record.
  ///   - names: gives those that the sink reads now.
  init(_ feeds: AtomFeeds, keep: Duration, names: @escaping @Sendable () -> Set<String>) {
    let pause = min(max(keep / 4, Self.shortestPause), Self.longestPause)
    let isStopped = Locked(false)
    self.isStopped = isStopped
    thread = SystemThread(name: "web-atom") {
      while isStopped.wait(atMost: pause, for: { $0 ? true : nil }) == nil {
        // The engine reports a fault of the store, and the next round tries again.
        for name in names() where !isStopped.current { _ = try? feeds.entries(of: name) }
      }
    }
  }

  /// Blocks until it has ended.
  func stop() {
    isStopped.withLock { $0 = true }
    thread.join()
  }
}
