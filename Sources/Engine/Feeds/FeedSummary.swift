import Configuration

/// The figures of a feed's values, added up. The order in which they are added does not matter.
struct FeedSummary {
  private(set) var polls = 0
  private(set) var failures = 0
  private(set) var records = 0
  private(set) var failingValues = 0
  private(set) var lastError: (at: Instant, message: String)?
  private(set) var lastAt: Instant?
  private(set) var nextAt: Instant?
  private var health = Health.ok

  /// The feed's `state` in `status`.
  func state(isPaused: Bool) -> JSON { .string(isPaused ? "paused" : health.rawValue) }

  mutating func add(_ memory: FeedMemory, nextAt next: Instant?) {
    polls += memory.polls
    failures += memory.failures
    records += memory.records
    if memory.health == .failing { failingValues += 1 }
    if health != .failing && memory.health != .ok { health = memory.health }
    if let next { nextAt = min(next, nextAt ?? next) }
    guard let last = memory.lastTurn else { return }
    lastAt = max(last, lastAt ?? last)
    if let message = memory.lastError, lastError.map({ (last, message) > $0 }) ?? true { lastError = (last, message) }
  }
}
