import Expressions
import Glibc
import Platform
import Records
import Store

/// What a client asks to read.
package struct Interest: Sendable {
  /// Finding a stream's last records holds them in memory for a moment.
  package static let mostLast = 10_000

  /// Names or globs; nil is all that the sink reads.
  package var from: [String]?
  package var filter: String?
  package var after: Int?
  package var consumer: String?
  package var last: Int?

  package init() {}
}

/// A client's place in the journal. It holds no records, so a slow client costs no memory.
package struct Follower: Sendable {
  package struct Portion: Sendable {
    /// Entries that were asked for and are no longer kept. A stream's newest among them still comes.
    package var gap: ClosedRange<Int>?
    package var entries: [JournalEntry] = []

    package init(gap: ClosedRange<Int>?) { self.gap = gap }
  }

  private static let portionSize = 64 << 10
  /// A filter gives its thread back after this long, so that slow ones take turns.
  private static let turn = Duration.milliseconds(20)

  /// Every entry up to this one has been dealt with.
  package private(set) var seq: Int
  private var patterns: [String]?
  /// What the sink reads, and those of them that this client does.
  private var available: Set<String>
  private var names: Set<String>
  private var filter: Expression?
  /// For `last`: the streams that are not read yet, with where each begins, the nearest at the end.
  private var waiting: [(seq: Int, stream: String)] = []
  /// What was trimmed up to here is no news to the client.
  private var knownTrimmed = 0
  private var onFilterError: (@Sendable (String) -> Void)?

  /// Follows all of a sink's names.
  init(after seq: Int, names: Set<String>) { (self.seq, available, self.names) = (seq, names, names) }

  /// Finds where a client starts. It blocks on the store.
  package static func begin(
    _ interest: Interest, sink: String, reading available: Set<String>, context: ServerContext
  ) throws(SinkError) -> (follower: Follower, head: Int, gap: ClosedRange<Int>?) {
    if let unknown = interest.from?.first(where: { matching([$0], in: available).isEmpty }) {
      let names = available.sorted()
      let shown = names.isEmpty ? "nothing" : names.prefix(20).joined(separator: ", ") + (names.count > 20 ? ", …" : "")
      throw SinkError("from: the sink \(sink) does not read '\(unknown)'; it reads \(shown)")
    }
    guard interest.last ?? 0 <= Interest.mostLast else {
      throw SinkError("last: at most \(Interest.mostLast); for all that is kept, give after: 0")
    }
    var follower = Follower(after: 0, names: available)
    (follower.patterns, follower.names) = (interest.from, matching(interest.from, in: available))
    do {
      if let source = interest.filter { follower.filter = try Expression(source) }
    } catch {
      throw SinkError("filter: \(error)")
    }
    follower.onFilterError = {
      context.log.warning("a client's filter skips records on which it fails: \($0)", about: sink)
    }
    let (head, gap) = try SinkError.wrapping { try follower.seek(interest, sink: sink, in: context.store) }
    return (follower, head, gap)
  }

  /// Whether reading runs a client's expression, which may take long.
  var hasFilter: Bool { filter != nil }

  /// Whether `next` would give both the same, so that one read can serve them.
  func readsLike(_ other: Follower) -> Bool {
    seq == other.seq && isPlain && other.isPlain && names == other.names
  }

  /// Moves on as a follower that it `readsLike` has.
  mutating func skip(to seq: Int) { self.seq = seq }

  /// Takes the names that the sink reads after a reload.
  package mutating func update(reading available: Set<String>) {
    guard available != self.available else { return }
    (self.available, names) = (available, Self.matching(patterns, in: available))
    waiting.removeAll { !names.contains($0.stream) }
    if !waiting.isEmpty { names.subtract(waiting.map(\.stream)) }
  }

  /// Reads on. The portion may be empty even though `seq` is still behind the head.
  package mutating func next(from store: any Store) throws(StoreError) -> Portion {
    while let start = waiting.last, start.seq <= seq + 1 { names.insert(waiting.removeLast().stream) }
    let slice = try store.read(after: seq, streams: names, maxBytes: Self.portionSize)
    var portion = Portion(gap: noteGap(through: slice.trimmedThrough))
    var through = min(slice.through, waiting.last.map { $0.seq - 1 } ?? .max)
    portion.entries = Array(slice.entries.prefix { $0.seq <= through })
    if let filter {
      let (candidates, deadline) = (portion.entries, SystemClock.monotonic.now + Self.turn)
      portion.entries = []
      for entry in candidates {
        if passes(entry, filter) { portion.entries.append(entry) }
        guard SystemClock.monotonic.now > deadline else { continue }
        through = entry.seq
        break
      }
    }
    seq = max(seq, through)
    return portion
  }

  private var isPlain: Bool { filter == nil && waiting.isEmpty && knownTrimmed <= seq }

  private mutating func seek(_ interest: Interest, sink: String, in store: any Store) throws -> (Int, ClosedRange<Int>?)
  {
    let trimmed = try store.trimmedThrough()
    let head = try store.head()
    let acked = try interest.consumer.flatMap { try Consumer(name: $0, sink: sink).lastAck(in: store) }
    if let after = interest.after ?? acked {
      seq = after
      guard let gap = noteGap(through: trimmed) else { return (head, nil) }
      return (head, Self.narrow(gap, byNewest: try store.last(1, of: names, through: head).map(\.seq)))
    }
    knownTrimmed = trimmed
    guard interest.consumer == nil else { return (head, nil) }
    if let count = interest.last, count > 0 {
      waiting = try names.compactMap { name in
        try store.last(count, of: [name], through: head).first.map { ($0.seq, name) }
      }
      waiting.sort { $0.seq > $1.seq }
      names.subtract(waiting.map(\.stream))
    }
    seq = waiting.last.map { $0.seq - 1 } ?? head
    return (head, nil)
  }

  private mutating func noteGap(through trimmed: Int) -> ClosedRange<Int>? {
    let known = max(seq, knownTrimmed)
    guard trimmed > known else { return nil }
    knownTrimmed = trimmed
    return known + 1...trimmed
  }

  /// Each stream's newest record is kept, so what is gone lies before one of those, and is none of them.
  private static func narrow(_ gap: ClosedRange<Int>, byNewest newest: [Int]) -> ClosedRange<Int>? {
    let kept = Set(newest)
    var end = min(gap.upperBound, kept.max() ?? 0)
    while kept.contains(end) { end -= 1 }
    return end < gap.lowerBound ? nil : gap.lowerBound...end
  }

  private mutating func passes(_ entry: JournalEntry, _ filter: Expression) -> Bool {
    do {
      return try filter.first(entry.record(), in: Scope(now: Instant.now)).isTruthy
    } catch {
      onFilterError?("seq \(entry.seq): \(error)")
      onFilterError = nil
      return false
    }
  }

  private static func matching(_ patterns: [String]?, in names: Set<String>) -> Set<String> {
    guard let patterns else { return names }
    var found = names.intersection(patterns)
    for pattern in patterns where !names.contains(pattern) {
      found.formUnion(names.filter { fnmatch(pattern, $0, 0) == 0 })
    }
    return found
  }
}

/// A client whose place the state keeps under a name.
struct Consumer: Sendable {
  static let longestName = 200

  let name: String
  let sink: String

  func lastAck(in store: any Store) throws(StoreError) -> Int? {
    guard let row = try store.rows(of: owner, keys: [Bytes(name.utf8)]).first ?? nil else { return nil }
    var reader = ByteReader(row.value)
    return reader.number()
  }

  func ack(_ seq: Int, in store: any Store) throws(StoreError) {
    var value = Bytes()
    value.append(number: seq)
    try store.update(owner, key: Bytes(name.utf8)) { _ in Row(value) }
  }

  private var owner: Owner { SinkRows.consumers.owner(sink) }
}
