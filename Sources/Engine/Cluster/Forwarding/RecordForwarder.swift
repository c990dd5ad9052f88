import Configuration
import Platform
import Store
import Streams

/// Carries records from the nodes that poll feeds to the node that runs their streams, through queues in the store.
///
/// **Exactly once.** A record is queued in the commit that marks its item as seen, and its row is removed in the commit
/// that holds its effects on the streams. Both commits fail if their node has lost its leases.
///
/// **In each feed's order.** A queue is sorted by time stamp. A node that takes work over first reads the queues, and
/// stamps its rows later than all that are there. The streams' node queues the records of its own feeds too, since they
/// must not overtake those that the feed's previous node has left. Only a node that works alone bypasses the queues,
/// once they are empty.
final class RecordForwarder {
  private enum Mode {
    /// This node has all the work, and nothing is queued.
    case direct
    /// This node has all the work. It holds all feeds back until the queues are empty, since any may cause `errors`.
    case draining
    case forwarding
    /// The configuration has changed, and rows are in the wrong queues. Feeds wait until one node has moved them.
    case awaitingMove
  }

  /// How often the queues are read while they are empty.
  private static let readInterval = Duration.milliseconds(100)
  private static let bytesPerRead = 1 << 20
  private static let longestSilentHold = Duration.seconds(15)

  private let events: EventRunner
  private let backpressure: Backpressure
  private let graph: StreamGraph
  /// The reporter refers to this object, by way of the router.
  private unowned let errors: ErrorReporter
  private let runtime: Runtime
  private lazy var reader = runtime.makeWorker("forwarded records")

  private var share = Share.all
  private var routes = ForwardingRoutes()
  private var queues: [UInt64: RecordQueue] = [:]
  private var mode = Mode.direct
  /// The stamp of the last row that this node has sent or seen, in microseconds.
  private var lastStamp = 0
  /// What feeds will do once the mode is neither `draining` nor `awaitingMove`.
  private var heldActions: [() -> Void] = []
  private var nextStep: Alarm?
  /// Set from the start of a read or a move until its removal of rows is stored. Otherwise they would be read again.
  private var isStepUnderWay = false
  /// Rises with each new share, so that rows that were read under the previous one are not taken.
  private var generation = 0

  init(events: EventRunner, backpressure: Backpressure, graph: StreamGraph, errors: ErrorReporter, runtime: Runtime) {
    self.events = events
    self.backpressure = backpressure
    self.graph = graph
    self.errors = errors
    self.runtime = runtime
  }

  /// Whether records may still be waiting in a queue.
  var isBusy: Bool { mode != .direct }

  /// Takes this node's share of the work. It must be called after the graph is configured, and before the feeds are.
  func configure(share: Share) {
    self.share = share
    routes = share.routes
    generation += 1
    // The routes change only with the configuration's fingerprint, and so only from one session to the next.
    for (source, id) in routes.queues.sorted(by: { $0.key < $1.key }) where queues[id] == nil {
      queues[id] = RecordQueue(id: id)
      queues[id]?.source = source
    }
    for queue in queues.values { queue.isReadHere = share.owns(name: queue.source) }
    load()
    scheduleStep(after: .zero)
  }

  // MARK: Sending

  /// Queues a record of a feed, `errors` or `health`. Returns false if it is to go through this node's streams instead.
  func forward(_ record: Record, from source: String) -> Bool {
    guard mode != .direct, let queue = queue(for: source) else { return false }
    queue.append(record, from: source, batch: events.committer.openBatch, to: events.bufferedStore) {
      lastStamp = max(events.now.unixMicroseconds, lastStamp + 1)
      return ForwardedRow.key(queue: queue.id, stamp: lastStamp, sender: runtime.seed)
    }
    if queue.isHalfFull, nextStep == nil { scheduleStep(after: Self.readInterval) }
    return true
  }

  /// Whether a feed must not fetch more for now.
  func holdsBack(feed: String) -> Bool {
    switch mode {
    case .direct: false
    case .forwarding: queue(for: feed)?.isFull == true
    case .draining, .awaitingMove: true
    }
  }

  /// Runs `action` once a feed that is held back may go on.
  func whenReleased(feed: String, _ action: @escaping () -> Void) {
    guard mode == .forwarding, let queue = queue(for: feed) else { return heldActions.append(action) }
    if queue.heldActions.isEmpty { queue.heldSince = runtime.engine.uptime }
    queue.heldActions.append(action)
  }

  private func queue(for source: String) -> RecordQueue? { routes.queues[source].flatMap { queues[$0] } }

  private var sortedQueues: [RecordQueue] { queues.values.sorted { $0.id < $1.id } }

  private func releaseFeeds() {
    guard mode == .direct || mode == .forwarding else { return }
    var actions = exchange(&heldActions, with: [])
    for queue in sortedQueues where !queue.heldActions.isEmpty {
      if !queue.isFull {
        actions += exchange(&queue.heldActions, with: [])
      } else if let since = queue.heldSince, runtime.engine.uptime - since >= Self.longestSilentHold {
        runtime.log.warning("polls wait, since the node that runs its streams is behind or away", about: queue.source)
        queue.heldSince = nil
      }
    }
    for action in actions { action() }
  }

