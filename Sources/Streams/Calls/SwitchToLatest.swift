import Configuration
import Hashing
import Platform

/// The `switchToLatest` step: a call for the latest record of each group, and with `every`, a feed of it.
final class SwitchToLatest: TimedStage {
  /// The calls of different groups that may be under way at once.
  private static let maxConcurrent = 256
  /// How long an item is known after it was last listed, as for a feed.
  private static let remember = Duration.seconds(90 * 86_400)

  let queue: CallQueue
  private let definition: CallDefinition
  private let repeats: Bool
  private let context: StreamContext
  private let next: Downstream
  private let timetable: StepDeadlines
  private let groups: Table
  private let latest: Table
  private let seen: Table
  /// Calls start in an event of their own, so that of a page's records only the last makes a request.
  private var queuedAt: Instant?

  init(_ definition: CallDefinition, every: Duration?, at place: StepStorage, _ next: @escaping Downstream) {
    (self.definition, repeats, context, self.next) = (definition, every != nil, place.context, next)
    (groups, latest, seen) = (place.table(.groups), place.table(.cells), place.table(.seen))
    timetable = StepDeadlines(place) { start in every.map { start + $0 } }
    queue = CallQueue(at: place, maxConcurrent: Self.maxConcurrent)
    queue.start = { [weak self] in self?.start($0, done: $1) }
  }

  var deadline: Instant? { queuedAt ?? timetable.first?.deadline }
  var flushableDeadline: Instant? { queuedAt }

  func receive(_ record: Record, group: Group) {
    if let ticket = forget(group).ticket { queue.remove(ticket) }
    self[group] = Following(ticket: queue.add(Grouped(record: record, group: group)))
    queuedAt = context.host.now
  }

  func fire() {
    if queuedAt.take() == nil, let first = timetable.first {
      timetable.remove(first.wait)
      guard let record = latest[first.group.bytes].flatMap({ Record(stored: $0) }) else { return }
      var following = self[first.group]
      (following.wait, following.ticket) = (nil, queue.add(Grouped(record: record, group: first.group)))
      self[first.group] = following
    }
    queue.resume()
  }

  private subscript(group: Group) -> Following {
    get { groups[group.bytes].flatMap { Following(stored: $0[...]) } ?? Following() }
    set { groups[group.bytes] = newValue.stored }
  }

  /// Removes all that is known about a group's record but its call, and returns what that was.
  @discardableResult
  private func forget(_ group: Group) -> Following {
    let old = self[group]
    if let wait = old.wait { timetable.remove(wait) }
    if old.isRecordKept { latest[group.bytes] = nil }
    if old.hasSeenItems { seen.removeAll(under: group.bytes) }
    groups[group.bytes] = nil
    return old
  }

  private func start(_ call: Grouped, done: @escaping () -> Void) -> any Cancellable {
    let (following, began) = (self[call.group], context.host.now)
    let memory = following.options == definition.source.fingerprint ? following.memory : []
    return context.host.call(definition.source, for: call.record, stream: context.name, memory: memory) { [weak self] in
      self?.finish(call, began: began, result: $0)
      done()
    }
  }

  private func finish(_ call: Grouped, began: Instant, result: CallResult) {
    context.reportFaults(of: result, for: call.record)
    var records: [Record] = []
    if repeats {
      var following = self[call.group]
      records = news(in: result, for: call, &following)
      if result.failure == nil {
        (following.memory, following.options) = (result.memory, definition.source.fingerprint)
      }
      (following.ticket, following.wait) = (nil, timetable.add(call.group, since: began))
      if !exchange(&following.isRecordKept, with: true) { latest[call.group.bytes] = call.record.stored }
      self[call.group] = following
    } else {
      records = definition.records(of: result, fresh: result.items.map(\.record), for: call.record, in: context)
      forget(call.group)
    }
    for record in records { next(record, call.group) }
  }

  /// The records for what is added or changed since the last poll for the same record.
  private func news(in result: CallResult, for call: Grouped, _ following: inout Following) -> [Record] {
    if result.failure != nil, definition.source.replaceError != nil || definition.into != nil {
      // What stands in for the results must give way to them again, even if they have not changed.
      if following.hasSeenItems { seen.removeAll(under: call.group.bytes) }
      (following.hasSeenItems, following.list, following.memory) = (false, nil, [])
    }
    guard !result.isUnchanged else { return [] }
    var fresh: [Record] = []
    if !definition.gathers {
      fresh = changes(among: result.items, group: call.group)
      following.hasSeenItems = following.hasSeenItems || !result.items.isEmpty
    } else if result.failure == nil {
      let list = result.items.reduce(Digest(of: "")) { $0.followed(by: $1.id).followed(by: $1.watched) }
      guard exchange(&following.list, with: list) != list else { return [] }
    }
    return definition.records(of: result, fresh: fresh, for: call.record, in: context)
  }

  private func changes(among items: [HashedRecord], group: Group) -> [Record] {
    let keys = items.map { group.bytes + $0.id.bytes }
    let expiry = context.host.now + Self.remember
    var fresh: [Record] = []
    for (item, (key, row)) in zip(items, zip(keys, seen.rows(keys))) {
      let watched = item.watched.bytes
      if row?.value != watched { fresh.append(item.record.with(row == nil ? .added : .changed)) }
      // A day to spare means that an unchanged item is written once a day at most.
      if row?.value != watched || row?.expires ?? 0 < expiry.unixMilliseconds {
        seen.put(key, watched, until: expiry + .seconds(86_400))
      }
    }
    return fresh
  }
}
