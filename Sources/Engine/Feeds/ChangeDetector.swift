import Configuration
import Hashing
import Platform
import Store
import Streams

/// Compares the items of one poll with the stored ids, to tell what is added, changed and removed.
struct ChangeDetector {
  typealias StoredItem = (id: Digest, seen: SeenItem)

  /// Whether any id has ever left the feed.
  private(set) var hasLostIDs: Bool
  /// Whether this poll has changed any stored id.
  private(set) var hasWritten = false

  private let feed: Feed
  private let tables: Tables.Seen
  private let bufferedStore: BufferedStore
  private let configuredSecrets: Secrets
  /// The ids of the last complete poll that this one has not met yet. They are read at the first page.
  private var unmet: [Digest: SeenItem] = [:]
  private var hasReadPresentIDs = false
  /// The ids that this poll has met. `index` counts all items of the poll.
  private var met: [Digest: (watched: UInt64, index: Int)] = [:]
  private var itemCount = 0
  /// Of the ids in `met` that hold a secret, the sealed id that each stands for.
  private var metSealedIDs: [Digest: String] = [:]
  /// The `otherIDs` that items of this poll have taken, by their own id and content. A repeated item takes the same.
  private var takenIDs: [Digest: String] = [:]

  /// - Parameter configuredSecrets: the secrets of the present configuration, without those that have been replaced.
  init(feed: Feed, each: Digest, hasLostIDs: Bool, bufferedStore: BufferedStore, configuredSecrets: Secrets) {
    self.feed = feed
    tables = feed.tables.seen(each: each)
    self.hasLostIDs = hasLostIDs
    self.bufferedStore = bufferedStore
    self.configuredSecrets = configuredSecrets
  }

  /// A source that runs on has no complete poll. Its ids are stored as "gone" from the start, so that they expire.
  private var runsOn: Bool { feed.behavior.lifetime.runsOn }

  // MARK: Pages

  /// Reports how each item of a page has changed, and stores it. An id that this poll has met before is left out.
  ///
  /// - Returns: the ids that were left out although their items differ from the first with that id.
  mutating func compare(_ page: HashedPage, at time: Instant, _ report: (HashedRecord, IdentityHints?, Change) -> Void)
    -> [String]
  {
    guard !feed.behavior.emitsEveryItem else {
      for item in page.items { report(item, nil, .added) }
      return []
    }
    if runsOn { hasLostIDs = true } else { readPresentIDs() }
    var context = PageContext(page, time: time, gone: goneItems(page.items.map(\.id), at: time))
    var conflictingIDs: [String] = []
    let firstIndex = itemCount
    itemCount += page.items.count
    for (offset, original) in page.items.enumerated() {
      let hints = page.hints.isEmpty ? nil : page.hints[offset]
      let item = hints.map { identify(original, by: $0, in: &context) } ?? original
      if !runsOn {
        if let first = met[item.id] {
          let isDifferent =
            first.index >= firstIndex
            ? page.items[first.index - firstIndex].record.content != item.record.content
            : first.watched != item.watched.low
          if isDifferent { conflictingIDs.append(item.record.id) }
          continue
        }
        met[item.id] = (item.watched.low, firstIndex + offset)
        if let sealedID = hints?.sealedID { metSealedIDs[item.id] = sealedID }
      }
      let (reported, change) = store(item, hints, in: &context)
      report(reported, hints, change)
    }
    return conflictingIDs
  }

  /// What is known while one page is compared.
  private struct PageContext {
    let page: HashedPage
    let time: Instant
    /// The rows of those ids that had left the feed, as far as they have been looked up.
    var gone: [Digest: SeenItem]
    lazy var ids = Set(page.items.map(\.id))
    lazy var sealedIDs = Set(page.hints.values.compactMap(\.sealedID))

    init(_ page: HashedPage, time: Instant, gone: [Digest: SeenItem]) {
      self.page = page
      self.time = time
      self.gone = gone
    }
  }

