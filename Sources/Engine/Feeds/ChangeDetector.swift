import Configuration
import Hashing
import Platform
import Store
import Streams

/// Compares the items of one poll with the stored ids, to tell what is added, changed and removed.
struct ChangeDetector {
  /// How one item of a page has changed.
  struct ItemChange {
    /// Its place in the page.
    let index: Int
    let change: Change
    /// The id under which it is emitted, if that is not its own.
    var newID: String?
    /// Its last record, for `previous` and `diff`. It is null if that was not stored.
    var previous: JSON?
  }

  struct PageChanges {
    var items: [ItemChange] = []
    /// The ids of items that were left out although they differ from the first item with that id.
    var conflictingIDs: [String] = []
  }

  /// Whether this poll has changed any stored id.
  private(set) var hasWritten = false

  private let feed: Feed
  private let tables: Tables.Seen
  private let bufferedStore: BufferedStore
  private let mayHaveStoredIDs: Bool
  private var ids: SeenIDs
  private var identifier: ItemIdentifier
  private var metCount = 0

  /// - Parameter configuredSecrets: the secrets of the present configuration, without those that have been replaced.
  init(for instance: FeedInstance, bufferedStore: BufferedStore, configuredSecrets: Secrets) {
    feed = instance.feed
    tables = feed.tables.seen(each: instance.key)
    mayHaveStoredIDs = instance.mayHaveStoredIDs
    self.bufferedStore = bufferedStore
    ids = SeenIDs(tables: tables, store: bufferedStore, hasLostIDs: instance.memory.hasLostIDs)
    identifier = ItemIdentifier(configuredSecrets: configuredSecrets)
  }

  /// Whether any id has ever left the feed.
  var hasLostIDs: Bool { ids.hasLostIDs }

  /// A source that runs on has no complete poll. Its ids are stored as "gone" from the start, so that they expire.
  private var runsOn: Bool { feed.behavior.lifetime.runsOn }

  // MARK: Pages

  /// Stores the items of a page, and says how they have changed. An id that this poll has met before is left out.
  ///
  /// - Parameter listsUnchanged: whether unchanged items are listed too.
  mutating func compare(_ page: HashedPage, at time: Instant, listsUnchanged: Bool) -> PageChanges {
    guard !feed.behavior.emitsEveryItem else {
      return PageChanges(items: page.hashes.indices.map { ItemChange(index: $0, change: .added) })
    }
    if runsOn { ids.hasLostIDs = true } else { readPresentIDs() }
    ids.beginPage(page, at: time)
    identifier.beginPage()
    let rules = Rules(of: feed, at: time)
    let hasHints = !page.contents.hints.isEmpty
    var changes = PageChanges()
    if !mayHaveStoredIDs { changes.items.reserveCapacity(page.hashes.count) }
    var firstIndices: [Digest: Int]?
    var idsInPage = Set<Digest>()
    for index in page.hashes.indices {
      var item = PageItem(index: index, hashes: page.hashes[index])
      if hasHints, let hints = page.contents.hints[index] { identifier.identify(&item, of: page, by: hints, in: &ids) }
      let present = ids.present?.find(item.id)
      let mayRepeat = feed.behavior.repeatsIDs && idsInPage.insert(item.id).inserted
      guard present?.isMet != true || mayRepeat else {
        let differs = present?.seen.watched != item.watched || differsFromFirst(item, of: page, &firstIndices)
        if differs { changes.conflictingIDs.append(page.record(at: index, id: item.newID).id) }
        continue
      }
      let change = store(item, of: page, replacing: present.map { ($0.position, $0.seen) }, rules: rules)
      if listsUnchanged || change.change != .unchanged { changes.items.append(change) }
    }
    ids.endPage()
    return changes
  }

  /// The feed's settings, read once for a page.
  private struct Rules {
    let watch: UInt32
    let isAllWatched: Bool
    let keepsRecords: Bool
    let needsPrevious: Bool
    let keepsOrder: Bool
    /// When the rows of a source that runs on expire.
    let expires: Int?

    init(of feed: Feed, at time: Instant) {
      watch = UInt32(feed.watchDigest & 0x7FF_FFFF)
      isAllWatched = feed.definition.source.watch == nil
      keepsRecords = feed.keepsRecords
      needsPrevious = feed.definition.needsPrevious
      keepsOrder = feed.emits(.unchanged)
      expires = feed.behavior.lifetime.runsOn ? (time + feed.definition.remember).unixMilliseconds : nil
    }
  }

