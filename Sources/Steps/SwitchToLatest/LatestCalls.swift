import Hashing
import Platform

/// A running `switchToLatest`. It calls the plugin for the latest record of each group, and with `every` goes on
/// polling for that record as a feed would.
final class LatestCalls {
  /// How many groups may have a call running at once.
  private static let maxConcurrent = 256
  /// How long an item is remembered after it was last listed, as for a feed.
  private static let remember = Duration.seconds(90 * 86_400)

  private let call: DependentCall
  private let repeats: Bool
  private let context: StepContext
  private let queue: CallQueue
  private let nextPolls: StepDeadlines
  private let groups: StateTable
  private let latestRecords: StateTable
  private let seenItems: StateTable
  /// When a call was last queued. Calls start in a later event, so only the last record of a page makes a request.
  private var queuedAt: Instant?
  /// With `every`: the groups whose last poll in this run has failed.
  private var failingGroups: Set<RecordGroup> = []
  private lazy var startTimer = StepTimer(
    inSingleRun: .firesEarly, deadline: { [unowned self] in queuedAt },
    fire: { [unowned self] in
      queuedAt = nil
      queue.resume()
    })

  init(_ call: DependentCall, every: Duration?, in context: StepContext) {
    self.call = call
    self.context = context
    repeats = every != nil
    groups = context.storage.table(.groups)
    latestRecords = context.storage.table(.cells)
    seenItems = context.storage.table(.seen)
    nextPolls = StepDeadlines(in: context.storage)
    queue = CallQueue(in: context, maxConcurrent: Self.maxConcurrent)
    queue.start = { [weak self] caller, _, done in self?.start(caller, done: done) }
    context.tally.countFailing = { [unowned self] in failingGroups.count }
    context.host.add(startTimer)
    nextPolls.fire(after: every, inSingleRun: .neverFires, in: context) { [unowned self] in pollAgain($0, of: $1) }
  }

  func receive(_ record: Record, group: RecordGroup) {
    if let ticket = forget(group).ticket { queue.remove(ticket) }
    self[group] = LatestRecordState(ticket: queue.add(GroupedRecord(record: record, group: group)))
    queuedAt = context.realArrivalTime
    startTimer.reschedule()
  }

  private subscript(group: RecordGroup) -> LatestRecordState {
    get { groups[group.bytes].flatMap { LatestRecordState(stored: $0[...]) } ?? LatestRecordState() }
    set { groups[group.bytes] = newValue.stored }
  }

  private func pollAgain(_ wait: StepDeadlines.Wait, of group: RecordGroup) {
    nextPolls.remove(wait)
    guard let record = latestRecords[group.bytes].flatMap({ Record(stored: $0) }) else { return }
    var state = self[group]
    state.wait = nil
    state.ticket = queue.add(GroupedRecord(record: record, group: group))
    self[group] = state
    queue.resume()
  }

  /// Removes everything that is stored for a group, except its queued call. Returns the group's last state.
  @discardableResult
  private func forget(_ group: RecordGroup) -> LatestRecordState {
    let state = self[group]
    if let wait = state.wait { nextPolls.remove(wait) }
    if state.isRecordKept { latestRecords[group.bytes] = nil }
    if state.hasSeenItems { seenItems.removeAll(under: group.bytes) }
    groups[group.bytes] = nil
    failingGroups.remove(group)
    return state
  }

  private func start(_ caller: GroupedRecord, done: @escaping () -> Void) -> any Cancellable {
    let state = self[caller.group]
    let began = context.host.clock.streamTime(of: context.host.now)
    let memory = state.optionsHash == call.plugin.fingerprint ? state.memory : []
    return call.plugin.poll(caller.record, memory) { [weak self] result in
      self?.finish(caller, began: began, result: result)
      done()
    }
  }

  private func finish(_ caller: GroupedRecord, began: Instant, result: CallResult) {
    call.reportErrors(of: result, for: caller.record)
    let records: [Record]
    if repeats {
      var state = self[caller.group]
      records = newRecords(in: result, for: caller, state: &state)
      if result.failure == nil {
        state.memory = result.memory
        state.optionsHash = call.plugin.fingerprint
        failingGroups.remove(caller.group)
      } else {
        failingGroups.insert(caller.group)
      }
      if !state.isRecordKept { latestRecords[caller.group.bytes] = caller.record.stored }
      state.isRecordKept = true
      state.ticket = nil
      state.wait = nextPolls.add(caller.group, since: began)
      self[caller.group] = state
    } else {
      records = call.records(of: result, for: caller.record)
      forget(caller.group)
    }
    for record in records { context.emit(record, caller.group) }
  }

  /// The records for what was added or changed since the last poll for the same record.
  private func newRecords(in result: CallResult, for caller: GroupedRecord, state: inout LatestRecordState) -> [Record]
  {
    if result.failure != nil, call.plugin.placeholder != nil || call.into != nil {
      // A placeholder or a null now replaces the results. Forget them, so that the next success emits them again.
      if state.hasSeenItems { seenItems.removeAll(under: caller.group.bytes) }
      state.hasSeenItems = false
      state.listHash = nil
      state.memory = []
    }
    guard !result.isUnchanged else { return [] }
    var changed: [Record] = []
    if !call.emitsWholeList {
      changed = changes(among: result.items, group: caller.group)
      state.hasSeenItems = state.hasSeenItems || !result.items.isEmpty
    } else if result.failure == nil {
      let listHash = result.items.reduce(Digest(of: "")) { $0.followed(by: $1.id).followed(by: $1.watched) }
      guard listHash != state.listHash else { return [] }
      state.listHash = listHash
    }
    return call.records(of: result, items: changed, for: caller.record)
  }

  private func changes(among items: [HashedRecord], group: RecordGroup) -> [Record] {
    let keys = items.map { group.bytes + $0.id.bytes }
    let expiry = context.host.now + Self.remember
    var changed: [Record] = []
    for (item, (key, row)) in zip(items, zip(keys, seenItems.rows(keys))) {
      let watched = item.watched.bytes
      if row?.value != watched { changed.append(item.record.with(row == nil ? .added : .changed)) }
      // The row is kept a day longer than needed, so an unchanged item is written at most once a day.
      if row?.value != watched || row?.expires ?? 0 < expiry.unixMilliseconds {
        seenItems.put(key, watched, until: expiry + .seconds(86_400))
      }
    }
    return changed
  }
}
