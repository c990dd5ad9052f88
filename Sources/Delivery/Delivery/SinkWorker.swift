import Configuration
import Control
import Platform
import Store

/// The thread of a writing sink: it steps the sink whenever the journal grows, and waits out its faults.
final class SinkWorker: Sendable {
  private struct State {
    var isDue = true
    var isStopping = false
    var hasEnded = false
    /// Calls of `beginDrain`, and how many of them have been answered.
    var drains = (asked: 0, answered: 0)
    var fault: String?
    var rejected = 0
  }

  private static let firstBackoff = Duration.milliseconds(250)

  let cursor: Cursor
  private let name: String
  private let context: SinkContext
  private let longestBackoff: Duration
  private let claim: ClaimKeeper?
  private let waiter = Waiter()
  private let state = Locked(State())

  /// Stores the cursor of a new sink. Nothing is written before `start`.
  init(_ definition: SinkDefinition, context: SinkContext, node: String?) throws(StoreError) {
    (name, self.context) = (definition.name, context)
    let isRemote =
      switch definition.kind {
      case .webhook, .exec: true
      default: false
      }
    let keeper = Cursor.Keeper(of: definition, node: node)
    longestBackoff = .seconds(isRemote ? 30 : 2)
    cursor = try Cursor(sink: name, names: definition.from, keeper: keeper, store: context.store, now: .now) {
      let range = "seq \($0.lowerBound) to \($0.upperBound)"
      context.log.warning("\(range) were trimmed while this sink was away", about: definition.name)
    }
    claim =
      keeper != .anyNode
      ? nil : ClaimKeeper(sink: name, store: context.store) { [state] in state.withLock { $0.isDue = true } }
  }

  func start(_ makeSink: @escaping @Sendable (Cursor, Waiter, @escaping Rejection) -> any WritingSink) {
    SystemThread(name: "sink") { [self] in
      let observation = context.store.observe { [state] in state.withLock { $0.isDue = true } }
      run(makeSink(cursor, waiter, reject))
      withExtendedLifetime(observation) {}
      state.withLock { $0.hasEnded = true }
    }
  }

  /// Why the sink cannot write just now.
  var fault: String? { state.current.fault }
  /// How many records it has given up on in this run.
  var rejected: Int { state.current.rejected }

  /// The sink's place, even if another node delivers.
  var seq: Int {
    if claim != nil { try? cursor.catchUp() }
    return cursor.seq
  }

  var hasBacklog: Bool { (try? cursor.read(maxBytes: 1))?.entries.isEmpty == false }

  func beginDrain() { state.withLock { $0.drains.asked += 1 } }

  /// Blocks until the sink has reached the head or failed, since `beginDrain`.
  func finishDrain() { state.wait { $0.hasEnded || $0.drains.answered == $0.drains.asked ? true : nil } }

  func beginStop() { state.withLock { $0.isStopping = true } }

  /// Lets the sink write until the deadline, then cuts it short. One that is stuck in the system is left behind.
  func finishStop(by deadline: Duration) {
    state.wait(atMost: deadline - SystemClock.monotonic.now) { $0.hasEnded ? true : nil }
    waiter.interrupt()
    state.wait(atMost: .milliseconds(500)) { $0.hasEnded ? true : nil }
    claim?.release()
  }

  private func run(_ sink: any WritingSink) {
    var faults = FaultLog(log: context.log, subject: name)
    var backoff: Duration?
    while true {
      let isBroken = backoff != nil
      let pause = backoff ?? (claim?.isHeld == false ? nil : cursor.timeUntilSave(at: .now))
      state.wait(atMost: pause) {
        $0.isStopping || $0.drains.asked > $0.drains.answered || ($0.isDue && !isBroken) ? true : nil
      }
      let round = state.withLock { state in
        state.isDue = false
        return state
      }
      if round.isStopping && isBroken { break }
      do {
        try catchUp(sink) {
          guard backoff != nil else { return }
          backoff = nil
          faults.clear()
          state.withLock { $0.fault = nil }
        }
        state.withLock { $0.drains.answered = round.drains.asked }
      } catch {
        guard (try? waiter.check()) != nil else { break }
        faults.note("\(error); its records are kept until it works")
        backoff = min(backoff.map { $0 * 2 } ?? Self.firstBackoff, longestBackoff)
        state.withLock { ($0.fault, $0.drains.answered) = ("\(error)", $0.drains.asked) }
      }
      if round.isStopping { break }
    }
    // If this fails, the next run looks at those entries again.
    if !cursor.isSaved { try? cursor.save(at: .now) }
  }

  private func catchUp(_ sink: any WritingSink, afterEachStep: () -> Void) throws {
    var hasMore = true
    while hasMore, claim?.isHeld != false {
      try waiter.check()
      if claim != nil { try cursor.catchUp() }
      hasMore = try sink.step(at: .now)
      if cursor.timeUntilSave(at: .now) == .zero { try cursor.save(at: .now) }
      afterEachStep()
    }
    afterEachStep()
  }

  private func reject(_ entry: JournalEntry, because error: FetchError) throws {
    var error = error
    error.message = context.log.secrets.masked("seq \(entry.seq) of \(entry.stream) is skipped: \(error.message)")
    let record = (try? entry.record()) ?? .null
    // An error about an error could come back to this sink for ever.
    if entry.stream == BuiltInStream.errors || record["kind"] == "error" || isOwnError(record) {
      context.log.error(error.message, about: name)
    } else {
      let _: Bool = try waiter.answer { [error] answer in
        let report = SinkErrorReport(sink: name, error: error, parent: record["id"], each: record.object?["each"])
        context.control.report(report) { answer(true) }
        return {}
      }
    }
    state.withLock { $0.rejected += 1 }
  }

  /// Whether steps made the record from one of this sink's errors. A feed of the same name would have a plugin.
  private func isOwnError(_ record: JSON) -> Bool { record["feed"].string == name && record["plugin"].isNull }
}
