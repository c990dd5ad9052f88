import Configuration
import Platform
import Store

/// Runs the configuration's streams. The engine drives it, always on its own scheduler.
///
/// A record goes through the streams depth first, in the order of the file, and reaches its end before the next one
/// starts. All state is in the host's buffered store, so after a failed commit the engine simply makes a new graph.
package final class StreamGraph {
  /// A feed, input or stream that streams read.
  private struct Source {
    let lane: Lane
    var readers: [(pipeline: Pipeline, entrance: Stage)] = []
    var missingReaders: [MissingReaders.Link] = []
  }

  /// One timer may release many records, so firing also stops once an event has written this much.
  private static let maxBytesPerEvent = 2 << 20

  /// The longest that one event spends on firing timers.
  private static let maxTimePerEvent = Duration.milliseconds(50)

  /// The names that streams read, on any node, and those whose records are kept for streams that have left the file.
  package private(set) var namesRead: Set<String> = []
  private(set) var streams: [StreamDefinition] = []
  /// The present name of each renamed feed and stream, by its old name.
  private(set) var renames: [String: String] = [:]
  let missingReaders: MissingReaders
  let index: StepStateIndex
  unowned let host: any StreamHost
  /// An uptime.
  let createdAt: Duration

  private let flow: FlowControl
  private let isTraced: Bool
  /// The state's `maxSize`. The records that are kept for missing streams may take a quarter of it.
  private var maxStateSize = 0
  private var pipelines: [Pipeline] = []
  private var pipelinesByName: [String: Pipeline] = [:]
  private var sources: [String: Source] = [:]
  private var timers = TimerQueue([])
  private var callQueues: [CallQueue] = []
  private var prefetching: Prefetching

  /// - Parameter isTraced: has each operator note what becomes of the records that reach it.
  package init(host: any StreamHost, isTraced: Bool = false) {
    self.host = host
    self.isTraced = isTraced
    createdAt = host.scheduler.uptime
    index = StepStateIndex(host: host)
    flow = FlowControl(host: host)
    missingReaders = MissingReaders(host: host)
    prefetching = Prefetching([], clock: host.scheduler)
  }

  /// Starts the streams, with the timers, calls and backlogs that they have in the store. The engine calls it at the
  /// start and at each reload. A stream whose fingerprint is unchanged keeps its running calls.
  ///
  /// - Parameter isMine: whether this node owns a stream. A stream that keeps state runs only on its owner.
  package func configure(_ configuration: Configuration, isMine: (String) -> Bool) {
    let inputs = Set(configuration.inputs.map(\.name))
    // A stream may come back from another node.
    host.bufferedStore.dropRowsReadAhead()
    streams = configuration.streams
    renames = configuration.renamedSources
    maxStateSize = configuration.state.maxSize
    index.reconcile(streams, renames: renames, isMine: isMine)
    var replaced = pipelinesByName
    let oldPipelines = pipelines
    pipelines = streams.filter { !Self.holdsState($0) || isMine($0.name) }.map { stream in
      let inputs = inputs.intersection(stream.sources)
      if let old = replaced[stream.name], old.definition.fingerprint == stream.fingerprint, old.inputs == inputs {
        replaced[stream.name] = nil
        return old
      }
      let pipeline = makePipeline(for: stream, inputs: inputs)
      pipeline.emittedCount = replaced[stream.name]?.emittedCount ?? 0
      return pipeline
    }
    for old in oldPipelines where replaced[old.streamName] != nil {
      for queue in old.callQueues { queue.cancel() }
    }
    pipelinesByName = Dictionary(pipelines.map { ($0.streamName, $0) }) { first, _ in first }
    callQueues = pipelines.flatMap(\.callQueues)
    prefetching = Prefetching(pipelines, clock: host.scheduler)
    let lanes = Lane.shared(among: streams)
    missingReaders.update(for: streams, lanes: lanes, renames: renames, writesRow: isMine(""))
    connect(lanes: lanes)
    resumeCalls()
  }

  /// Sends a record of a feed, an input, `errors` or `health` through every stream that reads it.
  ///
  /// - Parameter streams: only these readers get it. That gives an input's value to streams that were added later.
  package func send(_ record: Record, from name: String, only streams: Set<String>? = nil) {
    guard let source = sources[name] else { return }
    flow.run(in: source.lane, each: record[extra: .each]) { pass(record, from: name, to: source, only: streams) }
  }

  /// Whether any records are waiting for slow steps.
  package var hasBacklog: Bool { flow.timeToNextTurn != nil }

  /// Whether the feed's streams have so long a backlog that the feed should not be polled for now.
  package func isBehind(feed: String, each: JSON?) -> Bool {
    flow.longBacklog(in: sources[feed]?.lane, each: each) != nil
  }

  /// Runs `action` at once, unless the feed is behind. In that case it runs in the event that empties the backlog.
  package func whenReady(forFeed feed: String, each: JSON?, _ action: @escaping () -> Void) {
    guard let backlog = flow.longBacklog(in: sources[feed]?.lane, each: each) else { return action() }
    backlog.waitingActions.append(action)
  }

  // MARK: Time

  /// The wall time at which `fireDeadlines` next has something to do.
  package var nextDeadline: Instant? {
    let nextTurn = flow.timeToNextTurn.map { host.now + $0 }
    return [timers.first?.deadline, nextTurn, index.nextExpiry, timeToGiveUpReaders].compactMap { $0 }.min()
  }

  /// Does one event's share of the work that is due: up to `limit` timers, in order, and one turn of a backlog.
  package func fireDeadlines(limit: Int) {
    if let expiry = index.nextExpiry, expiry <= host.now { index.dropExpired() }
    if let time = timeToGiveUpReaders, time <= host.now {
      missingReaders.giveUp(all: isKeepingTooMuch)
      connect(lanes: Lane.shared(among: streams))
    }
    fireTimers(limit: limit) { timers.first.flatMap { $0.deadline <= host.now ? $0 : nil } }
    if flow.timeToNextTurn == .zero { takeTurn() }
  }

  /// For `run --once`: works on a backlog, or else fires up to `limit` timers, even if they are not yet due.
  /// Returns false if there was nothing to do.
  package func flushDeadlines(limit: Int) -> Bool {
    if hasBacklog {
      takeTurn()
      return true
    }
    return fireTimers(limit: limit) { hasBacklog ? nil : timers.firstInSingleRun(now: host.now) }
  }

  /// Keeps the length of every wait when the wall clock is set.
  /// - Parameter step: negative if the clock was set back. The host's `now` must already be the new time.
  package func clockStepped(by step: Duration) {
    index.clockStepped(by: step)
    missingReaders.clockStepped(by: step)
    for pipeline in pipelines { pipeline.clock.wallClockStepped(by: step, now: host.now) }
    timers = TimerQueue(pipelines)
  }

  // MARK: Calls

  /// Starts queued calls after the host had no room for them.
  package func resumeCalls() {
    for queue in callQueues { queue.resume() }
  }

  /// Whether any call is running or queued.
  package var isCalling: Bool { callQueues.contains { $0.isBusy } }

  /// Cancels all running calls. They stay queued in the store.
  package func cancel() {
    for queue in callQueues { queue.cancel() }
  }

  // MARK: State

  /// Whether the stream keeps state in the store, and so must run on one node.
  package static func holdsState(_ stream: StreamDefinition) -> Bool { !stream.stateIDs.isEmpty }

  /// Deletes one stream's state. No graph may be running.
  package static func forget(stream: String, in bufferedStore: BufferedStore) {
    for entry in StepStateIndex.storedEntries(of: stream, in: bufferedStore) {
      entry.storage(of: stream, in: bufferedStore).clear()
    }
  }

  // MARK: Backlogs

  func pipeline(named name: String) -> Pipeline? { pipelinesByName[name] }

  /// Whether `prefetch` has anything to do for the records of this feed.
  package func prefetches(from name: String) -> Bool { prefetching.hasSteps(after: name) }

  /// Lets the steps that these records of feeds are about to meet read their rows for all of them at once.
  package func prefetch(for records: [(source: String, record: Record)]) { prefetching.read(for: records) }

  func prefetch(forPostponed records: [PostponedRecord]) {
    prefetching.read(for: records.map { ($0.stream, $0.content.record) })
  }

  private func takeTurn() {
    guard let waitingActions = flow.takeTurn(in: self) else { return }
    timers.resumePaused()
    resumeCalls()
    for action in waitingActions { action() }
  }

  // MARK: Wiring

  private func makePipeline(for stream: StreamDefinition, inputs: Set<String>) -> Pipeline {
    let name = stream.name
    return Pipeline(
      stream, inputs: inputs, slots: index.slots(of: name), clock: index.clock(of: name), flow: flow, host: host,
      isTraced: isTraced
    ) { [unowned self] record in
      host.emit(record, on: name)
      if let source = sources[name] { pass(record, from: name, to: source) }
    }
  }

  private func connect(lanes shared: [String: Lane]) {
    func lane(of name: String) -> Lane { sources[name]?.lane ?? shared[name] ?? Lane(name: name, keepsState: false) }
    sources = [:]
    for pipeline in pipelines {
      pipeline.lane = shared[pipeline.streamName]
      for (name, entrance) in zip(pipeline.definition.sources, pipeline.entrances) {
        if sources[name] == nil { sources[name] = Source(lane: lane(of: name)) }
        sources[name]?.readers.append((pipeline, entrance))
      }
    }
    for link in missingReaders.missing {
      if sources[link.source] == nil { sources[link.source] = Source(lane: lane(of: link.source)) }
      sources[link.source]?.missingReaders.append(link)
    }
    namesRead = Set(streams.flatMap(\.sources) + missingReaders.missing.map(\.source))
    timers = TimerQueue(pipelines)
    flow.load(renames: renames, lane: lane)
  }

  private func pass(_ record: Record, from name: String, to source: Source, only streams: Set<String>? = nil) {
    var record = record
    if record[.stream].string != name { record[.stream] = .string(name) }
    for (pipeline, entrance) in source.readers where streams?.contains(pipeline.streamName) ?? true {
      entrance(record, .ungrouped)
    }
    for link in source.missingReaders where streams == nil && !isKeepingTooMuch {
      let kept = PostponedRecord(
        stream: link.stream, checkpoint: .missedEntrance(source: name),
        arrivalTime: index.clock(of: link.stream).streamTime(of: flow.arrivalTime ?? host.now),
        content: GroupedRecord(record: record, group: .ungrouped))
      missingReaders.bytesKept += flow.keep(kept, preferringLane: link.sharedLane)
    }
  }

  private var isKeepingTooMuch: Bool { missingReaders.bytesKept > maxStateSize / 4 }

  private var timeToGiveUpReaders: Instant? { isKeepingTooMuch ? host.now : missingReaders.nextExpiry }

  /// Fires the timers that `next` gives, until the event is long or large enough. Returns whether any was fired.
  @discardableResult
  private func fireTimers(limit: Int, next: () -> TimerQueue.Entry?) -> Bool {
    let maxBytes = host.bufferedStore.pendingBytes + Self.maxBytesPerEvent
    let end = host.scheduler.uptime + Self.maxTimePerEvent
    var count = 0
    while count < limit, let timer = next() {
      // The records of a timer that fires early must seem to come at its deadline.
      timers.fire(timer, through: flow, at: max(timer.deadline, host.now))
      count += 1
      if host.bufferedStore.pendingBytes > maxBytes || host.scheduler.uptime > end { break }
    }
    return count > 0
  }
}