  private mutating func store(_ item: HashedRecord, _ hints: IdentityHints?, in context: inout PageContext)
    -> (HashedRecord, Change)
  {
    let present = unmet.removeValue(forKey: item.id)
    var before = present ?? context.gone[item.id]
    var storedID = item.id
    if before == nil, let formerID = hints?.former?.id, isUnclaimed(formerID, in: &context) {
      before = lookUp(formerID, in: &context)
      if before != nil { storedID = formerID }
    }
    let place = feed.emits(.unchanged) ? met.count - 1 : before?.place ?? met.count - 1
    let seen = SeenItem(item, in: feed, place: max(place, 0), sealedID: hints?.sealedID)
    let change: Change =
      before.map { $0.watch != seen.watch || $0.hasWatchedValue(of: item, hints) ? .unchanged : .changed } ?? .added
    var reported = item
    if change == .changed && feed.definition.addsPrevious {
      reported.record[extra: .previous] = record(of: storedID)?.json ?? .null
    }
    guard seen != present else { return (reported, change) }

    if storedID != item.id {
      unmet[storedID] = nil
      context.gone[storedID] = nil
      for owner in tables.all { bufferedStore.remove(owner, storedID.bytes) }
    }
    let key = item.id.bytes
    let expires = runsOn ? (context.time + feed.definition.remember).unixMilliseconds : nil
    bufferedStore.put(runsOn ? tables.gone : tables.present, key, Row(seen.bytes, expires: expires))
    if runsOn {
      context.gone[item.id] = seen
    } else if present == nil && before != nil {
      bufferedStore.remove(tables.gone, key)
    }
    if feed.keepsRecords && seen.content != present?.content {
      bufferedStore.put(tables.records, key, Row(item.record.stored, expires: expires))
    }
    hasWritten = true
    return (reported, change)
  }

  // MARK: Identity

  /// Returns the item with the id under which it is stored and emitted.
  private mutating func identify(_ item: HashedRecord, by hints: IdentityHints, in context: inout PageContext)
    -> HashedRecord
  {
    if let sealedID = hints.sealedID { return identify(item, sealedID: sealedID, in: &context) }
    guard let otherIDs = hints.otherIDs else { return item }
    let ownRow = unmet[item.id] ?? context.gone[item.id]
    if ownRow?.hasWatchedValue(of: item, hints) == true { return item }
    let contents = item.id.followed(by: item.watched)
    if let id = takenIDs[contents] { return item.with(id: id) }
    guard hasLostIDs || !unmet.isEmpty else { return item }
    for other in otherIDs() where ownRow == nil || other.needsSameContent {
      let id = Digest(of: other.id)
      guard isUnclaimed(id, in: &context), let row = lookUp(id, in: &context),
        !other.needsSameContent || row.hasWatchedValue(of: item, hints)
      else { continue }
      takenIDs[contents] = other.id
      return item.with(id: other.id)
    }
    return item
  }

  /// Keeps two items apart whose ids are the same once their secrets are masked.
  private func identify(_ item: HashedRecord, sealedID: String, in context: inout PageContext) -> HashedRecord {
    // The masked id belongs to the first item that had it. It keeps the id when the secret in it is replaced.
    let owner = metSealedIDs[item.id] ?? (unmet[item.id] ?? context.gone[item.id])?.sealedID
    if owner == sealedID { return item }
    let distinguished = item.distinguished(bySealedID: sealedID)
    if met[distinguished.id] != nil || lookUp(distinguished.id, in: &context) != nil { return distinguished }
    guard let owner else { return item }
    let isOwnerAnotherItem =
      met[item.id] != nil || context.sealedIDs.contains(owner)
      || configuredSecrets.masked(configuredSecrets.unsealed(.string(owner))) == item.record[.id]
    return isOwnerAnotherItem ? distinguished : item
  }

  /// Whether an id belongs to no other item of this page, or of an earlier page of this poll.
  private func isUnclaimed(_ id: Digest, in context: inout PageContext) -> Bool {
    met[id] == nil && !context.ids.contains(id)
  }

