import Platform
import PluginKit

/// The times at which feeds are due, or their health is to be checked. An idle feed costs an entry here.
///
/// Entries are not removed when a time changes. One that no longer matches its instance is skipped when it is due.
struct PollTimetable {
  struct Entry: Comparable {
    enum Purpose { case poll, health }

    let time: Instant
    let order: Int
    let purpose: Purpose
    let instance: FeedInstance

    var isCurrent: Bool { time == (purpose == .poll ? instance.next?.at : instance.nextHealthCheck) }

    static func < (left: Entry, right: Entry) -> Bool { (left.time, left.order) < (right.time, right.order) }
    static func == (left: Entry, right: Entry) -> Bool { left.order == right.order }
  }

  private var entries = Heap<Entry>()
  private var added = 0
  /// The size at which stale entries are swept, so that frequent `fetch`es cannot pile them up.
  private var sweepAt = 1024

  var nextTime: Instant? { entries.least?.time }

  mutating func add(_ purpose: Entry.Purpose, of instance: FeedInstance, at time: Instant) {
    added += 1
    entries.insert(Entry(time: time, order: added, purpose: purpose, instance: instance))
    guard entries.count >= sweepAt else { return }
    entries.removeAll { !$0.isCurrent }
    sweepAt = max(1024, entries.count * 2)
  }

  mutating func popDue(by now: Instant) -> Entry? {
    while let entry = entries.least, entry.time <= now {
      entries.popLeast()
      if entry.isCurrent { return entry }
    }
    return nil
  }
}
