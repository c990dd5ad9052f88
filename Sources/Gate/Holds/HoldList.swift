import Platform
import PluginKit

/// The holds in force, by the keys of their subjects.
struct HoldList {
  private(set) var byKey: [Bytes: Hold]
  private var countAfterSweep = 0
  private var latestEnd: Instant

  init(_ byKey: [Bytes: Hold]) {
    self.byKey = byKey
    latestEnd = byKey.values.map(\.until).max() ?? .distantPast
  }

  /// The hold that ends last, among those with these keys that have not ended.
  mutating func longest(of keys: @autoclosure () -> [Bytes], at now: Instant) -> Hold? {
    // Once every hold has ended, the list is emptied, so that requests no longer pay for working out their keys.
    guard now < latestEnd else {
      byKey = [:]
      return nil
    }
    return keys().compactMap { byKey[$0] }.filter { $0.until > now }.max { $0.until < $1.until }
  }

  mutating func add(_ hold: Hold, under key: Bytes, at now: Instant) {
    byKey[key] = hold.later(byKey[key])
    latestEnd = max(latestEnd, hold.until)
    if byKey.count > 2 * countAfterSweep { sweep(at: now) }
  }

  /// Moves every hold along with a step of the wall clock, so that it lasts as long as the service asked.
  mutating func shift(by step: Duration, at now: Instant) {
    for place in byKey.indices { byKey.values[place].until += step }
    latestEnd += step
    sweep(at: now)
  }

  private mutating func sweep(at now: Instant) {
    byKey = byKey.filter { $0.value.until > now }
    countAfterSweep = byKey.count
  }
}
