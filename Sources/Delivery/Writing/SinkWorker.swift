import Configuration
import Platform
import Store

/// A writing sink as other threads see it. The work is done by its `WriteLoop`, on the sink's own scheduler.
final class SinkWorker: Sendable {
  /// What the worker and its loop share.
  struct Status {
    /// The names that the sink reads.
    var names: [String]
    /// Why the sink cannot write just now.
    var fault: String?
    /// Why the record that it is trying again was refused.
    var refusal: String?
    /// `paused: true`
    var isPausedInFile = false
    var orders = SinkOrders.OfCursor()
    /// How many records it has given up in this run.
    var skipped = 0
    /// Whether its time to write after a stop is over.
    var isInterrupted = false
    /// Whether its cursor is now another worker's, or has been dropped. It must then store nothing more.
    var isReplaced = false
    var isWakeScheduled = false

    var isPaused: Bool { isPausedInFile || orders.isPaused }
  }

  enum Stage: Comparable {
    case running
    /// It was interrupted, but is stuck in a call of the system.
    case stuck
    case ended
  }

  private struct Life {
    var stage = Stage.running
    var isStopping = false
    var observation: (any AnyObject & Sendable)?
    var alarms: [Alarm] = []
    var waiting: [(stage: Stage, action: @Sendable () -> Void)] = []
  }

  /// How long a sink may go on writing after a stop.
  static let grace = Duration.seconds(3)
  /// How long it then has to end.
  private static let timeToEnd = Duration.milliseconds(800)

  let name: String
  let destination: SinkDestination?
  let cursor: Cursor
  let status: Locked<Status>
  private let runtime: SinkRuntime
  private let loop: Confined<WriteLoop>
  private let life = Locked(Life())
  /// The last count of undeliverable records, and the uptime until which `status` may show it.
  private let lastCount = Locked<(count: Int, until: Duration)?>(nil)

  /// Stores the cursor of a new sink. Nothing is written before `start`. Nil if the sink is not one that writes.
  init?(_ definition: SinkDefinition, runtime: SinkRuntime) throws(StoreError) {
    guard let plugin = definition.plugin, let type = definition.writerType else { return nil }
    let scheduler = runtime.makeScheduler()
    let status = Locked(Status(names: definition.journalNames, isPausedInFile: definition.isPaused))
    let scope = Cursor.Scope(of: definition, node: runtime.node)
    name = definition.name
    destination = plugin.destination
    cursor = try Cursor(sink: definition.storedName, scope: scope, store: runtime.store, now: scheduler.now)
    self.status = status
    self.runtime = runtime
    let send: SinkContext.Send = { [cursor] request, policy, answer in
      guard cursor.seq < runtime.headBeforeReplay ?? 0 else {
        return runtime.engine.send(request, policy: policy, then: answer)
      }
      answer(.failure(FetchError(.network, ReplayStandIn.earlierRunMessage)))
      return {}
    }
    var context = SinkContext(name: name, log: runtime.log, standardOutput: runtime.standardOutput, send: send) {
      status.current.isInterrupted
    }
    context.storedName = definition.storedName
    context.hasRetry = plugin.retry != nil
    context.namedOrigins = plugin.namedOrigins
    let sink: any CallbackSinkPlugin
    if type.bypassesGate, let head = runtime.headBeforeReplay {
      sink = ReplayStandIn(headBeforeReplay: head)
    } else {
      sink = type.make(plugin, context: context)
    }
    let loop = WriteLoop(
      sink, definition: definition, cursor: cursor, status: status,
      runtime: runtime, on: scheduler)
    self.loop = Confined(loop, to: scheduler)
  }

  /// Starts once the workers that had its cursor or its file before a reload have ended, so that nothing is repeated.
  func start(after stopping: [SinkWorker]) {
    let predecessors = stopping.filter { $0.cursor.sink == cursor.sink || hasFile(of: $0) }
    let countdown = Countdown(predecessors.count) { [self] in
      for predecessor in predecessors where predecessor.cursor.sink == cursor.sink { predecessor.markReplaced() }
      let observation = runtime.store.observe { [weak self] in self?.wake() }
      life.withLock { if $0.stage != .ended { $0.observation = observation } }
      loop.send { $0.start() }
    }
    // One that is stuck must not hold up a sink that writes elsewhere.
    for predecessor in predecessors {
      predecessor.when(hasFile(of: predecessor) ? .ended : .stuck, countdown.finishOne)
    }
  }

