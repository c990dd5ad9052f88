import Control
import Platform
import Records
import Store

/// Gives one sink its records: it writes whenever the journal grows, tries again after a fault, and gives up a record
/// that the sink refuses.
///
/// It belongs to the sink's scheduler and never sleeps on it. Writing a batch is one action, storing the cursor is
/// the next, and every pause is an alarm.
final class WriteLoop {
  private enum Activity {
    case notStarted
    /// It has reached the head, or another node delivers.
    case idle
    /// The next round is scheduled.
    case ready
    case writing(number: Int, cancellation: (any Cancellable)?)
    /// It waits for the error of a record that is given up to be stored.
    case reporting
    case pausedAfterFault
    case pausedAfterRefusal
    /// The reader of its output has gone.
    case outputClosed
    case ended
  }

  private static let firstBackoff = Duration.milliseconds(250)
  /// A fault that lasts this long goes to `health`.
  private static let lastingFault = Duration.seconds(2)
  /// The pauses between the three tries of a refusal that may pass. They bridge the restart of a receiver.
  private static let refusalPauses: [Duration] = [.seconds(1), .seconds(9)]
  /// `run --once` must end, so once it has given up a record, it waits only briefly for those that follow.
  private static let shortRefusalPauses: [Duration] = [.milliseconds(100), .milliseconds(400)]

  private let sink: any CallbackSinkPlugin
  private let name: String
  private let cursor: Cursor
  private let status: Locked<SinkWorker.Status>
  private let runtime: SinkRuntime
  private let scheduler: any Scheduler
  private let health: SinkHealth
  private var reader: BatchReader
  private var faultLog: FaultLog
  private var claim: ClaimKeeper?

  private var activity = Activity.notStarted
  private var alarm: Alarm?
  private var isOpen = false
  private var writes = 0
  /// When the present fault began, and the last pause after it.
  private var fault: (since: Duration, backoff: Duration)?
  /// The record that was refused last, and how often.
  private var refused = (seq: 0, count: 0)
  private var drains: [@Sendable () -> Void] = []
  /// Set by a stop.
  private var onEnd: (@Sendable () -> Void)?

  init(
    _ sink: any CallbackSinkPlugin, name: String, cursor: Cursor, status: Locked<SinkWorker.Status>,
    runtime: SinkRuntime, on scheduler: any Scheduler
  ) {
    self.sink = sink
    self.name = name
    self.cursor = cursor
    self.status = status
    self.runtime = runtime
    self.scheduler = scheduler
    health = SinkHealth(sink: name, cursor: cursor, engine: runtime.engine, scheduler: scheduler)
    reader = BatchReader(
      sink: name, batchSize: type(of: sink).batchSize, cursor: cursor, runtime: runtime, clock: scheduler)
    faultLog = FaultLog(log: runtime.log, subject: name)
  }

  // MARK: Requests

  func start() {
    guard case .notStarted = activity else { return }
    if cursor.scope == .claimHolder {
      let loop = Confined(self, to: scheduler)
      claim = ClaimKeeper(sink: name, store: runtime.store, scheduler: runtime.makeScheduler()) {
        loop.send { $0.wake() }
      }
    }
    round()
  }

  /// The journal has grown, or the names or the claim have changed.
  func wake() {
    status.withLock { $0.isWakeScheduled = false }
    if case .idle = activity { round() }
  }

  func drain(then done: @escaping @Sendable () -> Void) {
    drains.append(done)
    switch activity {
    case .idle, .pausedAfterFault: round()
    case .outputClosed, .ended: finishDrains()
    case .notStarted, .ready, .writing, .reporting, .pausedAfterRefusal: break
    }
  }

  /// Ends the loop when the sink has reached the head or cannot go on at once.
  func stop(then done: @escaping @Sendable () -> Void) {
    onEnd = done
    switch activity {
    case .idle: round()
    case .notStarted, .pausedAfterFault, .pausedAfterRefusal, .outputClosed: end()
    case .ready, .writing, .reporting, .ended: break
    }
  }

  /// Ends the loop as soon as no write is under way.
  func interrupt() {
    if case .writing(_, let cancellation) = activity { cancellation?.cancel() } else { end() }
  }

  // MARK: Writing

  /// Starts to write the next batch, if there is one.
  private func round() {
    alarm.take()?.cancel()
    let status = status.current
    guard !status.isInterrupted else { return end() }
    switch claim?.status {
    case .unknown:
      activity = .idle
      return
    case .notHeld:
      health.forgetLastReport()
      clearFault()
      return rest()
    case .held, nil: break
    }
    do {
      if !isOpen {
        let position = try reader.storedPosition(names: status.names)
        isOpen = true
        try reader.record(sink.open(at: position))
      }
      try reader.prepareBatch(of: status.names)
      guard !reader.batch.isEmpty else {
        noteSuccess()
        if let delay = reader.timeUntilSave { setAlarm(after: delay) }
        return rest()
      }
      writes += 1
      let loop = Confined(self, to: scheduler)
      let cancellation = try sink.write(reader.batch) { [writes] result in
        loop.send { $0.finishWrite(number: writes, result) }
      }
      activity = .writing(number: writes, cancellation: cancellation)
    } catch {
      fail(error)
    }
  }

