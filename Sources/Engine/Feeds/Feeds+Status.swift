import Configuration
import Hashing

extension Feeds {
  /// Each feed's figures, summed over its `forEach` values, whichever node polls them.
  var status: JSON {
    .object(JSONObject(all.map { ($0.name, status(of: $0)) }))
  }

  /// One feed's state, with each failing `forEach` value and its error, in the order of the configuration.
  func details(ofFeed name: String) -> JSONObject? {
    guard let feed = all.first(where: { $0.name == name }) else { return nil }
    var summary = Summary()
    var errors: [Digest: String] = [:]
    forEachValue(of: feed) { digest, memory, nextAt in
      summary.add(memory, nextAt: nextAt)
      if memory.health == .failing { errors[digest] = memory.health.message(memory, feed.definition) }
    }
    let failing = feed.values.compactMap { each -> JSON? in
      guard let value = each?.value, let error = errors[each.digest] else { return .none }
      return ["each": runtime.log.secrets.masked(value), "error": .string(error)]
    }
    return [
      "feed": .string(name), "state": .string(summary.health.rawValue), "lastError": JSON(summary.lastError?.message),
      "failing": .array(failing),
    ]
  }

  private func status(of feed: Feed) -> JSON {
    var summary = Summary()
    forEachValue(of: feed) { _, memory, nextAt in summary.add(memory, nextAt: nextAt) }
    var status: JSONObject = [
      "plugin": .string(feed.definition.source.name), "state": .string(summary.health.rawValue),
      "polls": JSON(summary.polls), "failures": JSON(summary.failures), "records": JSON(summary.records),
      "lastError": JSON(summary.lastError?.message), "lastAt": JSON(summary.lastAt?.iso8601Milliseconds),
      "nextAt": JSON(summary.nextAt?.iso8601Milliseconds),
    ]
    if feed.definition.forEach != nil {
      status["each"] = JSON(feed.values.count)
      status["failing"] = JSON(summary.failingValues)
    }
    return .object(status)
  }

  /// Visits the values that this node polls, and then those of other nodes, whose memories it reads from the store.
  private func forEachValue(of feed: Feed, _ visit: (Digest, FeedMemory, _ nextAt: Instant?) -> Void) {
    for (digest, instance) in feed.instances { visit(digest, instance.memory, nextPoll(of: instance)) }
    guard feed.instances.count < feed.values.count else { return }
    let polledElsewhere = Set(feed.values.map(\.digest)).subtracting(feed.instances.keys)
    events.bufferedStore.forEachRow(of: feed.tables.memories) { key, row in
      guard let digest = Digest(bytes: key), polledElsewhere.contains(digest) else { return }
      let memory = FeedMemory(row.value)
      visit(digest, memory, nextPoll(of: feed, after: memory))
    }
  }

  private func nextPoll(of instance: FeedInstance) -> Instant? {
    switch instance.activity {
    case .waiting: return instance.next?.at
    case .due: return events.now
    case .retired: return nil
    case .polling(let poll):
      var memory = instance.memory
      memory.lastTurn = poll.turn
      return nextPoll(of: instance.feed, after: memory)
    }
  }

  private func nextPoll(of feed: Feed, after memory: FeedMemory) -> Instant? {
    Turns(schedule: feed.definition.schedule, memory: memory, phase: 0).next(now: events.now)
  }

  /// The figures of a feed's values, added up. The order in which they are added does not matter.
  private struct Summary {
    var polls = 0
    var failures = 0
    var records = 0
    var failingValues = 0
    var health = Health.ok
    var lastError: (at: Instant, message: String)?
    var lastAt: Instant?
    var nextAt: Instant?

    mutating func add(_ memory: FeedMemory, nextAt next: Instant?) {
      polls += memory.polls
      failures += memory.failures
      records += memory.records
      if memory.health == .failing { failingValues += 1 }
      if health != .failing && memory.health != .ok { health = memory.health }
      if let next { nextAt = min(next, nextAt ?? next) }
      guard let last = memory.lastTurn else { return }
      lastAt = max(last, lastAt ?? last)
      if let message = memory.lastError, lastError.map({ (last, message) > $0 }) ?? true { lastError = (last, message) }
    }
  }
}
