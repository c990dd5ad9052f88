import Hashing
import Platform
import Store

/// The store as the engine sees it under `--replay`. It keeps a replay from changing what live runs remember.
///
/// The first write to an owner's rows copies them, and the replay uses the copy from then on. So a replay starts from
/// what the live runs have seen, and a second replay goes on from the first. A live run discards the copies.
/// The journal is not copied, so sinks and their cursors work as in any run.
class ReplayStore: Store, @unchecked Sendable {
  /// Turns a subject into the subject of its copy.
  private static let copyMask = Digest(of: "replay").high

  private let live: any Store

  fileprivate init(_ live: any Store) { self.live = live }

  static func over(_ live: any Store) -> any Store {
    (live as? any SharedStore).map(SharedReplayStore.init(shared:)) ?? ReplayStore(live)
  }

  static func discardCopies(in bufferedStore: BufferedStore) {
    var subjects: Set<UInt64> = []
    bufferedStore.forEachRow(of: Tables.replayCopies) { key, _ in
      var reader = ByteReader(key)
      if let subject = reader.word() { subjects.insert(subject) }
    }
    for subject in subjects { bufferedStore.clear(subject: subject ^ copyMask) }
    if !subjects.isEmpty { bufferedStore.clear(Tables.replayCopies) }
  }

  func rows(of owner: Owner, keys: [Bytes]) throws(StoreError) -> [Row?] {
    try live.rows(of: isCopied(owner) ? Self.copy(of: owner) : owner, keys: keys)
  }

  func scan(_ owner: Owner, after key: Bytes?, limit: Int) throws(StoreError) -> [(key: Bytes, row: Row)] {
    try live.scan(isCopied(owner) ? Self.copy(of: owner) : owner, after: key, limit: limit)
  }

  func commit(_ batch: Batch) throws(StoreError) {
    var redirected = batch
    redirected.clearedSubjects = Set(batch.clearedSubjects.map { $0 ^ Self.copyMask })
    redirected.clearedOwners = Set(batch.clearedOwners.map(Self.copy))
    redirected.rows = [:]
    var newCopies = batch.clearedSubjects.map { Self.key(subject: $0) } + batch.clearedOwners.map(Self.key)
    for (owner, changes) in batch.rows {
      var rows: RowChanges = [:]
      let isCleared = batch.clearedSubjects.contains(owner.subject) || batch.clearedOwners.contains(owner)
      if !isCleared, try !isCopied(owner) {
        rows = RowChanges(try live.scan(owner, after: nil, limit: .max).map { (key: $0.key, value: $0.row) })
        newCopies.append(Self.key(of: owner))
      }
      for (key, row) in changes { rows.updateValue(row, forKey: key) }
      redirected.rows[Self.copy(of: owner)] = rows
    }
    if !newCopies.isEmpty {
      redirected.rows[Tables.replayCopies] = RowChanges(newCopies.map { (key: $0, value: Row([1])) })
    }
    try live.commit(redirected)
  }

  func update(_ owner: Owner, key: Bytes, _ change: (Row?) -> Row?) throws(StoreError) {
    if try !isCopied(owner) {
      var copying = Batch(time: 0)
      copying.rows[owner] = [:]
      try commit(copying)
    }
    try live.update(Self.copy(of: owner), key: key, change)
  }

  private func isCopied(_ owner: Owner) throws(StoreError) -> Bool {
    if Self.copy(of: owner) == owner { return true }
    let keys = [Self.key(subject: owner.subject), Self.key(of: owner)]
    return try live.rows(of: Tables.replayCopies, keys: keys).contains { $0 != nil }
  }

  /// The rows through which nodes talk to each other are shared with live nodes, and so are their own copy.
  private static func copy(of owner: Owner) -> Owner {
    [Tables.mail, Tables.noticeboard].contains(owner)
      ? owner : Owner(subject: owner.subject ^ copyMask, part: owner.part)
  }

  private static func key(subject: UInt64) -> Bytes {
    var key = Bytes()
    key.append(word: subject)
    return key
  }

  private static func key(of owner: Owner) -> Bytes {
    var key = key(subject: owner.subject)
    key.append(word: owner.part)
    return key
  }

  // MARK: The journal

  var bytesCommitted: Int { live.bytesCommitted }

  func head() throws(StoreError) -> Int { try live.head() }

  func read(after seq: Int, streams: Set<String>?, maxBytes: Int) throws(StoreError) -> JournalSlice {
    try live.read(after: seq, streams: streams, maxBytes: maxBytes)
  }

  func last(_ count: Int, of streams: Set<String>, through seq: Int) throws(StoreError) -> [JournalEntry] {
    try live.last(count, of: streams, through: seq)
  }

  func trimmedThrough() throws(StoreError) -> Int { try live.trimmedThrough() }

  func trim(before time: Int, maxBytes: Int, floor: Int, now: Int) throws(StoreError) -> Int {
    try live.trim(before: time, maxBytes: maxBytes, floor: floor, now: now)
  }

  func observe(_ headMoved: @escaping @Sendable () -> Void) -> any AnyObject & Sendable { live.observe(headMoved) }

  func close() { live.close() }
}

/// A `ReplayStore` on a database that several nodes share.
private final class SharedReplayStore: ReplayStore, SharedStore, @unchecked Sendable {
  private let shared: any SharedStore

  init(shared: any SharedStore) {
    self.shared = shared
    super.init(shared)
  }

  func heartbeat(label: String, fingerprint: String) throws(StoreError) -> Membership {
    try shared.heartbeat(label: label, fingerprint: fingerprint)
  }

  func release(_ leases: [Lease]) throws(StoreError) { try shared.release(leases) }
  func leave() throws(StoreError) { try shared.leave() }
  func nodes() throws(StoreError) -> [ClusterNode] { try shared.nodes() }
  func wake() throws(StoreError) { try shared.wake() }
  func observeWakes(_ woken: @escaping @Sendable () -> Void) -> any AnyObject & Sendable { shared.observeWakes(woken) }
}

extension Store {
  /// The stores on which to forget something so that both live runs and replays forget it.
  package func withReplayCopies() throws(StoreError) -> [any Store] {
    try scan(Tables.replayCopies, after: nil, limit: 1).isEmpty ? [self] : [self, ReplayStore.over(self)]
  }
}
