import Configuration
import Hashing
import Platform
import Store

/// Turns the records of parents into stored values, in the commit that holds those records.
///
/// The node that polls a value must hear of each change. This node gets it through `takeChanges`. Another node gets a
/// row in `Tables.valueNotices`, which it removes in the commit that acts on it.
final class ValueKeeper {
  struct ValueChange {
    let feed: String
    let key: String
    /// Nil if the value has been removed.
    let version: UInt64?
  }

  /// What a record means for a value that is stored already.
  private enum Arrival {
    /// The value is to be polled.
    case news
    /// Only its record is renewed.
    case repeated
    /// Like `repeated`, but the value may have been resting, and is then to go on.
    case offer
  }

  private(set) var family = FeedFamily()
  private(set) var share = Share.all

  private let events: EventRunner
  private let runtime: Runtime
  private var live: LiveValues?
  /// By feed or stream: the stateless streams that read it on the way to a child.
  private var steps: [String: [StatelessSteps]] = [:]
  private var changes: [ValueChange] = []
  private var noticeCount = 0

  private var store: BufferedStore { events.bufferedStore }

  init(events: EventRunner, runtime: Runtime) {
    self.events = events
    self.runtime = runtime
  }

  /// It must be called before the streams are configured, since they may then emit records.
  func configure(_ configuration: Configuration, share: Share) {
    self.share = share
    family = FeedFamily(configuration)
    live = family.children.isEmpty ? nil : LiveValues(family: family, store: store, secrets: runtime.log.secrets)
    steps = [:]
    for stream in family.statelessStreams {
      let streamSteps = StatelessSteps(of: stream, events: events) { [unowned self] in
        offer($0.masked(by: runtime.log.secrets), from: stream.name)
      }
      for source in stream.sources { steps[source, default: []].append(streamSteps) }
    }
  }

  func hasChildren(_ name: String) -> Bool { live != nil && family.childrenByParent[name] != nil }

  /// The changes to this node's values since the last call.
  func takeChanges() -> [ValueChange] {
    live?.forgetAnswers()
    return changes.isEmpty ? [] : exchange(&changes, with: [])
  }

  /// Visits the values of a feed that are to be polled, whichever node polls them.
  func forEachValue(of feed: String, _ visit: (StoredValue) -> Void) {
    guard let child = family.children[feed] else { return }
    live?.forEach(of: child) { value, _ in visit(value) }
  }

  /// Stores this node's values of a feed under the present names of the feed and its parent.
  func followRenames(of feed: String) {
    guard let child = family.children[feed] else { return }
    func isMine(_ value: StoredValue) -> Bool { share.polls(feed: feed, each: value.digest) }
    if let former = child.formerTable {
      former.forEach(in: store) { if isMine($0) { former.move($0, to: child.table, in: store) } }
    }
    guard child.formerParent != nil else { return }
    child.table.forEach(in: store) { value in
      guard value.parent == child.formerParent, isMine(value) else { return }
      var renamed = value
      renamed.parent = child.parent
      child.table.put(renamed, record: nil, in: store)
    }
  }

  // MARK: Records

  /// Takes a record that a feed or stream has emitted. Its secrets must have been masked.
  func take(_ record: Record, from name: String) {
    let change = record[.change].string.flatMap { Change(rawValue: $0) }
    for child in family.childrenByParent[name] ?? [] {
      switch change {
      case .removed: remove(record.valueKey, of: child)
      case .unchanged: put(record, in: child, as: .repeated)
      case .added, .changed, nil: put(record, in: child, as: .news)
      }
    }
  }

  /// Takes an item that a feed has but has not emitted. It becomes a value unless it is one already.
  func offer(_ record: Record, from name: String) {
    for child in family.childrenByParent[name] ?? [] { put(record, in: child, as: .offer) }
    for streamSteps in steps[name] ?? [] { streamSteps.receive(record, from: name) }
  }

  /// Removes the values that a feed's children have from items that it no longer has.
  /// - Parameter ids: the digests of all ids of a complete poll.
  func removeValues(of feed: String, each: String?, except ids: Set<Digest>) {
    let idStart = each.map { $0.utf8.count + 1 } ?? 0
    for child in family.childrenByParent[feed] ?? [] {
      for value in child.table.values(below: each, in: store) where value.parent == feed {
        let id = String(decoding: value.key.utf8.dropFirst(idStart), as: UTF8.self)
        if !ids.contains(Digest(of: id)) { remove(value.key, of: child) }
      }
    }
  }

  private func put(_ record: Record, in child: FeedFamily.Child, as arrival: Arrival) {
    let stored = record.stored
    var value = StoredValue(of: record, stored: stored, from: child.parent)
    // A stream may hold a record until after the value that it came from has been removed.
    guard child.origins.contains(child.parent) || live?.isLive(value, of: child) == true else { return }
    if arrival != .news,
      let old = child.table.value(value.key, in: store) ?? child.formerTable?.value(value.key, in: store),
      old.parent == child.parent || old.parent == child.formerParent
    {
      value.version = old.version
      if value.content != old.content { child.table.put(value, record: stored, in: store) }
      if arrival == .repeated { return }
    } else {
      child.table.put(value, record: stored, in: store)
    }
    announce(ValueChange(feed: child.name, key: value.key, version: value.version))
  }

  private func remove(_ key: String, of child: FeedFamily.Child) {
    child.table.remove(key, in: store)
    child.formerTable?.remove(key, in: store)
    announce(ValueChange(feed: child.name, key: key, version: nil))
  }

  // MARK: Telling the node that polls a value

  private func announce(_ change: ValueChange) {
    guard !share.polls(feed: change.feed, each: Digest(of: change.key)) else { return receive(change) }
    noticeCount += 1
    var key = Bytes()
    key.append(word: UInt64(truncatingIfNeeded: events.now.unixMicroseconds))
    key.append(word: runtime.seed)
    key.append(number: noticeCount)
    var notice = Bytes()
    notice.append(text: change.feed)
    notice.append(text: change.key)
    store.put(Tables.valueNotices, key, Row(notice))
  }

  /// Acts on the notices for this node's values. A notice only names a value, so their order does not matter.
  func readNotices() {
    var keysByFeed: [String: [String]] = [:]
    store.forEachRow(of: Tables.valueNotices) { rowKey, row in
      var reader = ByteReader(row.value)
      let feed = reader.text() ?? ""
      let key = reader.text() ?? ""
      guard share.polls(feed: feed, each: Digest(of: key)) else { return }
      store.remove(Tables.valueNotices, rowKey)
      keysByFeed[feed, default: []].append(key)
    }
    for (feed, keys) in keysByFeed.sorted(by: { $0.key < $1.key }) {
      guard let child = family.children[feed] else { continue }
      for (key, value) in zip(keys, child.table.values(keys, in: store)) {
        if let value, live?.isLive(value, of: child) != true { continue }
        receive(ValueChange(feed: feed, key: key, version: value?.version))
      }
    }
  }

  /// The values below a removed one are removed by the node that polls it, since only that node can add more of them.
  private func receive(_ change: ValueChange) {
    changes.append(change)
    live?.forgetAnswers()
    guard change.version == nil else { return }
    for child in family.childrenByOrigin[change.feed] ?? [] {
      for value in child.table.values(below: change.key, in: store) {
        // Two origins may have the same key. One that is unknown is a former name.
        if value.origin == change.feed || !child.origins.contains(value.origin) { remove(value.key, of: child) }
      }
    }
  }
}
