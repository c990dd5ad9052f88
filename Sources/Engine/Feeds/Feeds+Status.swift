import Configuration
import Hashing

extension Feeds {
  /// Each feed's figures, summed over its `forEach` values, whichever node polls them.
  var status: JSON {
    .object(JSONObject(all.map { ($0.name, status(of: $0)) }))
  }

  private func status(of feed: Feed) -> JSON {
    var sum = Summary()
    for instance in feed.instances.values { sum.add(instance.memory, nextAt: nextTime(of: instance)) }
    if feed.instances.count < feed.values.count {
      let others = Set(feed.values.map(\.digest)).subtracting(feed.instances.keys)
      session.bufferedStore.forEachRow(of: feed.tables.memories) { key, row in
        guard Digest(bytes: key).map(others.contains) == true else { return }
        let memory = FeedMemory(row.value)
        sum.add(
          memory, nextAt: Turns(schedule: feed.definition.schedule, memory: memory, phase: 0).next(now: session.now))
      }
    }
    var status: JSONObject = [
      "plugin": .string(feed.definition.source.name), "state": .string(sum.health.rawValue), "polls": JSON(sum.polls),
      "failures": JSON(sum.failures), "records": JSON(sum.records), "lastError": JSON(sum.lastError?.message),
      "lastAt": JSON(sum.lastAt?.iso8601Milliseconds), "nextAt": JSON(sum.nextAt?.iso8601Milliseconds),
    ]
    if feed.definition.forEach != nil {
      (status["each"], status["failing"]) = (JSON(feed.values.count), JSON(sum.failing))
    }
    return .object(status)
  }

  private func nextTime(of instance: FeedInstance) -> Instant? {
    switch instance.activity {
    case .waiting: return instance.next?.at
    case .due: return session.now
    case .retired: return nil
    case .polling(let poll):
      var memory = instance.memory
      memory.lastTurn = poll.turn
      return Turns(schedule: instance.feed.definition.schedule, memory: memory, phase: 0).next(now: session.now)
    }
  }

  private struct Summary {
    var polls = 0
    var failures = 0
    var records = 0
    var failing = 0
    var health = Health.ok
    var lastError: (message: String, at: Instant)?
    var lastAt: Instant?
    var nextAt: Instant?

    mutating func add(_ memory: FeedMemory, nextAt next: Instant?) {
      (polls, failures, records) = (polls + memory.polls, failures + memory.failures, records + memory.records)
      if memory.health == .failing { failing += 1 }
      if health != .failing && memory.health != .ok { health = memory.health }
      if let next { nextAt = min(next, nextAt ?? next) }
      guard let last = memory.lastTurn else { return }
      lastAt = max(last, lastAt ?? last)
      if let message = memory.lastError, last >= lastError?.at ?? last { lastError = (message, last) }
    }
  }
}
