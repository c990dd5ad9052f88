import Configuration
import Control
import Platform
import Store

/// Keeps the state within `keep` and `maxSize`, and pauses polling when unwritten records leave no other way.
struct Retention: Sendable {
  static let longestPause = Duration.seconds(2)

  /// The time between trims. A small state is trimmed more often, or a fast feed would overshoot it many times.
  static func pause(maxSize: Int) -> Duration {
    min(max(.milliseconds(maxSize >> 16), .milliseconds(200)), longestPause)
  }

  let store: any Store
  let control: any EngineControl
  let log: Log
  private var reason: String?
  private var fault: FaultLog

  init(store: any Store, control: any EngineControl, log: Log) {
    (self.store, self.control, self.log, fault) = (store, control, log, FaultLog(log: log, subject: "state"))
  }

  /// - Parameter cursors: the place of each sink that must not lose a record.
  mutating func trim(
    to limits: StateDefinition, at now: Instant, cursors: () throws(StoreError) -> [(sink: String, seq: Int)]
  ) {
    do {
      // The head comes first: a sink that is made meanwhile starts at or after it.
      let head = try store.head()
      let slowest = try cursors().filter { $0.seq < head }.min { $0.seq < $1.seq }
      let size = try store.trim(
        before: (now - limits.keep).unixMilliseconds, maxBytes: limits.maxSize, floor: slowest?.seq ?? head,
        now: now.unixMilliseconds)
      fault.clear()
      let cause =
        slowest.map { "the sink \($0.sink) has records yet to write; mend or remove it, or raise maxSize" }
        ?? "what feeds and streams remember fills it; raise maxSize, shorten remember, or reset a feed"
      // Records that came during the trim may be all that is over the limit.
      if size > limits.maxSize, slowest == nil, reason == nil, try store.head() > head { return }
      let newReason = size > limits.maxSize ? "the state has reached state.maxSize: \(cause)" : nil
      if newReason != reason { control.pausePolling(because: newReason) }
      if let newReason, reason == nil { log.error("polling is paused: \(newReason)") }
      if newReason == nil, reason != nil { log.info("polling goes on, as the state has room again") }
      reason = newReason
    } catch {
      fault.note("cannot be trimmed: \(error)")
    }
  }
}
