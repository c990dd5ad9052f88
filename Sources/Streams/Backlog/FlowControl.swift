import Platform

/// Keeps slow steps from holding the engine's thread.
///
/// Records normally go straight through the streams. Once a lane has used up its time, they stop at the next
/// checkpoint and are stored in a backlog, in the same commit as the event. The backlogs then take short turns.
final class FlowControl {
  /// A turn ends with the first record that is finished after this time.
  static let turnLength = Duration.milliseconds(10)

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
  func load(lane laneOfName: (String) -> Lane) {
    var waitingActions: [() -> Void] = []
    while let (backlog, lane) = turns.popFirst() {
      waitingActions += lane.backlogs[lane.backlogKey(each: backlog.each)]?.flatMap(\.waitingActions) ?? []
    }
    for (name, each) in Backlog.stored(in: host.bufferedStore) where host.owns(feed: name, each: each) {
      open(name: name, each: each, in: laneOfName(name))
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
    (backlog ?? open(name: lane.name, each: self.each, in: lane)).append(exchange(&postponed, with: []))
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
    if lane.lastBacklog(each: each) == nil { turns.append((backlog, lane)) }
    lane.backlogs[lane.backlogKey(each: each), default: []].append(backlog)
    return backlog
  }

  // MARK: Turns

  /// How long it is until the next turn. Nil if there is no backlog.
  var timeToNextTurn: Duration? { turns.isEmpty ? nil : max(restsUntil - scheduler.uptime, .zero) }

  /// Works on the next backlog for one turn. If that empties it, returns the actions that waited for this.
  func takeTurn(in graph: StreamGraph) -> [() -> Void]? {
    guard let (backlog, lane) = turns.popFirst() else { return nil }
    let start = scheduler.uptime
    let isEmpty = work(on: backlog, in: graph)
    // One expression can overrun the turn by far. Rest then, so that other feeds get several events in between.
    let end = scheduler.uptime
    restsUntil = end - start > Self.turnLength * 2 ? end + (end - start) / 4 : end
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
    let end = scheduler.uptime + Self.turnLength
    turnEnd = end
    defer {
      turnEnd = nil
      arrivalTime = nil
    }
    repeat {
      guard let entry = backlog.next(willTake: graph.prefetch) else { return true }
      let record = entry.record
      guard let pipeline = graph.pipeline(named: record.stream),
        let stage = pipeline.stage(afterCheckpoint: record.checkpoint)
      else {
        if backlog.skip(entry, now: host.now) { logSkipping(record) }
        continue
      }
      arrivalTime = pipeline.clock.wallTime(of: record.arrivalTime)
      isPostponing = false
      stage(record.content.record, record.content.group)
      backlog.finish(entry, leaving: exchange(&postponed, with: []))
    } while scheduler.uptime < end
    return false
  }

  private func logSkipping(_ record: PostponedRecord) {
    host.log.warning(
      "records were waiting for slow steps at a place that is gone (\(record.checkpoint)); they are kept for an hour, "
        + "in case it comes back",
      about: record.stream)
  }
}