  var stage: Stage { life.withLock { $0.stage } }

  /// The sink's place, even if another node delivers.
  var seq: Int { max(cursor.seq, cursor.scope == .claimHolder ? (try? cursor.readStored())?.seq ?? 0 : 0) }

  var hasBacklog: Bool {
    (try? runtime.store.read(after: cursor.seq, streams: Set(status.current.names), maxBytes: 1))?.entries.isEmpty
      == false
  }

  /// A large count takes a while, so it is made only every few seconds.
  func undeliverableCount() throws(StoreError) -> Int {
    let now = SystemClock.monotonic.now
    if let last = lastCount.current, now < last.until { return last.count }
    let count = try cursor.undeliverable.seqs().count
    lastCount.withLock { $0 = count > 1000 ? (count, now + .seconds(5)) : nil }
    return count
  }

  /// About how many records `resend` has yet to deliver. It asks the store, since another node may be delivering.
  func resendingCount() throws(StoreError) -> Int {
    let orders = try cursor.orders.read()
    var count = 0
    if let failed = orders.failed { count += try cursor.undeliverable.seqs(after: failed.after).count }
    guard let rewind = orders.rewind else { return count }
    guard rewind.id == orders.lastRewindID else { return count + rewind.records }
    return count + rewind.recordsLeft(after: try cursor.readStored()?.seq ?? cursor.seq)
  }

  /// Takes the keys that a reload can change without a new worker.
  func follow(_ definition: SinkDefinition) {
    let names = definition.journalNames
    if status.withLock({ exchange(&$0.isPausedInFile, with: definition.isPaused) }) != definition.isPaused {
      loop.send { $0.reconsider() }
    }
    if status.withLock({ exchange(&$0.names, with: names) }) != names { wake() }
  }

  func obey(_ all: SinkOrders) {
    let orders = all[cursor]
    if status.withLock({ exchange(&$0.orders, with: orders) }) != orders { loop.send { $0.reconsider() } }
  }

  func markReplaced() { status.withLock { $0.isReplaced = true } }

  /// Calls back when the sink has reached the head, or has failed after this call.
  func drain(then done: @escaping @Sendable () -> Void) { loop.send { $0.drain(then: done) } }

  /// Lets the sink write for a moment more, and then interrupts it.
  func stop() {
    guard !life.withLock({ exchange(&$0.isStopping, with: true) }) else { return }
    // The sink's own scheduler may be blocked.
    let timer = runtime.makeScheduler()
    let alarms = [
      timer.schedule(after: Self.grace) { [self] in
        status.withLock { $0.isInterrupted = true }
        loop.send { $0.interrupt() }
      },
      timer.schedule(after: Self.grace + Self.timeToEnd) { self.reach(.stuck) },
    ]
    life.withLock { $0.alarms = alarms }
    loop.send { $0.stop { self.reach(.ended) } }
  }

  /// Runs the action, on any thread, once the worker has come to this stage or a later one.
  func when(_ stage: Stage, _ action: @escaping @Sendable () -> Void) {
    let isDue = life.withLock { life in
      if life.stage < stage { life.waiting.append((stage, action)) }
      return life.stage >= stage
    }
    if isDue { action() }
  }

  private func hasFile(of other: SinkWorker) -> Bool {
    if case .path = destination { destination == other.destination } else { false }
  }

  private func wake() {
    if !status.withLock({ exchange(&$0.isWakeScheduled, with: true) }) { loop.send { $0.wake() } }
  }

  private func reach(_ stage: Stage) {
    let before = life.withLock { life in
      let before = life
      life.stage = max(life.stage, stage)
      life.waiting.removeAll { $0.stage <= stage }
      life.observation = nil
      life.alarms = []
      return before
    }
    for alarm in before.alarms { alarm.cancel() }
    for waiter in before.waiting where waiter.stage <= stage { waiter.action() }
  }
}

/// Runs an action when a number of jobs have finished, or at once if there are none.
struct Countdown: Sendable {
  private let left: Locked<Int>
  private let action: @Sendable () -> Void

  init(_ count: Int, then action: @escaping @Sendable () -> Void) {
    left = Locked(count)
    self.action = action
    if count == 0 { action() }
  }

  @Sendable func finishOne() {
    let isLast = left.withLock { left in
      left -= 1
      return left == 0
    }
    if isLast { action() }
  }
}
