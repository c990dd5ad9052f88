import Configuration
import Hashing
import Store
import Streams

/// One poll of a feed: it takes the pages through change detection, and writes the feed's memory at the end.
final class FeedPoll {
  private unowned let session: Session
  private unowned let instance: FeedInstance
  private let feed: Feed
  let turn: Instant
  private var poll: Poll?
  private var detector: ChangeDetector
  /// `firstRun: skip` is in force.
  private let isSilent: Bool
  private var list: (ids: Digest, values: Digest, records: [Record]) = (Digest(of: ""), Digest(of: ""), [])
  /// Items that could not be read: those whose id is known, and how many others.
  private var unreadIDs: [Digest] = []
  private var unread = 0
  private var emitted = 0

  init(_ instance: FeedInstance, turn: Instant, in session: Session, then ended: @escaping (_ emitted: Int) -> Void) {
    (self.session, self.instance, feed, self.turn) = (session, instance, instance.feed, turn)
    let definition = feed.definition
    detector = ChangeDetector(
      feed: feed, each: instance.key, hasLostIDs: instance.memory.hasLostIDs, bufferedStore: session.bufferedStore,
      now: session.now)
    isSilent = definition.skipsFirstRun && !instance.memory.isPrimed && !feed.behavior.lifetime.runsOn
    let order = PollJob(
      source: definition.source, name: definition.name, began: session.now, plugin: feed.plugin,
      memory: instance.memory.source,
      each: instance.each, filter: definition.filter, addsRaw: definition.addsRaw,
      meaning: feed.meaning?.followed(by: Digest(of: instance.each?.value ?? .null)))
    session.runtime.observer?(.began(feed: definition.name, at: session.now))
    poll = session.startPoll(order) { [self] poll, events in
      session.event {
        for event in events {
          switch event {
          case .page(let page): take(page)
          case .end(let end):
            take(end)
            return ended(emitted)
          }
        }
        saveProgress()
        session.whenThereIsRoom { poll.askForPage() }
      }
    }
  }

  func cancel() { poll.take()?.cancel() }

  private func take(_ page: HashedPage) {
    for error in page.errors {
      if let id = error.itemID { unreadIDs.append(Digest(of: id)) } else { unread += 1 }
    }
    for error in page.errors.capped { session.errors.report(error, of: instance, count: 1, endsPoll: false) }
    let isSnapshot = feed.definition.emit == .snapshot
    detector.judge(page.sightings, at: session.now) { sighting, change in
      if isSnapshot {
        (list.ids, list.values) = (list.ids.followed(by: sighting.id), list.values.followed(by: sighting.watched))
        list.records.append(sighting.record.with(change))
      } else if feed.emits(change) {
        emit(change == .added ? sighting.record : sighting.record.with(change))
      }
    }
    instance.memory.hasLostIDs = detector.hasLostIDs
    // The seen ids no longer stand for the reply of the last complete poll, should this one fail.
    if detector.hasWritten { instance.memory.source.validators?.reply = 0 }
  }

  /// Keeps the memory in step with a page that is not the last.
  private func saveProgress() {
    if feed.behavior.lifetime.runsOn {
      instance.memory.source.lastSuccess = session.now
      noteSuccess()
      session.feeds.checkHealth(of: instance)
    }
    session.feeds.save(instance)
  }

  private func take(_ end: PollEnd) {
    poll = nil
    instance.memory.polls += 1
    (instance.memory.lastTurn, instance.memory.options) = (turn, feed.definition.source.fingerprint.low)
    instance.memory.host = end.host ?? instance.memory.host
    switch end.outcome {
    case .failed(let error): fail(error)
    case .complete: completeList()
    case .unchanged where feed.emits(.unchanged):
      for record in detector.presentRecords() { emit(record, again: .unchanged) }
    case .unchanged, .unfinished: break
    }
    if end.failure == nil {
      (instance.memory.source, instance.memory.requests) = (end.memory, end.requests)
      noteSuccess()
    }
    session.feeds.checkHealth(of: instance)
    session.feeds.save(instance)
    session.runtime.observer?(.ended(feed: feed.name, requests: end.requests, records: emitted, failure: end.failure))
  }

  private func completeList() {
    let reportsRemovals = feed.emits(.removed) && !isSilent
    // A new fault may be a reply that was cut off, which hides any number of items. One that stays hides only itself.
    let hidden = unread > instance.memory.unread ? .max : unread
    instance.memory.unread = unread
    detector.finish(
      keeping: unreadIDs, unread: hidden, removed: reportsRemovals ? { self.emit($0, again: .removed) } : nil)
    (instance.memory.hasLostIDs, instance.memory.isPrimed) = (detector.hasLostIDs, true)
    guard feed.definition.emit == .snapshot else { return }
    let digest = ListDigest(ids: list.ids.low, values: list.values.low, watch: feed.watchDigest)
    if digest.differs(from: instance.memory.list) {
      let record = Record(snapshot: list.records, feed: feed.name, plugin: feed.definition.source.name, at: session.now)
      emit(withEach(record))
    }
    instance.memory.list = digest
  }

  private func fail(_ error: FetchError) {
    instance.memory.failures += 1
    instance.memory.failuresInARow += 1
    instance.memory.failingSince = instance.memory.failingSince ?? session.now
    instance.memory.lastError = session.errors.report(
      error, of: instance, count: instance.memory.failuresInARow, endsPoll: true)
    guard let fields = feed.definition.source.replaceError else { return }
    let record = Record(placeholder: fields, feed: feed.name, plugin: feed.definition.source.name, at: session.now)
    session.publish(withEach(record), from: feed.name)
  }

  private func noteSuccess() {
    if instance.memory.failuresInARow > 0 { session.errors.noteRecovery(of: instance) }
    (instance.memory.failuresInARow, instance.memory.failingSince, instance.memory.lastError) = (0, nil, nil)
  }

  private func withEach(_ record: Record) -> Record {
    var record = record
    record[extra: .each] = instance.each?.value
    return record
  }

  private func emit(_ kept: Record, again change: Change) {
    var record = kept.with(change)
    record[.fetchedAt] = .string(session.now.iso8601Milliseconds)
    emit(record)
  }

  private func emit(_ record: Record) {
    guard !isSilent else { return }
    emitted += 1
    instance.memory.records += 1
    instance.memory.lastRecord = session.now
    session.publish(record, from: feed.name)
  }
}