  private func finishWrite(number: Int, _ result: Result<SinkProgress, any Error>) {
    guard case .writing(number, _) = activity else { return }
    guard !status.current.isReplaced else { return end() }
    do {
      let progress = try result.get()
      try reader.record(progress)
      if progress.writtenThrough != nil || progress.refusal != nil { noteSuccess() }
      if let refusal = progress.refusal, let record = reader.batch.first {
        refuse(record, refusal)
      } else {
        scheduleRound()
      }
    } catch {
      fail(error)
    }
  }

  private func scheduleRound() {
    activity = .ready
    scheduler.soon { [self] in if case .ready = activity { round() } }
  }

  private func setAlarm(after delay: Duration) { alarm = scheduler.after(delay) { [weak self] in self?.round() } }

  private func rest(as activity: Activity = .idle) {
    self.activity = activity
    finishDrains()
    if onEnd != nil { end() }
  }

  private func finishDrains() {
    for done in exchange(&drains, with: []) { health.whenReported(done) }
  }

  private func end() {
    if case .ended = activity { return }
    activity = .ended
    alarm.take()?.cancel()
    closeSink()
    // If this fails, the next run looks at those entries again.
    if !status.current.isReplaced { try? reader.save() }
    finishDrains()
    let done = onEnd.take() ?? {}
    if let claim = claim.take() { claim.release(then: done) } else { done() }
  }

  private func closeSink() { if exchange(&isOpen, with: false) { sink.close() } }

  // MARK: Faults

  private func fail(_ error: any Error) {
    closeSink()
    guard !status.current.isInterrupted else { return end() }
    guard !(error is OutputClosed) else {
      runtime.onClosedOutput()
      return rest(as: .outputClosed)
    }
    let since = fault?.since ?? scheduler.uptime
    let backoff = min(fault.map { $0.backoff * 2 } ?? Self.firstBackoff, type(of: sink).longestBackoff)
    fault = (since, backoff)
    faultLog.note("\(error); its records are kept until it works")
    status.withLock { $0.fault = "\(error)" }
    // The engine reports a fault of the store. A drain ends `run --once`, so there the fault cannot wait to last.
    if !(error is StoreError), !drains.isEmpty || scheduler.uptime - since >= Self.lastingFault {
      health.update(fault: "\(error)")
    }
    setAlarm(after: backoff)
    rest(as: .pausedAfterFault)
  }

  private func noteSuccess() {
    clearFault()
    health.update(fault: nil)
  }

  private func clearFault() {
    guard fault.take() != nil else { return }
    faultLog.clear()
    status.withLock { $0.fault = nil }
  }

  // MARK: Refusals

  private func refuse(_ record: SinkRecord, _ refusal: SinkRefusal) {
    let status = status.current
    // The interruption may be what caused the refusal.
    guard !status.isInterrupted else { return end() }
    refused = (record.seq, refused.seq == record.seq ? refused.count + 1 : 1)
    let pauses = runtime.isOnce && status.skipped > 0 ? Self.shortRefusalPauses : Self.refusalPauses
    guard refusal.mayPass, refused.count <= pauses.count else { return giveUp(record, because: refusal.error) }
    guard onEnd == nil else { return end() }
    runtime.log.debug("seq \(record.seq) will be tried again: \(refusal.error)", about: name)
    activity = .pausedAfterRefusal
    setAlarm(after: pauses[refused.count - 1])
  }

  /// The cursor passes the record only once its error is stored.
  private func giveUp(_ record: SinkRecord, because error: FetchError) {
    var error = error
    error.message = runtime.log.secrets.masked("seq \(record.seq) of \(record.stream) is skipped: \(error.message)")
    let json = (try? record.json()) ?? .null
    activity = .reporting
    // Steps may have made the record from one of this sink's errors. A feed of the same name would have a plugin.
    let isAboutThisSink = json["feed"].string == name && json["plugin"].isNull
    // An error about an error could come back to this sink for ever.
    guard record.stream != BuiltInStream.errors, json["kind"] != "error", !isAboutThisSink else {
      runtime.log.error(error.message, about: name)
      return skip(record)
    }
    let loop = Confined(self, to: scheduler)
    let report = SinkErrorReport(sink: name, error: error, parent: json.object?["id"], each: json.object?["each"])
    runtime.engine.report(report) { loop.send { $0.skip(record) } }
  }

  private func skip(_ record: SinkRecord) {
    guard case .reporting = activity else { return }
    status.withLock { $0.skipped += 1 }
    do {
      try reader.record(.written(through: record))
      scheduleRound()
    } catch {
      fail(error)
    }
  }
}
