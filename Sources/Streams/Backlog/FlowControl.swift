import Platform

/// Keeps slow steps from holding the engine's thread.
///
/// Records normally go straight through the streams. Once a lane has used up its time, they stop at the next
/// checkpoint and are stored in a backlog, in the same commit as the event. The backlogs then take short turns.
final class FlowControl {
  /// A turn lasts as long as the engine has done other work since the last turn, within these bounds. So a backlog
  /// gets about half of a busy engine's time. The turn ends with the first record that is finished after that.
  private static let turnLengths = Duration.milliseconds(10)...Duration.milliseconds(250)

  /// The wall time at which the current record counts as arriving, if that is not the time of the event.
  private(set) var arrivalTime: Instant?

  /// Whether a record at a checkpoint must wait. Once one has to, so do all that follow, which keeps their order.
  private(set) var isPostponing = false

  private unowned let host: any StreamHost
  private let scheduler: any Scheduler
  /// The backlogs that are being worked on, in the order of their next turns.
  private var turns = Deque<(backlog: Backlog, lane: Lane)>()
  /// The uptime before which no turn begins.
  private var restsUntil = Duration.zero

  // The work that is going on.
  private var lane: Lane?
  private var each: JSON?
  private var turnEnd: Duration?
  private var postponed: [PostponedRecord] = []

  init(host: any StreamHost) {
    self.host = host
    scheduler = host.scheduler
  }

  /// Loads this node's backlogs from the store, at the start and at each reload.
  func load(renames: [String: String], lane laneOfName: (String) -> Lane) {
    var waitingActions: [() -> Void] = []
    while let (backlog, lane) = turns.popFirst() {
      waitingActions += lane.backlogs[lane.backlogKey(each: backlog.each)]?.flatMap(\.waitingActions) ?? []
    }
    for (name, each) in Backlog.stored(in: host.bufferedStore) {
      let presentName = renames[name] ?? name
      if host.owns(feed: presentName, each: each) { open(name: name, each: each, in: laneOfName(presentName)) }
    }
    if let first = turns.first {
      first.backlog.waitingActions = waitingActions
    } else {
      for action in waitingActions { action() }
    }
  }

  // MARK: New records

  /// Runs `work`, which passes records into the lane's streams: from a feed, a timer or a call.
  /// - Parameters:
  ///   - each: the `forEach` value that the records come from.
  ///   - timerTime: for a timer, the time at which its records count as arriving. A timer's first record never waits,
  ///     since the graph limits how long it fires timers.
  func run(in lane: Lane, each: JSON? = nil, timerTime: Instant? = nil, _ work: () -> Void) {
    let backlog = lane.lastBacklog(each: each)
    self.lane = lane
    self.each = lane.keepsState ? nil : each
    arrivalTime = timerTime
    isPostponing = backlog != nil
    lane.budget.begin(at: scheduler.uptime, inEventAt: host.now)
    if !isPostponing, timerTime == nil { postponeIfOutOfTime(lane) }
    work()
    arrivalTime = nil
    guard !postponed.isEmpty else { return }
    let target = backlog ?? open(name: lane.name, each: self.each, in: lane)
    if backlog == nil { target.startAtEnd() }
    target.append(exchange(&postponed, with: []))
  }

  /// Called when a record has gone from a checkpoint to its end. If the time is used up, the records after it wait.
  ///
  /// The time is not checked on the way there. So a large batch that took long to make is not stored once more.
  func recordDidPass() {
    guard !isPostponing else { return }
    if let turnEnd {
      isPostponing = scheduler.uptime >= turnEnd
    } else if let lane {
      lane.budget.noteRecord(at: scheduler.uptime)
      postponeIfOutOfTime(lane)
    }
  }

  func postpone(_ record: PostponedRecord) { postponed.append(record) }

  /// Stores a record for a stream that is missing. It takes no turn, and holds nothing back, until the next `load`.
  /// - Returns: the bytes that were stored.
  func keep(_ record: PostponedRecord, preferringLane sharedLane: String?) -> Int {
    let place: (name: String, each: JSON?)
    if let sharedLane, host.owns(feed: sharedLane, each: nil) {
      place = (sharedLane, nil)
    } else if let lane, host.owns(feed: lane.name, each: each) {
      place = (lane.name, each)
    } else {
      return 0
    }
    let backlog = Backlog(name: place.name, each: place.each, in: host.bufferedStore, uptime: .zero)
    backlog.append([record])
    return backlog.bytesAdded
  }

