import PluginKit

/// The one alarm that wakes the engine when the next poll, health check or deadline is due.
final class WakeTimer {
  /// An idle engine wakes this often, so that cron schedules soon follow a wall clock that has been set.
  private static let longestSleep = Duration.seconds(15)

  private let events: EventRunner
  private let onWake: () -> Void
  private var pending: (time: Instant, alarm: Alarm)?

  /// - Parameter onWake: runs as an event. It may be called before anything is due.
  init(events: EventRunner, onWake: @escaping () -> Void) {
    self.events = events
    self.onWake = onWake
  }

  /// Makes sure that the engine wakes at `time` or earlier.
  func wake(by time: Instant) {
    guard time < pending?.time ?? .distantFuture else { return }
    cancel()
    let delay = min(max(time - events.now, .zero), Self.longestSleep)
    let alarm = events.after(delay) { [unowned self] in
      pending = nil
      onWake()
    }
    pending = (events.now + delay, alarm)
  }

  func cancel() { pending.take()?.alarm.cancel() }
}
