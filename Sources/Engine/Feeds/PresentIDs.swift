import Hashing
import Platform
import Store

/// The ids that are in a feed's list, as one poll reads and changes them.
///
/// They are stored in segments: rows of many ids each, in the order in which the ids were first seen. A small feed thus
/// has one row, and a large one writes its rows in order. Memory holds only an index and a bounded number of segments.
///
/// A poll calls `prepare`, `find`, `meet`, `put` and `flush` for each page, and then `sweep` until `isSwept`.
struct PresentIDs {
  struct Limits {
    var idsInSegment = 128
    var cachedSegments = 512
    /// Once a page has changed this many segments, further changes are appended to the last segment instead. Otherwise
    /// a list that comes in a new order would rewrite every segment for each of its pages.
    var rewritesInPage = 16
    var segmentsInSweep = 32
  }

  /// What becomes of the ids that a poll has not met.
  enum MissingRule {
    case keep
    case drop
    /// Drops those that the last complete poll has also lacked, and marks the others.
    case dropIfMissedBefore
  }

  private enum Status: UInt8 {
    case unmet
    case met
    /// A later position holds the same id.
    case outdated
    /// The segment ends before this position.
    case unused
  }

  private struct Segment {
    /// The key of its row.
    let number: UInt64
    var count = 0
    /// Empty unless `isCached`.
    var items: [StoredItem] = []
    var isCached = false
    var isChanged = false
  }

  /// How many stored ids the poll has not met yet.
  private(set) var unmetCount = 0

  private let owner: Owner
  private let store: BufferedStore
  private let limits: Limits
  private var segments: [Segment] = []
  /// By position, which is a segment's place times `idsInSegment`, plus the id's place in the segment.
  private var statuses: [Status] = []
  private var index = PositionIndex()
  /// Places in `segments`, the oldest first.
  private var cached = Deque<Int>()
  private var changed: [Int] = []
  /// How many ids of the current page are new at least, unless it repeats some. Room is reserved for them.
  private var expectedNewIDs = 0
  private var nextToSweep = 0
  private var lastSweptWithItems: Int?

  /// - Parameter mayHaveRows: false saves reading, for a feed that is known to have stored nothing.
  init(of owner: Owner, in store: BufferedStore, mayHaveRows: Bool, limits: Limits = Limits()) {
    self.owner = owner
    self.store = store
    self.limits = limits
    if mayHaveRows { readRows() }
  }

  // MARK: Pages

  /// Reads, in one call to the store, the segments in which these ids may be.
  mutating func prepare(for ids: some Collection<Digest>) {
    expectedNewIDs = max(ids.count - unmetCount, 0)
    index.reserveRoom(for: expectedNewIDs)
    if statuses.isEmpty { statuses.reserveCapacity(expectedNewIDs) }
    guard cached.count < segments.count else { return }
    var wanted: Set<Int> = []
    for id in ids {
      _ = index.position(of: id) { position in
        let place = position / limits.idsInSegment
        if !segments[place].isCached { wanted.insert(place) }
        return false
      }
    }
    cache(wanted.sorted())
  }

  /// Returns the position of an id, what is stored about it, and whether this poll has met it.
  mutating func find(_ id: Digest) -> (position: Int, seen: SeenItem, isMet: Bool)? {
    while true {
      var uncached: Int?
      let found = index.position(of: id) { position in
        guard statuses[position] != .outdated else { return false }
        let (place, slot) = position.quotientAndRemainder(dividingBy: limits.idsInSegment)
        if !segments[place].isCached { uncached = place }
        return slot < segments[place].items.count && segments[place].items[slot].id == id
      }
      if let found {
        let (place, slot) = found.quotientAndRemainder(dividingBy: limits.idsInSegment)
        return (found, segments[place].items[slot].seen, statuses[found] == .met)
      }
      guard let uncached else { return nil }
      cache([uncached])
    }
  }

  /// Notes that the poll has met the id at a position that `find` has returned.
  mutating func meet(at position: Int) {
    if statuses[position] == .unmet { unmetCount -= 1 }
    statuses[position] = .met
  }

  /// Stores an item that the poll has met.
  ///
  /// - Parameter position: what it replaces, as `find` has returned it since the last `flush`. That may be another id.
  mutating func put(_ item: StoredItem, replacing position: Int?) {
    guard let position else { return append(item, as: .met) }
    meet(at: position)
    let (place, slot) = position.quotientAndRemainder(dividingBy: limits.idsInSegment)
    let isSameID = segments[place].items[slot].id == item.id
    if isSameID && !segments[place].isChanged && changed.count >= limits.rewritesInPage {
      statuses[position] = .outdated
      return append(item, as: .met)
    }
    segments[place].items[slot] = item
    markChanged(place)
    if !isSameID { index.set(item.id, at: position) }
  }

  /// Writes the segments that have changed, and lets the oldest ones leave the cache.
  mutating func flush() {
    for place in changed {
      segments[place].isChanged = false
      let key = Self.key(of: segments[place].number)
      if segments[place].items.isEmpty {
        store.remove(owner, key)
      } else {
        store.put(owner, key, Row(segments[place].items.packed))
      }
    }
    changed.removeAll()
    while cached.count > limits.cachedSegments, let place = cached.popFirst() {
      segments[place].items = []
      segments[place].isCached = false
    }
  }

  // MARK: The end of a poll

  var isSwept: Bool { nextToSweep == segments.count }

