import PluginKit

/// Shares each quota among the feeds that draw on it, so that it lasts its whole period.
///
/// A feed that wants less than an equal share gets what it wants, and the others share the rest equally.
package struct QuotaShares {
  /// What one feed would ask of its quotas if it were left to its schedule.
  package struct Claim: Equatable {
    /// The budgets that have a quota.
    let keys: [String]
    let requestsAPoll: Int
    let interval: Duration
  }

  /// The least time between a feed's polls.
  package struct Pace: Equatable {
    package let interval: Duration
    /// The quota does not allow each feed one poll a period, so they must take turns.
    package let takesTurns: Bool
  }

  /// The gate counts requests in slices of the period, so a request counts for a little longer than the period.
  private static let margin = 1.005

  let budgets: Budgets
  /// By budget: how many feeds want each number of requests a period.
  private var wants: [String: [Double: Int]] = [:]
  /// By budget: the most that one feed gets.
  private var shares: [String: Double] = [:]

  package init(_ budgets: Budgets) { self.budgets = budgets }

  /// Nil where no quota applies.
  package func claim(plugin: String, host: String?, requestsAPoll: Int, interval: Duration) -> Claim? {
    let keys = budgets.keys(plugin: plugin, host: host).filter { budgets.byKey[$0]?.quota != nil }
    return keys.isEmpty || requestsAPoll == 0
      ? nil : Claim(keys: keys, requestsAPoll: requestsAPoll, interval: interval)
  }

  package mutating func replace(_ old: Claim?, by new: Claim?) {
    guard old != new else { return }
    for case (let claim?, let step) in [(old, -1), (new, 1)] {
      for key in claim.keys {
        guard let quota = budgets.byKey[key]?.quota else { continue }
        let want = Self.want(claim, of: quota)
        let count = wants[key]?[want, default: 0] ?? 0
        wants[key, default: [:]][want] = count + step == 0 ? nil : count + step
        shares[key] = nil
      }
    }
  }

  /// Returns nil if the feed's own schedule fits its quotas.
  package mutating func pace(_ claim: Claim) -> Pace? {
    let paces = claim.keys.compactMap { key -> Pace? in
      guard let quota = budgets.byKey[key]?.quota else { return nil }
      let share = share(of: key, quota)
      guard share < Self.want(claim, of: quota) else { return nil }
      let polls = share / Double(claim.requestsAPoll)
      let seconds = quota.period.inSeconds * Self.margin / (polls >= 1 ? polls.rounded(.down) : polls)
      return Pace(interval: .seconds(min(seconds, 1e10)), takesTurns: polls < 1)
    }
    return paces.max { $0.interval < $1.interval }
  }

  /// The most requests that the claim puts in one window of the quota.
  private static func want(_ claim: Claim, of quota: Rate) -> Double {
    (quota.period.inSeconds * margin / max(claim.interval.inSeconds, 0.001)).rounded(.up) * Double(claim.requestsAPoll)
  }

  private mutating func share(of key: String, _ quota: Rate) -> Double {
    if let known = shares[key] { return known }
    var left = Double(quota.count)
    var feeds = Double(wants[key]?.values.reduce(0, +) ?? 0)
    for (want, count) in (wants[key] ?? [:]).sorted(by: { $0.key < $1.key }) {
      guard want * feeds <= left else { break }
      left -= want * Double(count)
      feeds -= Double(count)
    }
    let share = feeds > 0 ? left / feeds : .infinity
    shares[key] = share
    return share
  }
}
