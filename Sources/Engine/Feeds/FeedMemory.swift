import Configuration
import Platform
import PluginKit

/// The one row that a feed, or one value of its `forEach`, writes at the end of a poll.
struct FeedMemory {
  /// When the feed was first configured.
  var since: Instant
  var source = SourceMemory()
  /// `PluginUse.fingerprint` at the last poll.
  var options: UInt64 = 0
  /// When the last poll was due, or began if it was late. The next is counted from it.
  var lastTurn: Instant?
  var lastRecord: Instant?
  /// Whether a poll has been complete, which ends the first run.
  var isPrimed = false
  /// Whether any id has ever left the feed. Until then, the table of such ids need not be read.
  var hasLostIDs = false
  var list = ListDigest()
  var health = Health.ok
  var failuresInARow = 0
  var failingSince: Instant?
  var lastError: String?
  var polls = 0
  var failures = 0
  var records = 0
  /// The number of requests of the last successful poll, and the host of its first. Quotas are shared out by these.
  var requests = 1
  var host: String?
  /// How many items without a readable id the feed is known to have. That many hide no id that was seen before.
  var harmlessUnreadItems = 0
  /// When the last complete poll began, for `expect`. Unlike `source.lastSuccess`, it moves with a clock that is set
  /// forward.
  var lastSuccess: Instant?
  /// The polls in a row that were answered with 410 Gone.
  var goneInARow = 0
  /// The cursor that a reload has outdated, and when. It comes back if the edit is undone soon.
  private var setAside: (source: SourceMemory, at: Instant)?
  /// For a value of `forEach.from`: the `StoredValue.version` of its last poll.
  var parentVersion: UInt64 = 0
  /// Those of the feed's `followers` that have been offered all its items.
  var followers: [UInt64] = []
  var pausedAt: Instant?
  var history = PollHistory()

  init(since: Instant) { self.since = since }

  init(_ bytes: Bytes) {
    var reader = ByteReader(bytes)
    since = reader.time() ?? .distantPast
    source = SourceMemory(from: &reader)
    options = reader.word() ?? 0
    lastTurn = reader.time()
    lastRecord = reader.time()
    isPrimed = reader.flag()
    hasLostIDs = reader.flag()
    list = ListDigest(ids: reader.word() ?? 0, values: reader.word() ?? 0, watch: reader.word() ?? 0)
    health = reader.text().flatMap(Health.init) ?? .ok
    failuresInARow = reader.number() ?? 0
    failingSince = reader.time()
    lastError = reader.text()
    polls = reader.number() ?? 0
    failures = reader.number() ?? 0
    records = reader.number() ?? 0
    requests = reader.number() ?? 1
    host = reader.text()
    harmlessUnreadItems = reader.number() ?? 0
    lastSuccess = reader.time() ?? source.lastSuccess
    goneInARow = reader.number() ?? 0
    if let time = reader.time() { setAside = (SourceMemory(from: &reader), time) }
    parentVersion = reader.flag() ? reader.word() ?? 0 : 0
    while reader.flag(), let follower = reader.word() { followers.append(follower) }
    pausedAt = reader.time()
    history = PollHistory(from: &reader)
  }

  /// Prepares for polls with these options. If they would drop the cursor, it is set aside, since the file may have
  /// been only half saved. If they are the options of a cursor that was set aside, that cursor comes back.
  mutating func prepareCursor(for options: PluginUse, afterReload: Bool, at now: Instant) {
    if let time = setAside?.at, time + Forgetting.gracePeriod <= now { setAside = nil }
    let fingerprint = options.cursorFingerprint.low
    if let old = setAside?.source, old.cursorFingerprint == fingerprint {
      if source.cursorFingerprint != fingerprint { source = old }
      setAside = nil
    } else if afterReload, setAside == nil, source.cursorFingerprint != fingerprint,
      !source.cursor.isNull || !source.position.isNull
    {
      setAside = (source, now)
      setAside?.source.validators = nil
    }
  }

  /// Changes the times from which waits are counted, except `lastTurn`.
  mutating func moveTimes(_ move: (Instant) -> Instant) {
    since = move(since)
    lastRecord = lastRecord.map(move)
    failingSince = failingSince.map(move)
    lastSuccess = lastSuccess.map(move)
    pausedAt = pausedAt.map(move)
    setAside = setAside.map { ($0.source, move($0.at)) }
    // This one never moves forward, because a request for what is new since `$lastSuccess` would then skip items.
    source.lastSuccess = source.lastSuccess.map { min($0, move($0)) }
  }

  var bytes: Bytes {
    var bytes = Bytes()
    bytes.reserveCapacity(240 + history.size)
    bytes.append(time: since)
    source.write(to: &bytes)
    bytes.append(word: options)
    for time in [lastTurn, lastRecord] { bytes.append(time: time) }
    for flag in [isPrimed, hasLostIDs] { bytes.append(flag: flag) }
    for word in [list.ids, list.values, list.watch] { bytes.append(word: word) }
    bytes.append(text: health.rawValue)
    bytes.append(number: failuresInARow)
    bytes.append(time: failingSince)
    bytes.append(text: lastError)
    for count in [polls, failures, records, requests] { bytes.append(number: count) }
    bytes.append(text: host)
    bytes.append(number: harmlessUnreadItems)
    bytes.append(time: lastSuccess)
    bytes.append(number: goneInARow)
    bytes.append(time: setAside?.at)
    setAside?.source.write(to: &bytes)
    bytes.append(flag: parentVersion != 0)
    if parentVersion != 0 { bytes.append(word: parentVersion) }
    for follower in followers {
      bytes.append(flag: true)
      bytes.append(word: follower)
    }
    bytes.append(flag: false)
    bytes.append(time: pausedAt)
    history.write(to: &bytes)
    return bytes
  }
}

/// Hashes of a complete poll's ids and watched values, in order, for `emit: snapshot`.
struct ListDigest {
  var ids: UInt64 = 0
  var values: UInt64 = 0
  /// A hash of the `watch` that gave the values. Values of different `watch`es cannot be compared.
  var watch: UInt64 = 0

  func differs(from last: ListDigest) -> Bool { ids != last.ids || (watch == last.watch && values != last.values) }
}
