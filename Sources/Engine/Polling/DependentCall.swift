import Configuration
import Hashing
import Platform
import Streams

/// One poll that a stream's `flatMap` or `switchToLatest` makes for a record.
///
/// Its items are collected until it ends, so that they commit together.
struct DependentCall {
  private static let mostItems = 1_000_000

  let job: PollJob
  private(set) var result = CallResult()
  /// Warnings for the log.
  private(set) var notices: [String] = []

  private let oldMemory: Bytes
  private var faults = ItemFaults()
  private var watchedByID: [Digest: Digest] = [:]
  private var firstSealedIDs: [Digest: String] = [:]

  /// - Parameter memory: the memory of the last call for the same record, or nothing.
  init(_ source: PluginUse, for record: Record, stream: String, memory: Bytes, at now: Instant) {
    var reader = ByteReader(memory)
    job = PollJob(
      settings: PollJob.Settings(source: source, name: stream), began: now, memory: SourceMemory(from: &reader),
      parent: record, meaning: source.isTimeless(filter: nil) ? source.fingerprint : nil)
    oldMemory = memory
  }

  /// Returns whether the call has ended.
  mutating func take(_ event: PollEvent) -> Bool {
    switch event {
    case .page(let page):
      take(page)
      guard result.items.count > Self.mostItems else { return false }
      result.failure = FetchError(.limit, "the call gave more than \(Self.mostItems) items")
      result.memory = oldMemory
    case .end(let end):
      if case .unchanged = end.outcome { result.isUnchanged = true }
      result.failure = end.failure
      end.memory.write(to: &result.memory)
      notices += end.notices
    }
    if let remainder = faults.remainder { result.itemErrors.append(remainder) }
    notices += faults.notices
    return true
  }

  private mutating func take(_ page: HashedPage) {
    var conflictingIDs: [String] = []
    for index in page.hashes.indices {
      let item = identifiedItem(at: index, of: page)
      if let first = watchedByID[item.id] {
        if first != item.watched { conflictingIDs.append(item.record.id) }
      } else {
        watchedByID[item.id] = item.watched
        result.items.append(item)
      }
    }
    result.itemErrors += faults.add(page.errors)
    faults.add(conflictingIDs: conflictingIDs)
    notices += page.warnings
  }

  /// Gives an id a suffix if it equals an earlier one only because their secrets are masked.
  private mutating func identifiedItem(at index: Int, of page: HashedPage) -> HashedRecord {
    let hashes = page.hashes[index]
    let item = HashedRecord(page.record(at: index), id: hashes.id, watched: hashes.watched)
    guard let sealedID = page.contents.hints[index]?.sealedID else { return item }
    let first = firstSealedIDs[item.id] ?? sealedID
    firstSealedIDs[item.id] = first
    guard first != sealedID else { return item }
    let id = IdentityHints.id(item.record.id, distinguishedBy: sealedID)
    return HashedRecord(page.record(at: index, id: id), id: Digest(of: id), watched: item.watched)
  }
}

extension Session {
  func call(
    _ source: PluginUse, for record: Record, stream: String, memory: Bytes, then finish: @escaping (CallResult) -> Void
  ) -> any Cancellable {
    var call = DependentCall(source, for: record, stream: stream, memory: memory, at: events.now)
    batchOfLastCall = events.committer.openBatch
    return polls.start(call.job) { [unowned self] poll, pollEvents in
      guard pollEvents.contains(where: { call.take($0) }) else { return poll.askForPage() }
      poll.cancel()
      events.run {
        batchOfLastCall = events.committer.openBatch
        errors.logOnce(call.notices, about: stream)
        errors.isCallFailing = call.result.failure != nil
        finish(call.result)
      }
    }
  }
}
