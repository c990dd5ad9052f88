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
  /// Whether this is a source that pushes, and it has said that it is connected.
  var isConnected: Bool { feed.behavior.lifetime.isPush && pageCount > 0 }

  private unowned let instance: FeedInstance
  private let feed: Feed
  /// The instance's value, with its parent record if it has one.
  private let each: FeedDefinition.Each?
  private let parentVersion: UInt64
  private let events: EventRunner
  private let polls: PollRunner
  private let router: RecordRouter
  private let errors: ErrorReporter
  private let onProgress: (FeedPoll, PollEnd?) -> Void
  private var poll: Poll?
  private var isCancelled = false
  /// Whether a pause has kept it from asking for the next page.
  private var isPageOwed = false
  private var pageCount = 0
  private var itemCount = 0
  /// Set if feeds below this one have yet to be offered all its items: those feeds, and the ids of this poll.
  private var offer: (followers: [UInt64], ids: Set<Digest>)?
  private var detector: ChangeDetector
  /// Whether `firstRun: skip` holds back this poll's records.
  private let isSilent: Bool
  /// Whether it goes on from where the last poll stopped, and so does not see the start of the list.
  private let isResumed: Bool
  private var faults = ItemFaults()
  private var snapshot = Snapshot()
  /// The ids of items that could not be read, and the number of those whose id could not be read either.
  private var unreadIDs: [Digest] = []
  private var unreadWithoutID = 0

  /// Starts the poll.
  ///
  /// - Parameter onProgress: is called whenever the instance's memory has changed. The last call has the poll's end.
  init(
    _ instance: FeedInstance, each: FeedDefinition.Each?, turn: Instant, polls: PollRunner, router: RecordRouter,
    errors: ErrorReporter,
    onProgress: @escaping (FeedPoll, PollEnd?) -> Void
  ) {
    self.instance = instance
    self.each = each
    self.turn = turn
    self.polls = polls
    self.router = router
    self.errors = errors
    self.onProgress = onProgress
    feed = instance.feed
    parentVersion = instance.parentVersion
    events = polls.events
    began = events.now
    detector = ChangeDetector(
      for: instance, bufferedStore: events.bufferedStore, configuredSecrets: polls.configuredSecrets)
    isSilent = feed.definition.skipsFirstRun && !instance.memory.isPrimed && !feed.behavior.lifetime.runsOn
    var job = PollJob(
      settings: feed.pollSettings, began: began, memory: instance.memory.source, each: each,
      meaning: feed.meaning?.followed(by: Digest(of: each?.variable ?? .null)),
      hasHistory: instance.mayHaveStoredIDs || feed.behavior.lifetime.runsOn)
    isResumed = !job.memory.position.isNull && job.keepsCursor
    job.pageForm = pageForm
    job.isEachFetched = each?.parent != nil
    // The parent record may have been removed and added again, and the values below this one were removed with it.
    if instance.hasNewParent { instance.memory.followers = [] }
    if instance.hasNewFollowers {
      offer = (feed.followers, [])
      job.memory.validators = nil
    }
    poll = polls.start(job) { [self] poll, pollEvents in events.run { take(pollEvents, of: poll) } }
  }

  func cancel() {
    isCancelled = true
    poll.take()?.cancel()
  }

  /// Has the worker write the records for the journal if most of them will go there, and not through streams.
  private var pageForm: PollJob.PageForm {
    let behavior = feed.behavior
    let areItemsLikelyNew =
      !instance.mayHaveStoredIDs || behavior.isIncremental || behavior.emitsEveryItem || behavior.lifetime.runsOn
    guard areItemsLikelyNew, !isSilent, feed.emits(.added), goesOnlyToJournal else { return .records }
    return feed.keepsRecords ? .both : .journalBodies
  }

  private var goesOnlyToJournal: Bool {
    router.isJournaled(feed.name) && !router.namesReadByStreams.contains(feed.name) && feed.followers.isEmpty
  }

  private func take(_ pollEvents: [PollEvent], of poll: Poll) {
    // The receipts must wait for the commit that holds the instance's memory, which is saved last.
    defer { settleReceipts(of: pollEvents) }
    for event in pollEvents {
      switch event {
      case .page(let page): take(page)
      case .end(let end): return take(end)
      }
    }
    // A source that runs on has no end, so each of its pages counts as a success.
    if feed.behavior.lifetime.runsOn {
      instance.memory.source.lastSuccess = events.now
      instance.memory.lastSuccess = events.now
      endRunOfFailures()
    }
    onProgress(self, nil)
    if feed.isPaused { isPageOwed = true } else { whenThereIsRoom(poll.askForPage) }
  }

  /// Goes on after its feed's pause.
  func resume() {
    if exchange(&isPageOwed, with: false), let poll { whenThereIsRoom(poll.askForPage) }
  }

  private func settleReceipts(of pollEvents: [PollEvent]) {
    for case .page(let page) in pollEvents {
      guard let receipt = page.receipt else { continue }
      events.whenStored { receipt.settle(isStored: $0 == nil) }
    }
  }

  private func whenThereIsRoom(_ action: @escaping () -> Void) {
    router.whenReady(forFeed: feed.name, each: instance.each?.value) { [backpressure = polls.backpressure] in
      backpressure.whenThereIsRoom(action)
    }
  }

  // MARK: Pages

  private func take(_ page: HashedPage) {
    pageCount += 1
    itemCount += page.itemCount
    // A source that runs on may never end, but `check --state` must know its options to recognize a rename.
    if feed.behavior.lifetime.runsOn { instance.memory.options = feed.definition.source.fingerprint.low }
    if var checkpoint = page.checkpoint {
      checkpoint.lastSuccess = instance.memory.source.lastSuccess
      instance.memory.source = checkpoint
    }
    for error in page.errors where !feed.behavior.lifetime.runsOn {
      if let id = error.itemID { unreadIDs.append(Digest(of: id)) } else { unreadWithoutID += 1 }
    }
    for error in faults.add(page.errors) { errors.reportItem(error, of: instance) }
    let isSnapshot = feed.definition.emit == .snapshot
    let listsUnchanged = isSnapshot || feed.emits(.unchanged) || offer != nil
    let changes = detector.compare(page, at: events.now, listsUnchanged: listsUnchanged)
    if isSnapshot {
      for item in changes.items { snapshot.add(item, as: record(of: item, in: page), of: page) }
    } else {
      if !isSilent { emit(changes.items, of: page) }
      if offer != nil { offerToFollowers(changes.items, of: page) }
    }
    errors.logOnce(page.warnings, about: instance.label)
    faults.add(conflictingIDs: changes.conflictingIDs)
    if feed.behavior.lifetime.runsOn { reportRemainingFaults() }
    instance.memory.hasLostIDs = detector.hasLostIDs
    if detector.hasWritten { noteThatIDsHaveChanged() }
    polls.free(page, of: feed.name)
  }

  private func emit(_ items: [ChangeDetector.ItemChange], of page: HashedPage) {
    let name = feed.name
    let emitsAdded = feed.emits(.added)
    let entries = !items.isEmpty && goesOnlyToJournal ? page.contents.entries : []
    if emitsAdded && items.count == entries.count && items.allSatisfy(\.isAddedUnderOwnID) {
      if !items.isEmpty { router.publish(entries) }
      return noteEmitted(items.count)
    }
    let wanted = items.filter { $0.change == .added ? emitsAdded : feed.emits($0.change) }
    if wanted.count > 1, entries.isEmpty, router.graph.prefetches(from: name) {
      router.graph.prefetch(for: wanted.map { (name, page.record(at: $0.index, id: $0.newID)) })
    }
    for item in wanted {
      if item.isAddedUnderOwnID && !entries.isEmpty {
        router.publish(entries[item.index])
      } else {
        publish(record(of: item, in: page))
      }
    }
    noteEmitted(wanted.count)
  }

  private func offerToFollowers(_ items: [ChangeDetector.ItemChange], of page: HashedPage) {
    for item in items {
      let record = page.record(at: item.index, id: item.newID)
      if feed.emits(.removed) && !feed.behavior.lifetime.runsOn { offer?.ids.insert(Digest(of: record.id)) }
      if isSilent || !feed.emits(item.change) { router.valueKeeper.offer(record, from: feed.name) }
    }
  }

  private func record(of item: ChangeDetector.ItemChange, in page: HashedPage) -> Record {
    var record = page.record(at: item.index, id: item.newID)
    if let previous = item.previous {
      if feed.definition.addsPrevious { record[extra: .previous] = previous }
      if feed.definition.addsDiff { record[extra: .diff] = Record(json: previous).map(record.diff) ?? JSON.null }
    }
    return item.change == .added ? record : record.with(item.change)
  }

  private func reportRemainingFaults() {
    if let remainder = faults.remainder { errors.reportItem(remainder, of: instance) }
    errors.logOnce(faults.notices, about: instance.label)
    faults = ItemFaults()
  }

  private func noteThatIDsHaveChanged() {
    instance.mayHaveStoredIDs = true
    // If this poll fails, the seen ids no longer match the last complete reply, so that reply must be read again.
    instance.memory.source.validators?.reply = 0
  }

  // MARK: The end

  private func take(_ end: PollEnd) {
    poll = nil
    reportRemainingFaults()
    errors.logOnce(end.notices, about: instance.label)
    if case .unchanged = end.outcome, feed.emits(.unchanged) {
      for record in detector.presentRecords() { emit(record, again: .unchanged) }
    }
    guard case .complete = end.outcome else { return sweep(missing: .keep, before: end) }
    let rule = ruleForMissingIDs(coverage: isResumed ? .partial : end.coverage)
    // A follower that was away has missed the removals of that time.
    if let offer, reportsRemovals, !feed.behavior.lifetime.runsOn, rule == .drop {
      let key = each.map { FeedDefinition.Each(polls.configuredSecrets.masked($0.value)).key }
      router.valueKeeper.removeValues(of: feed.name, each: key, except: offer.ids.union(unreadIDs))
    }
    sweep(missing: rule, before: end)
  }

  private var reportsRemovals: Bool { feed.emits(.removed) && !isSilent }

  private func ruleForMissingIDs(coverage: PollEnd.Coverage) -> PresentIDs.MissingRule {
    // An item without a readable id may be any of the missing ones, unless it was already there when none was missing.
    let mayHideMissingIDs =
      detector.hasMissingIDs(except: unreadIDs) && unreadWithoutID > instance.memory.harmlessUnreadItems
    if !mayHideMissingIDs { instance.memory.harmlessUnreadItems = unreadWithoutID }
    guard reportsRemovals else { return .drop }
    guard !mayHideMissingIDs else {
      let notice = "no item is reported as removed while items without a readable id may hide it"
      errors.logOnce([notice], about: instance.label)
      return .keep
    }
    return switch coverage {
    case .whole: .drop
    case .paged: .dropIfMissedBefore
    case .partial: .keep
    }
  }

  /// Lets the missing ids leave, and then ends the poll. A large feed takes several turns, so that its changes can be
  /// committed in between.
  private func sweep(missing rule: PresentIDs.MissingRule, before end: PollEnd) {
    guard !isCancelled else { return }
    if !detector.isSwept {
      for record in detector.sweep(missing: rule, reportsRemovals: reportsRemovals, at: events.now) {
        emit(record, again: .removed)
      }
      instance.memory.hasLostIDs = detector.hasLostIDs
    }
    guard !detector.isSwept else { return finish(end) }
    noteThatIDsHaveChanged()
    onProgress(self, nil)
    whenThereIsRoom { [self] in sweep(missing: rule, before: end) }
  }

  private func finish(_ end: PollEnd) {
    defer {
      addToHistory(end)
      onProgress(self, end)
    }
    instance.memory.polls += 1
    instance.memory.parentVersion = parentVersion
    instance.memory.lastTurn = turn
    instance.memory.options = feed.definition.source.fingerprint.low
    instance.memory.host = end.host ?? instance.memory.host
    switch end.outcome {
    case .failed(let error):
      return fail(error, isAtFirstRequest: end.requests == 1)
    case .complete:
      instance.memory.isPrimed = true
      if let offer { instance.memory.followers = offer.followers.filter { feed.followers.contains($0) } }
      instance.memory.lastSuccess = began
      if feed.definition.emit == .snapshot { emitSnapshotIfChanged() }
    case .unchanged:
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

  private func addToHistory(_ end: PollEnd) {
    let outcome: PollHistory.Entry.Outcome =
      switch end.outcome {
      case .complete, .unfinished: .ok
      case .unchanged: .unchanged
      case .failed: .failed
      }
    let entry = PollHistory.Entry(
      beganAt: began, duration: max(events.now - began, .zero), outcome: outcome, pages: pageCount, items: itemCount,
      records: emitted, error: instance.memory.lastError)
    instance.memory.history.add(entry, droppingBefore: feed.notePoll(beganAt: began))
  }

  private func emitSnapshotIfChanged() {
    let digest = snapshot.hashes.digest(watch: feed.watchDigest)
    let formerDigest = snapshot.formerHashes.digest(watch: feed.watchDigest)
    let hasChanged = digest.differs(from: instance.memory.list) && formerDigest.differs(from: instance.memory.list)
    instance.memory.list = digest
    guard hasChanged || offer != nil else { return }
    let plugin = feed.definition.source.name
    let record = withEach(Record(snapshot: snapshot.records, feed: feed.name, plugin: plugin, at: events.now))
    if hasChanged { emit(record) }
    if offer != nil { router.valueKeeper.offer(record, from: feed.name) }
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
    record[extra: .each] = each?.value
    if let parent = each?.parent { record[extra: .parent] = parent[.id] }
    return record
  }

  private func emit(_ stored: Record, again change: Change) {
    var record = stored.with(change)
    // The record may have been stored under the feed's former name.
    record[.stream] = .string(feed.name)
    record[.feed] = .string(feed.name)
    record[.fetchedAt] = .string(events.now.iso8601Milliseconds)
    emit(record)
  }

  private func emit(_ record: Record) {
    guard !isSilent else { return }
    noteEmitted(1)
    publish(record)
  }

  private func publish(_ record: Record) {
    router.publish(record, from: feed.name)
    if !feed.followers.isEmpty { router.valueKeeper.take(record, from: feed.name) }
  }

  private func noteEmitted(_ count: Int) {
    guard count > 0 else { return }
    emitted += count
    feed.recordsCounted += count
    instance.memory.records += count
    instance.memory.lastRecord = events.now
  }
}

extension ChangeDetector.ItemChange {
  fileprivate var isAddedUnderOwnID: Bool { change == .added && newID == nil }
}

/// The whole list of a poll, for `emit: snapshot`.
private struct Snapshot {
  struct Hashes {
    private static let start = Digest(of: "")

    private var ids = start
    private var values = start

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

  mutating func add(_ item: ChangeDetector.ItemChange, as record: Record, of page: HashedPage) {
    let id = item.newID.map { Digest(of: $0) } ?? page.hashes[item.index].id
    let watched = page.hashes[item.index].watched
    let former = page.contents.hints[item.index]?.former
    records.append(record)
    hashes.add(id: id, watched: watched)
    formerHashes.add(id: former?.id ?? id, watched: former?.watched ?? watched)
  }
}
