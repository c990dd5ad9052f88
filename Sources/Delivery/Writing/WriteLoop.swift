import Configuration
import Control
import Platform
import Records
import Store

/// Gives one sink its records: it writes whenever the journal grows, tries again after a fault, gives up a record that
/// the sink keeps refusing, and carries out `pause` and `resend`.
///
/// It belongs to the sink's scheduler and never sleeps on it. Writing a batch is one action, storing the cursor is
/// the next, and every pause is an alarm.
final class WriteLoop {
  private enum Activity {
    case notStarted
    /// It has reached the head, is paused, or another node delivers.
    case idle
    /// The next round is scheduled.
    case ready
    case writing(number: Int, cancellation: (any Cancellable)?)
    /// It waits for the error of a record that is given up to be stored.
    case reporting
    case pausedAfterFault
    /// It has a record, but must not write it yet: after a refusal, or to keep the receiver's rate.
    case waitingToWrite
    /// It does no more in this run: the reader of its output has gone, or `run --once` cannot wait for a retry.
    case halted
    case ended
  }

  private static let firstBackoff = Duration.milliseconds(250)
  /// A fault that lasts this long goes to `health`.
  private static let lastingFault = Duration.seconds(2)

  private let sink: any CallbackSinkPlugin
  private let name: String
  private let cursor: Cursor
  private let status: Locked<SinkWorker.Status>
  private let runtime: SinkRuntime
  private let scheduler: any Scheduler
  private let health: SinkHealth
  private let undeliverable: UndeliverableRecords
  private var reader: BatchReader
  private var refusals: RefusalCounter
  private var storedWait: StoredWait
  private var faultLog: FaultLog
  private var claim: ClaimKeeper?

  private var activity = Activity.notStarted
  private var alarm: Alarm?
  private var isOpen = false
  private var writes = 0
  /// When the present fault began, the last pause after it, and how many tries have failed.
  private var fault: (since: Duration, backoff: Duration, tries: Int)?
  /// The uptime before which the receiver takes no write.
  private var nextWrite = Duration.zero
  /// The record that was refused last, and the uptime of its next try.
  private var nextTry: (seq: Int, uptime: Duration)?
  /// The undeliverable record that is being resent. It takes the place of the reader's batch.
  private var resent: SinkRecord?
  private var drains: [@Sendable () -> Void] = []
  /// Set by a stop.
  private var onEnd: (@Sendable () -> Void)?

  init(
    _ sink: any CallbackSinkPlugin, definition: SinkDefinition, cursor: Cursor, status: Locked<SinkWorker.Status>,
    runtime: SinkRuntime, on scheduler: any Scheduler
  ) {
    self.sink = sink
    name = definition.name
    self.cursor = cursor
    self.status = status
    self.runtime = runtime
    self.scheduler = scheduler
    health = SinkHealth(sink: name, cursor: cursor, engine: runtime.engine, scheduler: scheduler)
    reader = BatchReader(
      sink: name, batchSize: type(of: sink).batchSize, cursor: cursor, runtime: runtime, clock: scheduler)
    refusals = RefusalCounter(retry: definition.plugin?.retry, cursor: cursor, isOnce: runtime.isOnce)
    storedWait = StoredWait(cursor: cursor, fingerprint: definition.fingerprint)
    undeliverable = UndeliverableRecords(cursor: cursor) { sink.replacementKey(of: $0) }
    faultLog = FaultLog(log: runtime.log, subject: name)
  }

  // MARK: Requests

