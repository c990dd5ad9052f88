import PluginKit

/// The clock by which rates and quotas are counted. It follows the uptime, so a step of the wall clock frees no quota.
///
/// It equals the wall clock until that steps. The ledger stores the difference, so that a restart goes on from there.
struct LedgerClock: Sendable {
  private let scheduler: any Scheduler
  /// The time at an uptime of zero.
  private var origin: Instant

  init(resuming ledger: Ledger, on scheduler: any Scheduler) {
    self.scheduler = scheduler
    origin = scheduler.now - ledger.wallClockLead - scheduler.uptime
    catchUp(with: ledger)
  }

  var now: Instant { origin + scheduler.uptime }

  /// How far the wall clock is ahead of this one.
  var wallClockLead: Duration {
    // Read in this order, a delay between the two makes the next run's clock late, which cannot free a quota.
    let now = now
    return scheduler.now - now
  }

  /// Moves on to the ledger's latest request, if that seems to lie ahead. This happens when another node's clock is
  /// ahead, or when the wall clock was set back while nothing ran.
  mutating func catchUp(with ledger: Ledger) {
    if let latest = ledger.latestRequest { origin += max(latest - now, .zero) }
  }
}
