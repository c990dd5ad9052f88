import Configuration
import Hashing
import Store
import Streams

/// One poll of a feed. It takes the pages through change detection, and updates the feed's memory.
final class FeedPoll {
  /// The time from which the next poll is counted.
  var turn: Instant
  var began: Instant
  /// The number of records that it has emitted.
  private(set) var emitted = 0

  private unowned let instance: FeedInstance
  private let feed: Feed
  private let events: EventRunner
  private let router: RecordRouter
  private let errors: ErrorReporter
  private var poll: Poll?
  private var detector: ChangeDetector
  /// Whether `firstRun: skip` holds back this poll's records.
  private let isSilent: Bool
  /// Whether it goes on from where the last poll stopped, and so does not see the start of the list.
  private let isResumed: Bool
  private var snapshot = Snapshot()
  /// The ids of items that could not be read, and the number of those whose id could not be read either.
  private var unreadIDs: [Digest] = []
  private var unreadWithoutID = 0

  /// Starts the poll.
  ///
  /// - Parameter onProgress: is called whenever the instance's memory has changed. The last call has the poll's end.
  init(
    _ instance: FeedInstance, turn: Instant, polls: PollRunner, router: RecordRouter, errors: ErrorReporter,
    onProgress: @escaping (FeedPoll, PollEnd?) -> Void
  ) {
    self.instance = instance
    self.turn = turn
    self.router = router
    self.errors = errors
    feed = instance.feed
    events = polls.events
    began = events.now
    let definition = feed.definition
    detector = ChangeDetector(
      feed: feed, each: instance.key, hasLostIDs: instance.memory.hasLostIDs, bufferedStore: events.bufferedStore,
      configuredSecrets: polls.configuredSecrets)
    isSilent = definition.skipsFirstRun && !instance.memory.isPrimed && !feed.behavior.lifetime.runsOn
    let job = PollJob(
      source: definition.source, name: definition.name, began: began, plugin: feed.plugin,
      memory: instance.memory.source, each: instance.each, filter: definition.filter, addsRaw: definition.addsRaw,
      meaning: feed.meaning?.followed(by: Digest(of: instance.each?.value ?? .null)))
    isResumed = !job.memory.position.isNull && job.keepsCursor
    poll = polls.start(job) { [self] poll, pollEvents in
      events.run {
        for event in pollEvents {
          switch event {
          case .page(let page): take(page)
          case .end(let end):
            take(end)
            return onProgress(self, end)
          }
        }
        // A source that runs on has no end, so each of its pages counts as a success.
        if feed.behavior.lifetime.runsOn {
          instance.memory.source.lastSuccess = events.now
          instance.memory.lastSuccess = events.now
          endRunOfFailures()
        }
        onProgress(self, nil)
        router.graph.whenReady(forFeed: feed.name, each: instance.each?.value, poll.askForPageWhenThereIsRoom)
      }
    }
  }

  func cancel() { poll.take()?.cancel() }

  private func take(_ page: HashedPage) {
    for error in page.errors {
      if let id = error.itemID { unreadIDs.append(Digest(of: id)) } else { unreadWithoutID += 1 }
    }
    for error in page.cappedErrors { errors.reportItem(error, of: instance) }
    let isSnapshot = feed.definition.emit == .snapshot
    let conflictingIDs = detector.compare(page, at: events.now) { item, hints, change in
      if isSnapshot {
        snapshot.add(item, hints, change)
      } else if feed.emits(change) {
        emit(change == .added ? item.record : item.record.with(change))
      }
    }
    errors.logOnce(page.notices(withConflictingIDs: conflictingIDs), about: instance.label)
    instance.memory.hasLostIDs = detector.hasLostIDs
    // If this poll fails, the seen ids no longer match the last complete reply, so that reply must be read again.
    if detector.hasWritten { instance.memory.source.validators?.reply = 0 }
  }

  private func take(_ end: PollEnd) {
    poll = nil
    instance.memory.polls += 1
    instance.memory.lastTurn = turn
    instance.memory.options = feed.definition.source.fingerprint.low
    instance.memory.host = end.host ?? instance.memory.host
    errors.logOnce(end.notices, about: instance.label)
    switch end.outcome {
    case .failed(let error):
      return fail(error, isAtFirstRequest: end.requests == 1)
    case .complete:
      completeList(coverage: isResumed ? .partial : end.coverage)
      instance.memory.lastSuccess = began
    case .unchanged:
      if feed.emits(.unchanged) {
        for record in detector.presentRecords() { emit(record, again: .unchanged) }
      }
      instance.memory.lastSuccess = began
    case .unfinished:
      break
    }
    instance.memory.source = end.memory
    // The clock may have been set back during the poll.
    instance.memory.source.lastSuccess = end.memory.lastSuccess.map { min($0, began) }
    instance.memory.requests = end.requests
    endRunOfFailures()
  }