  /// The backlog of a feed or stream, if it is so long that no more records should be fetched for now.
  func longBacklog(in lane: Lane?, each: JSON?) -> Backlog? {
    guard let backlog = lane?.lastBacklog(each: each) else { return nil }
    return backlog.isLong(at: scheduler.uptime) ? backlog : nil
  }

  private func postponeIfOutOfTime(_ lane: Lane) {
    // Only the node with the lease may write a backlog. Records of `errors`, for one, arise on every node.
    isPostponing = lane.budget.isUsedUp && host.owns(feed: lane.name, each: each)
  }

  @discardableResult
  private func open(name: String, each: JSON?, in lane: Lane) -> Backlog {
    let backlog = Backlog(name: name, each: each, in: host.bufferedStore, uptime: scheduler.uptime)
    if turns.isEmpty { restsUntil = max(restsUntil, scheduler.uptime) }
    if lane.lastBacklog(each: each) == nil { turns.append((backlog, lane)) }
    lane.backlogs[lane.backlogKey(each: each), default: []].append(backlog)
    return backlog
  }

  // MARK: Turns

  /// How long it is until the next turn. Nil if there is no backlog.
  /// It is in whole microseconds, as times are. The engine would otherwise wake too early, again and again.
  var timeToNextTurn: Duration? {
    turns.isEmpty ? nil : .microseconds(max(restsUntil - scheduler.uptime, .zero).inMicroseconds)
  }

  /// Works on the next backlog for one turn. If that empties it, returns the actions that waited for this.
  func takeTurn(in graph: StreamGraph) -> [() -> Void]? {
    guard let (backlog, lane) = turns.popFirst() else { return nil }
    let start = scheduler.uptime
    self.lane = lane
    each = backlog.each
    turnEnd = start + min(max(start - restsUntil, Self.turnLengths.lowerBound), Self.turnLengths.upperBound)
    let isEmpty = work(on: backlog, in: graph)
    arrivalTime = nil
    // One expression can overrun the turn by far. Rest then, so that other feeds get several events in between.
    let end = scheduler.uptime
    let overrun = end - (turnEnd.take() ?? end)
    restsUntil = overrun > Self.turnLengths.lowerBound ? end + overrun / 4 : end
    guard isEmpty else {
      turns.append((backlog, lane))
      return nil
    }
    backlog.close()
    let key = lane.backlogKey(each: backlog.each)
    lane.backlogs[key]?.removeFirst()
    if let next = lane.backlogs[key]?.first { turns.append((next, lane)) } else { lane.backlogs[key] = nil }
    return backlog.waitingActions
  }

  /// Returns whether the backlog has become empty.
  private func work(on backlog: Backlog, in graph: StreamGraph) -> Bool {
    repeat {
      let readingBegan = scheduler.uptime
      guard var entry = backlog.next(willTake: graph.prefetch(forPostponed:)) else { return true }
      // Reading is not counted, or a distant database would leave a turn time for only one record.
      turnEnd? += scheduler.uptime - readingBegan
      entry.record = entry.record.renamed(by: graph.renames)
      let record = entry.record
      guard let pipeline = graph.pipeline(named: record.stream), let stage = pipeline.stage(after: record.checkpoint)
      else {
        skip(entry, of: backlog, in: graph)
        continue
      }
      arrivalTime = pipeline.clock.wallTime(of: record.arrivalTime)
      isPostponing = false
      stage(record.content.record, record.content.group)
      backlog.finish(entry, leaving: exchange(&postponed, with: []))
    } while scheduler.uptime < turnEnd ?? .zero
    return false
  }

  /// Deals with an entry whose stream or checkpoint is not in the configuration.
  private func skip(_ entry: Backlog.Entry, of backlog: Backlog, in graph: StreamGraph) {
    let stream = entry.record.stream
    guard case .missedEntrance(let source) = entry.record.checkpoint else {
      guard backlog.skip(entry, now: host.now) else { return }
      let place = "a place that is gone (\(entry.record.checkpoint))"
      return host.log.warning(
        "records were waiting for slow steps at \(place); they are kept for an hour", about: stream)
    }
    if graph.missingReaders.contains(stream: stream, source: source) { return backlog.keepForLater() }
    backlog.finish(entry, leaving: [])
    guard backlog.isFirstNotice(about: entry) else { return }
    host.log.warning("it has not read \(source) again, so the records that were kept for it are dropped", about: stream)
  }
}
