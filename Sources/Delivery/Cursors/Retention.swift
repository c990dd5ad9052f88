import Configuration
import Control
import Platform
import Store

/// Keeps the state within `keep` and `maxSize`, and pauses polling when unwritten records leave no other way.
struct Retention: Sendable {
  /// A sink that must not lose a record, and its place in the journal.
  typealias Reader = (sink: String, seq: Int)

  static let longestInterval = Duration.seconds(2)

  /// The time between trims. A small state is trimmed more often.
  static func interval(maxSize: Int) -> Duration {
    min(max(.milliseconds(maxSize >> 16), .milliseconds(200)), longestInterval)
  }

  /// A trim comes early when this many bytes have been committed since the last.
  static func growthBetweenTrims(maxSize: Int) -> Int { max(maxSize / 16, 64 << 10) }

  private let store: any Store
  private let engine: any EngineControl
  private let log: Log
  private var faultLog: FaultLog
  private var pauseReason: String?
  private var areCallsStopped = false
  /// The sink whose unwritten records kept the state over `maxSize` at the last trim.
  private(set) var blockingSink: String?
  var copies = RecordCopies()

  init(store: any Store, engine: any EngineControl, log: Log) {
    self.store = store
    self.engine = engine
    self.log = log
    faultLog = FaultLog(log: log, subject: "state")
  }

  mutating func trim(to limits: StateDefinition, at now: Instant, readers: () throws(StoreError) -> [Reader]) {
    do {
      // The head comes first: a sink that another node makes meanwhile starts at or after it.
      let head = try store.head()
      let slowest = try readers().filter { $0.seq < head }.min { $0.seq < $1.seq }
      let size = try copies.trim(
        store, before: (now - limits.keep).unixMilliseconds, maxBytes: limits.maxSize, floor: slowest?.seq ?? head,
        now: now.unixMilliseconds)
      faultLog.clear()
      let isFull = size > limits.maxSize
      blockingSink = isFull ? slowest?.sink : nil
      // Records that came during the trim may be all that is over the limit.
      if isFull, slowest == nil, pauseReason == nil, try store.head() > head { return }
      let cause =
        slowest.map { "the sink \($0.sink) has records yet to write; mend or remove it, or raise maxSize" }
        ?? "what feeds and streams remember fills it; raise maxSize, shorten remember, or reset a feed"
      // Queued calls can make room by running, unless their results would only add to a sink's large backlog.
      let stopsCalls = try isFull && hasLargeBacklog(slowest, head: head, maxSize: limits.maxSize)
      pausePolling(because: isFull ? "the state has reached state.maxSize: \(cause)" : nil, stopsCalls: stopsCalls)
    } catch {
      faultLog.note("cannot be trimmed: \(error)")
    }
  }

  private func hasLargeBacklog(_ reader: Reader?, head: Int, maxSize: Int) throws(StoreError) -> Bool {
    guard let reader else { return false }
    return try store.read(after: reader.seq, streams: nil, maxBytes: min(maxSize / 4, 4 << 20)).through < head
  }

  private mutating func pausePolling(because reason: String?, stopsCalls: Bool) {
    if reason != pauseReason || stopsCalls != areCallsStopped {
      engine.pausePolling(because: reason, stopsCalls: stopsCalls)
    }
    areCallsStopped = stopsCalls
    if let reason, pauseReason == nil { log.error("polling is paused: \(reason)") }
    if reason == nil, pauseReason != nil { log.info("polling goes on, as the state has room again") }
    pauseReason = reason
  }
}
