import PluginKit

/// Reads the wall clock, and notices when someone has set it.
///
/// The wall clock minus the uptime is the time at which the machine started. It changes only when the clock is set.
struct WallClock {
  /// Smaller steps are not reported until they add up to this.
  private static let smallestStep = Duration.milliseconds(100)

  private let scheduler: any Scheduler
  private(set) var bootTime: Instant

  init(of scheduler: any Scheduler) {
    self.scheduler = scheduler
    bootTime = Self.readBothClocks(of: scheduler).bootTime
  }

  /// Returns the time, and by how much the clock has been set since the last step that was reported.
  mutating func read() -> (now: Instant, step: Duration?) {
    let now = scheduler.now
    guard isStep(to: now - scheduler.uptime) else { return (now, nil) }
    let reading = Self.readBothClocks(of: scheduler)
    guard isStep(to: reading.bootTime) else { return (reading.now, nil) }
    defer { bootTime = reading.bootTime }
    return (reading.now, reading.bootTime - bootTime)
  }

  func isStep(to newBootTime: Instant) -> Bool {
    max(newBootTime - bootTime, bootTime - newBootTime) > Self.smallestStep
  }

  /// Reads again if the thread was suspended between the two clocks, because that would look like a step.
  private static func readBothClocks(of scheduler: any Scheduler) -> (now: Instant, bootTime: Instant) {
    while true {
      let uptime = scheduler.uptime
      let now = scheduler.now
      if scheduler.uptime - uptime < smallestStep / 10 { return (now, now - uptime) }
    }
  }
}
