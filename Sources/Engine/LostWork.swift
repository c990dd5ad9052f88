import Hashing

/// Remembers the polls and calls whose results were lost because the store failed, and delays their repeats.
///
/// A new session starts from the stored state, in which that work is still due. If the failure recurs, as it does with
/// a damaged page, the service would be asked again each time. So the first repeat is made at once, and later ones wait
/// longer and longer.
struct LostWork {
  enum Key: Hashable {
    case poll(feed: String, each: Digest)
    /// All dependent calls together.
    case calls
  }

  private struct Entry {
    var lossesInARow = 0
    /// The uptime from which the work may be repeated.
    var notBefore = Duration.zero
  }

  private static let firstDelay = Duration.seconds(30)
  private static let longestDelayOfCalls = Duration.seconds(600)
  /// Losses count as "in a row" unless the work has been allowed to run for this long between them.
  private static let timeToForget = Duration.seconds(900)

  private var entries: [Key: Entry] = [:]

  /// A poll is delayed by no more than its feed's period.
  mutating func noteLoss(ofPoll instance: FeedInstance, at uptime: Duration) {
    let feed = instance.feed
    guard !feed.behavior.lifetime.runsOn else { return }
    noteLoss(of: .poll(feed: feed.name, each: instance.key), at: uptime, longestDelay: feed.interval)
  }

  mutating func noteLossOfCalls(at uptime: Duration) {
    noteLoss(of: .calls, at: uptime, longestDelay: Self.longestDelayOfCalls)
  }

  /// How long the work has yet to wait, or nil if it may start.
  func delay(of key: @autoclosure () -> Key, at uptime: @autoclosure () -> Duration) -> Duration? {
    guard !entries.isEmpty, let entry = entries[key()] else { return nil }
    let delay = entry.notBefore - uptime()
    return delay > .zero ? delay : nil
  }

  private mutating func noteLoss(of key: Key, at uptime: Duration, longestDelay: Duration) {
    var entry = entries[key].flatMap { uptime < $0.notBefore + Self.timeToForget ? $0 : nil } ?? Entry()
    let delay = entry.lossesInARow == 0 ? .zero : Self.firstDelay * (1 << min(2 * (entry.lossesInARow - 1), 20))
    entry.lossesInARow += 1
    entry.notBefore = uptime + min(delay, longestDelay)
    entries[key] = entry
  }
}
