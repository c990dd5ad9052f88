import Configuration
import Hashing
import Platform
import Store
import Streams

/// Tells, over one poll, what is added, changed and removed, and keeps the seen ids.
struct ChangeDetector {
  private let feed: Feed
  private let tables: Tables.Seen
  private let bufferedStore: BufferedStore
  private let now: Instant
  /// The ids of the last complete poll that this one has not met yet. Read at the first page.
  private var unmet: [Digest: Seen]?
  private var met: Set<Digest> = []
  private(set) var hasLostIDs: Bool
  /// Whether any seen id has been written.
  private(set) var hasWritten = false

  init(feed: Feed, each: Digest, hasLostIDs: Bool, bufferedStore: BufferedStore, now: Instant) {
    (self.feed, tables, self.hasLostIDs) = (feed, feed.tables.seen(each: each), hasLostIDs)
    (self.bufferedStore, self.now) = (bufferedStore, now)
  }

  /// Judges a page. An id that has been met in this poll is left out.
  mutating func judge(_ sightings: [HashedRecord], at time: Instant, _ report: (HashedRecord, Change) -> Void) {
    guard !feed.behavior.emitsEveryItem else {
      for sighting in sightings { report(sighting, .added) }
      return
    }
    // A stream has no complete poll: each of its pages stands alone, and its ids count as gone from the start.
    let isStream = feed.behavior.lifetime.runsOn
    if isStream { (met, unmet, hasLostIDs) = ([], [:], true) }
    if unmet == nil { unmet = present() }
    let firstPlace = met.count
    let fresh = sightings.filter { met.insert($0.id).inserted }
    var lost = lostIDs(among: fresh, at: time)
    for (offset, sighting) in fresh.enumerated() {
      let present = unmet?.removeValue(forKey: sighting.id)
      let before = present ?? lost.removeValue(forKey: sighting.id)
      let place = feed.emits(.unchanged) ? firstPlace + offset : before?.place ?? firstPlace + offset
      let seen = Seen(sighting, in: feed, place: place)
      let change: Change =
        before.map { $0.watch == seen.watch && $0.watched != seen.watched ? .changed : .unchanged } ?? .added
      var reported = sighting
      if change == .changed && feed.definition.addsPrevious {
        reported.record[extra: .previous] = record(of: sighting.id)?.json ?? .null
      }
      if seen != present {
        let expires = isStream ? (time + feed.definition.remember).unixMilliseconds : nil
        let key = sighting.id.bytes
        bufferedStore.put(isStream ? tables.gone : tables.present, key, Row(seen.bytes, expires: expires))
        if !isStream && present == nil && before != nil { bufferedStore.remove(tables.gone, key) }
        if feed.keepsRecords && seen.content != present?.content {
          bufferedStore.put(tables.records, key, Row(sighting.record.stored, expires: expires))
        }
        hasWritten = true
      }
      report(reported, change)
    }
  }

  /// Ends a complete poll: the ids that it lacked leave the feed.
  /// - Parameters:
  ///   - kept: the ids of items that were there but could not be read.
  ///   - unread: how many items could not be read as far as an id. If those may be the ones that lack, nothing leaves.
  ///   - report: takes the records of those ids, which are then forgotten. Without it they are remembered.
  mutating func finish(keeping kept: [Digest], unread: Int, removed report: ((Record) -> Void)?) {
    guard !feed.behavior.emitsEveryItem, !feed.behavior.lifetime.runsOn else { return }
    var lacking = unmet ?? present()
    for id in kept { lacking[id] = nil }
    guard lacking.count > unread else { return }
    let expires = (now + feed.definition.remember).unixMilliseconds
    for (id, seen) in lacking.sorted(by: Self.inOrder) {
      let key = id.bytes
      let record = seen.content == 0 ? nil : record(of: id)
      bufferedStore.remove(tables.present, key)
      if record != nil { bufferedStore.remove(tables.records, key) }
      if let record, let report {
        report(record)
      } else {
        bufferedStore.put(tables.gone, key, Row(seen.bytes, expires: expires))
        if let record, feed.definition.addsPrevious {
          bufferedStore.put(tables.records, key, Row(record.stored, expires: expires))
        }
        hasLostIDs = true
      }
    }
  }

  /// The records of the last complete poll, in its order, for `emit: unchanged` after a 304.
  func presentRecords() -> [Record] { present().sorted(by: Self.inOrder).compactMap { record(of: $0.key) } }

  private func present() -> [Digest: Seen] {
    var found: [Digest: Seen] = [:]
    bufferedStore.forEachRow(of: tables.present) { key, row in
      if let id = Digest(bytes: key) { found[id] = Seen(row.value) }
    }
    return found
  }

  private func lostIDs(among sightings: [HashedRecord], at time: Instant) -> [Digest: Seen] {
    guard hasLostIDs else { return [:] }
    let ids = sightings.map(\.id).filter { unmet?[$0] == nil }
    var found: [Digest: Seen] = [:]
    for case (let id, let row?) in zip(ids, bufferedStore.rows(tables.gone, keys: ids.map(\.bytes)))
    where row.expires ?? .max > time.unixMilliseconds {
      found[id] = Seen(row.value)
    }
    return found
  }

  private func record(of id: Digest) -> Record? {
    bufferedStore.row(tables.records, id.bytes).flatMap { Record(stored: $0.value) }
  }

  private static func inOrder(_ first: (key: Digest, value: Seen), _ second: (key: Digest, value: Seen)) -> Bool {
    (first.value.place, first.key.low) < (second.value.place, second.key.low)
  }
}

/// What is remembered of an id.
private struct Seen: Equatable {
  let watched: UInt64
  /// Which `watch` gave `watched`. After an edit the two cannot be compared, so the id counts as unchanged.
  let watch: Int
  /// Its place in the poll, which orders removals.
  let place: Int
  /// Of the record that is kept; 0 if none is.
  let content: UInt64

  init(_ sighting: HashedRecord, in feed: Feed, place: Int) {
    (watched, watch, self.place) = (sighting.watched.low, Int(feed.watchDigest & 0x7FF_FFFF), place)
    let isAllWatched = feed.definition.source.watch == nil
    content = !feed.keepsRecords ? 0 : isAllWatched ? watched : Digest(of: sighting.record.content).low
  }

  init(_ bytes: Bytes) {
    var reader = ByteReader(bytes)
    (watched, watch, place, content) = (
      reader.word() ?? 0, reader.number() ?? 0, reader.number() ?? 0, reader.word() ?? 0
    )
  }

  var bytes: Bytes {
    var bytes = Bytes()
    bytes.reserveCapacity(24)
    bytes.append(word: watched)
    bytes.append(number: watch)
    bytes.append(number: place)
    if content != 0 { bytes.append(word: content) }
    return bytes
  }
}