  private func completeList(coverage: PollEnd.Coverage) {
    let missing = detector.missingItems(except: unreadIDs)
    // An item without a readable id may be any of the missing ones, unless it was already there when none was missing.
    let mayHideMissingIDs = !missing.isEmpty && unreadWithoutID > instance.memory.harmlessUnreadItems
    if !mayHideMissingIDs { instance.memory.harmlessUnreadItems = unreadWithoutID }
    if !feed.emits(.removed) || isSilent {
      detector.moveToGone(missing, at: events.now)
    } else if mayHideMissingIDs {
      errors.logOnce(
        ["no item is reported as removed while items without a readable id may hide it"], about: instance.label)
    } else if coverage != .partial {
      let removed = detector.remove(missing, onlyIfMissedBefore: coverage == .paged, at: events.now)
      for record in removed { emit(record, again: .removed) }
    }
    instance.memory.hasLostIDs = detector.hasLostIDs
    instance.memory.isPrimed = true
    guard feed.definition.emit == .snapshot else { return }
    let digest = snapshot.hashes.digest(watch: feed.watchDigest)
    let formerDigest = snapshot.formerHashes.digest(watch: feed.watchDigest)
    if digest.differs(from: instance.memory.list) && formerDigest.differs(from: instance.memory.list) {
      let plugin = feed.definition.source.name
      emit(withEach(Record(snapshot: snapshot.records, feed: feed.name, plugin: plugin, at: events.now)))
    }
    instance.memory.list = digest
  }

  private func fail(_ error: FetchError, isAtFirstRequest: Bool) {
    instance.memory.failures += 1
    instance.memory.failuresInARow += 1
    instance.memory.failingSince = instance.memory.failingSince ?? events.now
    instance.memory.goneInARow = error.status == 410 && isAtFirstRequest ? instance.memory.goneInARow + 1 : 0
    instance.memory.lastError = errors.reportFailedPoll(error, of: instance)
    guard let fields = feed.definition.source.replaceError else { return }
    let record = Record(placeholder: fields, feed: feed.name, plugin: feed.definition.source.name, at: events.now)
    router.publish(withEach(record), from: feed.name)
  }

  private func endRunOfFailures() {
    guard instance.memory.failuresInARow > 0 else { return }
    errors.noteRecovery(of: instance)
    instance.memory.failuresInARow = 0
    instance.memory.goneInARow = 0
    instance.memory.failingSince = nil
    instance.memory.lastError = nil
  }

  private func withEach(_ record: Record) -> Record {
    var record = record
    record[extra: .each] = instance.each?.value
    return record
  }

  private func emit(_ stored: Record, again change: Change) {
    var record = stored.with(change)
    record[.fetchedAt] = .string(events.now.iso8601Milliseconds)
    emit(record)
  }

  private func emit(_ record: Record) {
    guard !isSilent else { return }
    emitted += 1
    instance.memory.records += 1
    instance.memory.lastRecord = events.now
    router.publish(record, from: feed.name)
  }
}

/// The whole list of a poll, for `emit: snapshot`.
private struct Snapshot {
  struct Hashes {
    private var ids = Digest(of: "")
    private var values = Digest(of: "")

    mutating func add(id: Digest, watched: Digest) {
      ids = ids.followed(by: id)
      values = values.followed(by: watched)
    }

    func digest(watch: UInt64) -> ListDigest { ListDigest(ids: ids.low, values: values.low, watch: watch) }
  }

  private(set) var records: [Record] = []
  private(set) var hashes = Hashes()
  /// The hashes that the first release would have stored: see `IdentityHints.former`.
  private(set) var formerHashes = Hashes()

  mutating func add(_ item: HashedRecord, _ hints: IdentityHints?, _ change: Change) {
    records.append(item.record.with(change))
    hashes.add(id: item.id, watched: item.watched)
    formerHashes.add(id: hints?.former?.id ?? item.id, watched: hints?.former?.watched ?? item.watched)
  }
}
