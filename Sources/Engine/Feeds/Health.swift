import Configuration

/// A feed's `data.state` on the stream `health`.
enum Health: String {
  case ok, silent, failing

  /// The state that a feed's memory and its `expect` give at this time.
  init(of memory: FeedMemory, _ feed: FeedDefinition, at now: Instant) {
    let (failing, silent) = Self.deadlines(of: memory, feed)
    let isFailing = failing.map { $0 <= now } ?? (memory.failuresInARow > 0)
    let isSilent = silent.map { $0 <= now } ?? false
    self = isFailing ? .failing : isSilent ? .silent : .ok
  }

  /// The next time at which the state may change without a poll.
  static func nextCheck(of memory: FeedMemory, _ feed: FeedDefinition, after now: Instant) -> Instant? {
    let (failing, silent) = deadlines(of: memory, feed)
    return [failing, silent].compactMap { $0 }.filter { $0 > now }.min()
  }

  private static func deadlines(of memory: FeedMemory, _ feed: FeedDefinition) -> (failing: Instant?, silent: Instant?)
  {
    (
      feed.expectedSuccess.map { (memory.lastSuccess ?? memory.since) + $0 },
      feed.expectedRecord.map { (memory.lastRecord ?? memory.since) + $0 }
    )
  }

  func message(_ memory: FeedMemory, _ feed: FeedDefinition) -> String {
    switch self {
    case .ok: "the feed works again"
    case .silent: "no record for \(feed.expectedRecord?.readable ?? "long")"
    case .failing:
      memory.failuresInARow > 0
        ? memory.lastError ?? "" : "no successful poll for \(feed.expectedSuccess?.readable ?? "long")"
    }
  }
}