  func start() {
    guard case .notStarted = activity else { return }
    if cursor.scope == .claimHolder {
      let loop = Confined(self, to: scheduler)
      claim = ClaimKeeper(sink: cursor.sink, store: runtime.store, scheduler: runtime.makeScheduler()) {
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

  /// The sink has been paused or resumed, or has something to resend.
  func reconsider() {
    switch activity {
    case .idle, .pausedAfterFault, .waitingToWrite: round()
    case .notStarted, .ready, .writing, .reporting, .halted, .ended: break
    }
  }

  func drain(then done: @escaping @Sendable () -> Void) {
    drains.append(done)
    switch activity {
    case .pausedAfterFault where nextWrite > scheduler.uptime + RefusalCounter.longestWaitOfOnce: finishDrains()
    case .idle, .pausedAfterFault: round()
    case .halted, .ended: finishDrains()
    case .notStarted, .ready, .writing, .reporting, .waitingToWrite: break
    }
  }

  /// Ends the loop when the sink has reached the head or cannot go on at once.
  func stop(then done: @escaping @Sendable () -> Void) {
    onEnd = done
    switch activity {
    case .idle: round()
    case .notStarted, .pausedAfterFault, .waitingToWrite, .halted: end()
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
    guard !status.isPaused else { return standBy() }
    switch claim?.status {
    case .unknown:
      activity = .idle
      return
    case .notHeld:
      health.forgetLastReport()
      return standBy()
    case .held, nil: break
    }
    do {
      if !isOpen {
        let position = try reader.storedPosition(names: status.names)
        isOpen = true
        try reader.record(sink.open(at: position))
      }
      if let rewind = status.orders.rewind, rewind.id != cursor.rewindID {
        try reader.rewind(as: rewind)
        closeSink()
        return scheduleRound()
      }
      try prepareBatch(status)
      guard let first = batch.first else {
        self.status.withLock { $0.refusal = nil }
        noteSuccess()
        if let delay = reader.timeUntilSave { setAlarm(after: delay) }
        return rest()
      }
      if let wait = try storedWait.takeRest(at: scheduler.now) {
        throw SinkError("the receiver has asked an earlier run for a pause", wait: wait, triesOfOnce: 2)
      }
      let delay = max(nextWrite, nextTry.flatMap { $0.seq == first.seq ? $0.uptime : nil } ?? .zero) - scheduler.uptime
      guard delay <= .zero else {
        guard onEnd == nil else { return end() }
        activity = .waitingToWrite
        return setAlarm(after: delay)
      }
      writes += 1
      let loop = Confined(self, to: scheduler)
      let cancellation = try sink.write(batch) { [writes] result in
        loop.send { $0.finishWrite(number: writes, result) }
      }
      activity = .writing(number: writes, cancellation: cancellation)
    } catch {
      fail(error)
    }
  }

  /// The records that the sink is to write next.
  private var batch: ArraySlice<SinkRecord> { resent.map { [$0] } ?? reader.batch }

  private func prepareBatch(_ status: SinkWorker.Status) throws(StoreError) {
    // In a replay, a saved reply would pass for the delivery of a real record.
    resent = runtime.headBeforeReplay != nil ? nil : try undeliverable.nextToResend(for: status.orders.failedID)
    guard resent == nil else { return }
    try reader.prepareBatch(of: status.names, onRead: undeliverable.dropReplaced)
  }

  /// Rests while the sink is paused or another node delivers. What it knows from the store may be outdated afterwards.
  private func standBy() {
    // If this fails, the cursor is stored when the sink goes on or ends.
    if isOpen { try? saveUnlessRewound() }
    closeSink()
    undeliverable.forgetCache()
    clearFault()
    status.withLock { $0.refusal = nil }
    rest()
  }

  private func finishWrite(number: Int, _ result: Result<SinkProgress, any Error>) {
    guard case .writing(number, _) = activity else { return }
    guard !status.current.isReplaced else { return end() }
    nextWrite = scheduler.uptime + type(of: sink).shortestInterval
    do {
      let progress = try result.get()
      if let resent {
        try reader.record(SinkProgress(checkpoint: progress.checkpoint))
        if progress.writtenThrough != nil { try undeliverable.remove([resent.seq]) }
      } else {
        try reader.record(progress)
      }
      if progress.writtenThrough != nil {
        endRefusals()
        noteSuccess()
      }
      if let refusal = progress.refusal, let record = batch.first {
        try refuse(record, refusal)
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
    if !status.current.isReplaced { try? saveUnlessRewound() }
    finishDrains()
    let done = onEnd.take() ?? {}
    if let claim = claim.take() { claim.release(then: done) } else { done() }
  }

  /// Another node may have moved the cursor back since this one last delivered.
  private func saveUnlessRewound() throws(StoreError) {
    if cursor.scope == .claimHolder, !cursor.isSaved { try cursor.followRewind() }
    try reader.save()
  }

  private func closeSink() { if exchange(&isOpen, with: false) { sink.close() } }

  // MARK: Faults

  private func fail(_ error: any Error) {
    closeSink()
    guard !status.current.isInterrupted else { return end() }
    guard !(error is OutputClosed) else {
      runtime.onClosedOutput()
      return rest(as: .halted)
    }
    let since = fault?.since ?? scheduler.uptime
    let backoff = min(fault.map { $0.backoff * 2 } ?? Self.firstBackoff, type(of: sink).longestBackoff)
    let tries = (fault?.tries ?? 0) + 1
    fault = (since, backoff, tries)
    faultLog.note("\(error); its records are kept until it works")
    status.withLock { $0.fault = "\(error)" }

    let asked = (error as? SinkError)?.wait.map { max($0, Self.firstBackoff) }
    if let asked {
      nextWrite = max(nextWrite, scheduler.uptime + asked)
      storedWait.store(asked, at: scheduler.now)
    }
    let isLongWait = asked ?? .zero > RefusalCounter.longestWaitOfOnce
    let holdsDrains = !isLongWait && tries < (error as? SinkError)?.triesOfOnce ?? 1
    // A drain ends `run --once`, so there the fault cannot wait to last.
    let isLasting = isLongWait || scheduler.uptime - since >= Self.lastingFault || !drains.isEmpty && !holdsDrains
    // The engine reports a fault of the store.
    if isLasting, !(error is StoreError) { health.update(fault: "\(error)") }
    setAlarm(after: asked ?? backoff)
    if holdsDrains, onEnd == nil { activity = .pausedAfterFault } else { rest(as: .pausedAfterFault) }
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

  private func refuse(_ record: SinkRecord, _ refusal: SinkRefusal) throws(StoreError) {
    let status = status.current
    // The interruption may be what caused the refusal.
    guard !status.isInterrupted else { return end() }
    let verdict = try refusals.count(refusal, of: record.seq, at: scheduler.now, hasGivenUp: status.skipped > 0)
    let message = "seq \(record.seq) is refused, and will be tried again: \(refusal.error)"
    clearFault()
    health.update(fault: verdict != .giveUp && refusals.isLasting(at: scheduler.now) ? message : nil)
    self.status.withLock { $0.refusal = verdict == .giveUp ? nil : message }
    switch verdict {
    case .giveUp: try giveUp(record, because: refusal.error)
    case .tryAgain(let pause):
      runtime.log.debug(message, about: name)
      nextTry = (record.seq, scheduler.uptime + pause)
      scheduleRound()
    case .leaveToNextRun:
      runtime.log.error("\(message); it waits for the next run", about: name)
      rest(as: .halted)
    }
  }

  private func endRefusals() {
    refusals.reset(at: scheduler.now)
    if nextTry.take() != nil { status.withLock { $0.refusal = nil } }
  }

  /// The cursor passes the record only once it is kept and its error is stored.
  private func giveUp(_ record: SinkRecord, because error: FetchError) throws(StoreError) {
    try undeliverable.keep(record, of: reader.batch, at: scheduler.now)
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
      if record.wasGivenUp {
        try undeliverable.passOver(record)
      } else {
        try reader.record(.written(through: record))
      }
      endRefusals()
      scheduleRound()
    } catch {
      fail(error)
    }
  }
}