  // MARK: Steps

  private func scheduleStep(after delay: Duration) {
    guard !isStepUnderWay else { return }
    nextStep.take()?.cancel()
    guard mode != .direct else { return }
    nextStep = events.after(delay) { [unowned self] in step() }
  }

  private func step() {
    nextStep = nil
    guard !backpressure.isStopping else { return }
    if mode == .awaitingMove { load() }
    guard mode == .awaitingMove else { return read() }
    // One node moves the rows for all. As with other chores of the cluster, that is the owner of the empty name.
    guard share.owns(name: "") else { return scheduleStep(after: Self.readInterval) }
    forEachStoredRow { row in
      guard routes.isMisplaced(row) else { return }
      routes.move(row, in: events.bufferedStore, now: events.now) { deliver(Record(stored: $0), from: $1) }
    }
    isStepUnderWay = true
    endStepWhenStored()
  }

  private func endStep(nextAfter delay: Duration) {
    isStepUnderWay = false
    scheduleStep(after: delay)
  }

  private func endStepWhenStored() {
    events.whenStored { [self] error in if error == nil { events.run { endStep(nextAfter: .zero) } } }
  }

  // MARK: Loading

  /// Finds out what is queued, and chooses the mode.
  private func load() {
    var stored: [UInt64: [(key: Bytes, size: Int)]] = [:]
    var hasMisplacedRows = false
    forEachStoredRow { row in
      lastStamp = max(lastStamp, row.stamp)
      stored[row.queue, default: []].append((row.key, row.row.value.count))
      hasMisplacedRows = hasMisplacedRows || routes.isMisplaced(row)
    }
    for queue in queues.values {
      queue.reset(to: stored[queue.id] ?? [], lastStoredBatch: events.committer.lastStoredBatch)
    }
    mode = hasMisplacedRows ? .awaitingMove : queues.isEmpty ? .direct : share.isWhole ? .draining : .forwarding
    advance()
  }

  private func advance() {
    if mode == .draining, queues.values.allSatisfy({ $0.waitingBytes == 0 }) { mode = .direct }
    releaseFeeds()
  }

  /// Reads past the buffered store, whose scans assume that no other node adds rows.
  private func forEachStoredRow(_ visit: (ForwardedRow) -> Void) {
    let pageSize = 256
    var lastKey: Bytes?
    do {
      repeat {
        let rows = try runtime.store.scan(ForwardedRow.table, after: lastKey, limit: pageSize)
        for (key, row) in rows { visit(ForwardedRow(key: key, row: row)) }
        lastKey = rows.count == pageSize ? rows.last?.key : nil
      } while lastKey != nil
    } catch {
      events.bufferedStore.failure = error
    }
  }

  // MARK: Receiving

  /// Reads the queues that this node takes rows from, and those that it may soon have to stop sending to.
  private func read() {
    let requests = sortedQueues.filter { $0.isReadHere || $0.isHalfFull }.map { queue in
      // While draining, a slow stream must not keep all feeds waiting. Its records go to its backlog.
      let isBehind = mode == .forwarding && graph.isBehind(feed: queue.source, each: nil)
      let takesRows = queue.isReadHere && events.committer.hasRoom && !isBehind
      return QueueReading.Request(queue: queue.id, limit: takesRows ? queue.readLimit : 0)
    }
    guard mode != .direct, !requests.isEmpty else { return }
    isStepUnderWay = true
    let forwarder = Confined(self, to: runtime.engine)
    reader.schedule { [store = runtime.store, generation, storedBatch = events.committer.lastStoredBatch] in
      let result = Result { () throws(StoreError) in try QueueReading.read(requests, from: store) }
      forwarder.send { forwarder in
        forwarder.events.run { forwarder.take(result, generation: generation, storedBatch: storedBatch) }
      }
    }
  }

  private func take(_ result: Result<[QueueReading], StoreError>, generation: Int, storedBatch: Int) {
    guard generation == self.generation, !backpressure.isStopping else { return endStep(nextAfter: .zero) }
    let readings: [QueueReading]
    do {
      readings = try result.get()
    } catch {
      events.bufferedStore.failure = error
      return
    }
    for reading in readings {
      guard let queue = queues[reading.queue] else { continue }
      queue.noteTaken(before: reading.oldestKey, storedThrough: storedBatch)
      guard !reading.keys.isEmpty else { continue }
      queue.readLimit = min(max(Self.bytesPerRead * reading.keys.count / max(reading.size, 1), 1), 1024)
      for key in reading.keys { events.bufferedStore.remove(ForwardedRow.table, key) }
      graph.prefetch(for: reading.records.compactMap { source, record in record.map { (source, $0) } })
      for (source, record) in reading.records { deliver(record, from: source) }
    }
    advance()
    if readings.allSatisfy(\.keys.isEmpty) { endStep(nextAfter: Self.readInterval) } else { endStepWhenStored() }
  }

  private func deliver(_ record: Record?, from source: String) {
    graph.send(forwarded: record, from: routes.presentName(of: source), errors: errors)
  }
}
