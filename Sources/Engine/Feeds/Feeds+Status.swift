import Configuration
import Hashing

extension Feeds {
  /// Each feed's figures, summed over its `forEach` values, whichever node polls them.
  var status: JSON {
    .object(JSONObject(all.map { ($0.name, status(of: $0)) }))
  }

  /// One feed's state, with its last polls and its failing values.
  func details(ofFeed name: String) -> JSONObject? {
    guard let feed = all.first(where: { $0.name == name }) else { return nil }
    return StoredFeeds.status(
      of: feed.definition, family: valueKeeper.family, budgets: quotas.budgets, in: events.bufferedStore,
      secrets: runtime.log.secrets)
  }

  private func status(of feed: Feed) -> JSON {
    var summary = FeedSummary()
    for instance in feed.instances.values { summary.add(instance.memory, nextAt: nextPoll(of: instance)) }
    let polledElsewhere = keysPolledElsewhere(of: feed)
    if !polledElsewhere.isEmpty {
      events.bufferedStore.forEachRow(of: feed.tables.memories) { key, row in
        guard let digest = Digest(bytes: key), polledElsewhere.contains(digest) else { return }
        let memory = FeedMemory(row.value)
        summary.add(memory, nextAt: feed.isPaused ? nil : nextPoll(of: feed, after: memory))
      }
    }
    let seconds = max((events.scheduler.uptime - feed.countedSince).inSeconds, 60)
    var status: JSONObject = [
      "plugin": .string(feed.definition.source.name), "state": summary.state(isPaused: feed.isPaused),
      "polls": JSON(summary.polls), "failures": JSON(summary.failures), "records": JSON(summary.records),
      "lastError": JSON(summary.lastError?.message), "lastAt": JSON(summary.lastAt?.iso8601Milliseconds),
      "nextAt": JSON(summary.nextAt?.iso8601Milliseconds),
    ]
    if feed.definition.forEach != nil {
      status["each"] = JSON(feed.instances.count + polledElsewhere.count)
      status["failing"] = JSON(summary.failingValues)
    }
    status["perHour"] = JSON((Double(feed.recordsCounted) * 36_000 / seconds).rounded() / 10)
    return .object(status)
  }

  /// The values that other nodes poll. Their memories must be read from the store.
  private func keysPolledElsewhere(of feed: Feed) -> Set<Digest> {
    guard !valueKeeper.share.isWhole else { return [] }
    var keys = Set(feed.values.map(\.digest))
    valueKeeper.forEachValue(of: feed.name) { keys.insert($0.digest) }
    return keys.subtracting(feed.instances.keys)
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
    guard !feed.behavior.lifetime.isPush else { return nil }
    return Turns(schedule: feed.definition.schedule, memory: memory, phase: 0).next(now: events.now)
  }
}