  private func lookUp(_ id: Digest, in context: inout PageContext) -> SeenItem? {
    if let known = unmet[id] ?? context.gone[id] { return known }
    context.gone[id] = goneItems([id], at: context.time)[id]
    return context.gone[id]
  }

  // MARK: The end of a poll

  /// The ids of the last complete poll that this one has lacked, in the order that they had.
  ///
  /// - Parameter unreadIDs: the ids of items that were there but could not be read.
  mutating func missingItems(except unreadIDs: [Digest]) -> [StoredItem] {
    guard !feed.behavior.emitsEveryItem, !runsOn else { return [] }
    readPresentIDs()
    for id in unreadIDs { unmet[id] = nil }
    return Self.inOrder(unmet)
  }

  /// Lets ids leave the feed without a report. They are remembered until `remember` has passed.
  mutating func moveToGone(_ items: [StoredItem], at time: Instant) {
    let expires = (time + feed.definition.remember).unixMilliseconds
    for (id, seen) in items {
      let key = id.bytes
      bufferedStore.remove(tables.present, key)
      bufferedStore.put(tables.gone, key, Row(seen.bytes, expires: expires))
      hasLostIDs = true
      guard seen.content != 0 else { continue }
      if feed.definition.addsPrevious, let record = bufferedStore.row(tables.records, key) {
        bufferedStore.put(tables.records, key, Row(record.value, expires: expires))
      } else {
        bufferedStore.remove(tables.records, key)
      }
    }
  }

  /// Forgets ids, and returns their last records so that they can be reported as removed.
  ///
  /// - Parameter onlyIfMissedBefore: an id that the last complete poll still had is only marked as missed.
  mutating func remove(_ items: [StoredItem], onlyIfMissedBefore: Bool, at time: Instant) -> [Record] {
    var removed: [Record] = []
    for (id, var seen) in items {
      if onlyIfMissedBefore && !seen.wasMissed {
        seen.wasMissed = true
        bufferedStore.put(tables.present, id.bytes, Row(seen.bytes))
      } else if seen.content != 0, let record = record(of: id) {
        bufferedStore.remove(tables.present, id.bytes)
        bufferedStore.remove(tables.records, id.bytes)
        removed.append(record)
      } else {
        // It was stored before the feed began to keep records, so there is nothing to report.
        moveToGone([(id, seen)], at: time)
      }
    }
    return removed
  }

  /// The records of the last complete poll in its order, for `emit: unchanged` after a 304.
  mutating func presentRecords() -> [Record] {
    readPresentIDs()
    return Self.inOrder(unmet).compactMap { record(of: $0.id) }
  }

  // MARK: Reading

  private mutating func readPresentIDs() {
    guard !exchange(&hasReadPresentIDs, with: true) else { return }
    var present: [Digest: SeenItem] = [:]
    bufferedStore.forEachRow(of: tables.present) { key, row in
      if let id = Digest(bytes: key) { present[id] = SeenItem(row.value) }
    }
    unmet = present
  }

  private func goneItems(_ ids: @autoclosure () -> [Digest], at time: Instant) -> [Digest: SeenItem] {
    guard hasLostIDs else { return [:] }
    let ids = ids().filter { unmet[$0] == nil }
    var found: [Digest: SeenItem] = [:]
    for case (let id, let row?) in zip(ids, bufferedStore.rows(tables.gone, keys: ids.map(\.bytes)))
    where row.expires ?? .max > time.unixMilliseconds {
      found[id] = SeenItem(row.value)
    }
    return found
  }

  private func record(of id: Digest) -> Record? {
    bufferedStore.row(tables.records, id.bytes).flatMap { Record(stored: $0.value) }
  }

  private static func inOrder(_ items: [Digest: SeenItem]) -> [StoredItem] {
    items.map { (id: $0.key, seen: $0.value) }.sorted { ($0.seen.place, $0.id.low) < ($1.seen.place, $1.id.low) }
  }
}

extension SeenItem {
  fileprivate func hasWatchedValue(of item: HashedRecord, _ hints: IdentityHints?) -> Bool {
    watched == item.watched.low || watched == hints?.former?.watched.low
  }
}