  /// Applies the rule to some more segments, and clears them of outdated items. Positions are invalid from then on.
  ///
  /// - Returns: the items that it has dropped, in the order of the list. That order holds only within one call, so that
  ///   the removals of a large feed need not all be in memory at once.
  mutating func sweep(missing rule: MissingRule) -> [StoredItem] {
    var dropped: [StoredItem] = []
    var segmentsLeft = limits.segmentsInSweep
    while !isSwept && segmentsLeft > 0 {
      let place = nextToSweep
      let start = place * limits.idsInSegment
      nextToSweep += 1
      if statuses[start..<start + segments[place].count].contains(where: {
        $0 == .outdated || ($0 == .unmet && rule != .keep)
      }) {
        segmentsLeft -= 1
        sweep(segmentAt: place, missing: rule, dropped: &dropped)
      }
      if segments[place].count > 0 { lastSweptWithItems = place }
    }
    flush()
    return dropped.sorted(by: StoredItem.inListOrder)
  }

  /// Every id that the poll has not met, in the order of the list.
  mutating func unmetItems() -> [StoredItem] {
    cache(segments.indices.filter { !segments[$0].isCached })
    let items = segments.indices.flatMap { place in
      segments[place].items.enumerated().filter { statuses[place * limits.idsInSegment + $0.offset] == .unmet }
    }
    return items.map(\.element).sorted(by: StoredItem.inListOrder)
  }

  private mutating func sweep(segmentAt place: Int, missing rule: MissingRule, dropped: inout [StoredItem]) {
    var kept: [StoredItem] = []
    if !segments[place].isCached { cache([place]) }
    for (slot, var item) in segments[place].items.enumerated() {
      let status = statuses[place * limits.idsInSegment + slot]
      guard status != .outdated else { continue }
      let isMissing = status == .unmet && rule != .keep
      if isMissing && (rule == .drop || item.seen.wasMissed) {
        dropped.append(item)
      } else {
        if isMissing { item.seen.wasMissed = true }
        kept.append(item)
      }
    }
    // Join it to the segment before it if both fit in one, so that segments stay well filled.
    if let previous = lastSweptWithItems, !kept.isEmpty, segments[previous].count + kept.count <= limits.idsInSegment {
      if !segments[previous].isCached { cache([previous]) }
      segments[previous].items += exchange(&kept, with: [])
      markChanged(previous)
    }
    segments[place].items = kept
    markChanged(place)
  }

  // MARK: Segments

  private mutating func readRows() {
    var format1Items: [StoredItem] = []
    store.forEachRow(of: owner, rowsAtOnce: 256) { key, row in
      if let id = Digest(bytes: key) {
        format1Items.append(StoredItem(id: id, seen: SeenItem(row: row.value)))
        return
      }
      var reader = ByteReader(key)
      readSegment(number: reader.word() ?? 0, items: [StoredItem](packed: row.value))
    }
    guard !format1Items.isEmpty else { return }
    store.clear(owner)
    format1Items.sort(by: StoredItem.inListOrder)
    for item in format1Items {
      append(item, as: .unmet)
      if changed.count > limits.rewritesInPage { flush() }
    }
    flush()
  }

  private mutating func readSegment(number: UInt64, items: [StoredItem]) {
    startSegment(number: number)
    let place = segments.count - 1
    segments[place].items = Array(items.prefix(limits.idsInSegment))
    segments[place].count = segments[place].items.count
    index.reserveRoom(for: items.count)
    for item in segments[place].items {
      if let earlier = find(item.id) {
        meet(at: earlier.position)
        statuses[earlier.position] = .outdated
      }
      addPosition(for: item.id, as: .unmet)
    }
    flush()
  }

  private mutating func append(_ item: StoredItem, as status: Status) {
    if segments.last?.count ?? .max >= limits.idsInSegment { startSegment(number: (segments.last?.number ?? 0) &+ 1) }
    let place = segments.count - 1
    if !segments[place].isCached { cache([place]) }
    if segments[place].count == 0 { segments[place].items.reserveCapacity(min(expectedNewIDs, limits.idsInSegment)) }
    segments[place].items.append(item)
    markChanged(place)
    addPosition(for: item.id, as: status)
  }

  private mutating func addPosition(for id: Digest, as status: Status) {
    index.set(id, at: statuses.count)
    statuses.append(status)
    if status == .unmet { unmetCount += 1 }
  }

  private mutating func startSegment(number: UInt64) {
    statuses += repeatElement(.unused, count: segments.count * limits.idsInSegment - statuses.count)
    cached.append(segments.count)
    segments.append(Segment(number: number, isCached: true))
  }

  private mutating func markChanged(_ place: Int) {
    segments[place].count = segments[place].items.count
    guard !segments[place].isChanged else { return }
    segments[place].isChanged = true
    changed.append(place)
  }

  private mutating func cache(_ places: [Int]) {
    let rows = store.rows(owner, keys: places.map { Self.key(of: segments[$0].number) })
    for (place, row) in zip(places, rows) {
      var items = [StoredItem](packed: row?.value ?? [])
      // If the read has failed, the session ends after this event. Until then the segment must keep its length.
      let filler = StoredItem(id: Digest(high: 0, low: 0), seen: SeenItem(watched: 0, watch: 0, place: 0))
      items += repeatElement(filler, count: max(segments[place].count - items.count, 0))
      items.removeLast(items.count - segments[place].count)
      segments[place].items = items
      segments[place].isCached = true
      cached.append(place)
    }
  }

  /// Eight bytes long, where the key of a row of format 1 has sixteen.
  private static func key(of number: UInt64) -> Bytes {
    var key = Bytes()
    key.append(word: number)
    return key
  }
}