  private mutating func store(
    _ item: PageItem, of page: HashedPage, replacing own: (position: Int, seen: SeenItem)?, rules: Rules
  ) -> ItemChange {
    let storedID = item.formerID ?? item.id
    let present = item.formerID == nil ? own : ids.present?.find(storedID).map { ($0.position, $0.seen) }
    let before = present?.seen ?? ids.goneItem(storedID)
    let placeInPoll = UInt32(clamping: metCount)
    metCount += 1
    var seen = SeenItem(
      watched: item.watched, watch: rules.watch, place: rules.keepsOrder ? placeInPoll : before?.place ?? placeInPoll,
      sealedID: item.sealedID)
    if rules.keepsRecords {
      seen.content = rules.isAllWatched ? item.watched : page.record(at: item.index).contentDigest.low
    }
    let change: Change =
      before.map { $0.watch != seen.watch || item.hasValue(of: $0) ? .unchanged : .changed } ?? .added
    var result = ItemChange(index: item.index, change: change, newID: item.newID)
    if change == .changed && rules.needsPrevious { result.previous = record(of: storedID)?.json ?? .null }
    if let own, own.seen == seen {
      ids.present?.meet(at: own.position)
      return result
    }

    hasWritten = true
    if item.formerID != nil { bufferedStore.remove(tables.records, storedID.bytes) }
    if present == nil && before != nil { ids.removeGoneItem(storedID) }
    if let expires = rules.expires {
      ids.putGoneItem(StoredItem(id: item.id, seen: seen), expires: expires)
    } else {
      ids.present?.put(StoredItem(id: item.id, seen: seen), replacing: present?.position)
    }
    if rules.keepsRecords && seen.content != own?.seen.content {
      let record = page.record(at: item.index, id: item.newID)
      bufferedStore.put(tables.records, item.id.bytes, Row(record.stored, expires: rules.expires))
    }
    return result
  }

  /// Whether an item differs from the first of this page with its id, in something that `watch` leaves out.
  private func differsFromFirst(_ item: PageItem, of page: HashedPage, _ firstIndices: inout [Digest: Int]?) -> Bool {
    guard feed.definition.source.watch != nil else { return false }
    firstIndices =
      firstIndices ?? Dictionary(page.hashes.indices.map { (page.hashes[$0].id, $0) }) { first, _ in first }
    guard let first = firstIndices?[item.id] else { return false }
    return page.record(at: first).content != page.record(at: item.index).content
  }

  // MARK: The end of a poll

  /// Whether any id of the last complete poll is missing from this one.
  ///
  /// - Parameter unreadIDs: the ids of items that were there but could not be read. They count as met.
  mutating func hasMissingIDs(except unreadIDs: [Digest]) -> Bool {
    guard !feed.behavior.emitsEveryItem, !runsOn else { return false }
    readPresentIDs()
    for id in unreadIDs {
      if let found = ids.present?.find(id) { ids.present?.meet(at: found.position) }
    }
    return ids.present?.unmetCount ?? 0 > 0
  }

  var isSwept: Bool { ids.present?.isSwept ?? true }

  /// Lets some of the missing ids leave the feed. It must be repeated until `isSwept`.
  ///
  /// - Parameter reportsRemovals: if true, the ids are forgotten and their last records are returned. Otherwise they are
  ///   remembered until `remember` has passed.
  mutating func sweep(missing rule: PresentIDs.MissingRule, reportsRemovals: Bool, at time: Instant) -> [Record] {
    var removed: [Record] = []
    for item in ids.present?.sweep(missing: rule) ?? [] {
      let key = item.id.bytes
      let expires = (time + feed.definition.remember).unixMilliseconds
      // An item has no record if it was stored before the feed began to keep them.
      let row = item.seen.content == 0 ? nil : bufferedStore.row(tables.records, key)
      if row != nil { bufferedStore.remove(tables.records, key) }
      if reportsRemovals, let record = row.flatMap({ Record(stored: $0.value) }) {
        removed.append(record)
        continue
      }
      ids.putGoneItem(item, expires: expires)
      if feed.definition.needsPrevious, let row {
        bufferedStore.put(tables.records, key, Row(row.value, expires: expires))
      }
    }
    return removed
  }

  /// The records of the last complete poll in its order, for `emit: unchanged` after a 304.
  mutating func presentRecords() -> [Record] {
    readPresentIDs()
    let items = ids.present?.unmetItems() ?? []
    return items.compactMap { record(of: $0.id) }
  }

  private mutating func readPresentIDs() {
    guard ids.present == nil else { return }
    ids.present = PresentIDs(of: tables.present, in: bufferedStore, mayHaveRows: mayHaveStoredIDs)
  }

  private func record(of id: Digest) -> Record? {
    bufferedStore.row(tables.records, id.bytes).flatMap { Record(stored: $0.value) }
  }
}
