import Control
import Expressions
import Glibc
import Platform
import Store

/// The place of a socket or web client in the journal. It holds no records, so a slow client costs no memory.
package struct ClientCursor: Sendable {
  /// The largest `last`. Finding a stream's last records holds them in memory for a moment.
  private static let maxLast = 10_000
  private static let bytesPerRead = 64 << 10
  /// A read with a filter returns after this long, so that slow filters take turns on their threads.
  private static let filterTimeSlice = Duration.milliseconds(20)

  /// Every entry up to this one has been sent or passed over.
  package private(set) var seq: Int
  /// The client's `from`.
  private var patterns: [String]?
  /// The streams that the sink reads.
  private var sinkStreams: Set<String>
  /// Those of them that the client is reading.
  private var streams: Set<String>
  private var filter: Expression?
  /// With `last`, each stream starts at its own `seq`. These are the starts still ahead, the nearest one last.
  private var laterStarts: [(seq: Int, stream: String)] = []
  /// Entries that were trimmed up to here are not reported: the client has been told, or did not ask for them.
  private var knownTrimmed = 0
  /// Nil once the filter's first failure has been logged.
  private var logFilterError: (@Sendable (String) -> Void)?

  /// A cursor over all of a sink's streams.
  package init(after seq: Int, sinkStreams: Set<String>) {
    self.seq = seq
    self.sinkStreams = sinkStreams
    streams = sinkStreams
  }

  /// Finds where a subscription starts. It blocks on the store.
  /// - Returns: the cursor, the journal's newest `seq`, and what the client must be told before its first record.
  package static func start(
    _ request: SubscribeRequest, sinkStreams: Set<String>, context: ServerContext
  ) throws(Refusal) -> (cursor: ClientCursor, head: Int, notice: ClientNotice?) {
    if let unknown = request.from?.first(where: { matching([$0], in: sinkStreams).isEmpty }) {
      let names = sinkStreams.sorted()
      guard context.sink != ServerContext.privateSocket else {
        throw .badRequest("from: no sink reads '\(unknown)'" + hint(for: unknown, among: names))
      }
      let shown = names.isEmpty ? "nothing" : names.prefix(20).joined(separator: ", ") + (names.count > 20 ? ", …" : "")
      throw .badRequest("from: the sink \(context.sink) does not read '\(unknown)'; it reads \(shown)")
    }
    guard request.last ?? 0 <= maxLast else {
      throw .badRequest("last: at most \(maxLast); for all that is kept, give after: 0")
    }
    guard request.before == nil || request.last != nil else { throw .badRequest("before: it needs last") }
    var cursor = ClientCursor(after: 0, sinkStreams: sinkStreams)
    cursor.patterns = request.from
    cursor.streams = matching(request.from, in: sinkStreams)
    do {
      if let source = request.filter { cursor.filter = try Expression(source) }
    } catch {
      throw .badRequest("filter: \(error)")
    }
    cursor.logFilterError = {
      context.log.warning("a client's filter skips records on which it fails: \($0)", about: context.sink)
    }
    do {
      let (head, notice) = try cursor.seek(request, context: context)
      return (cursor, head, notice)
    } catch {
      throw .unavailable(error.description)
    }
  }

  /// Whether reading runs the client's expression, which may take long.
  package var hasFilter: Bool { filter != nil }

  /// Whether `read` would return the same for both cursors, so that one read can serve both.
  package func readsSame(as other: ClientCursor) -> Bool {
    seq == other.seq && isShareable && other.isShareable && streams == other.streams
  }

  /// Moves past entries that were read with another cursor, one that `readsSame`.
  package mutating func skip(to seq: Int) { self.seq = seq }

  /// Takes the streams that the sink reads after a reload.
  package mutating func update(sinkStreams: Set<String>) {
    guard sinkStreams != self.sinkStreams else { return }
    self.sinkStreams = sinkStreams
    streams = Self.matching(patterns, in: sinkStreams)
    laterStarts.removeAll { !streams.contains($0.stream) }
    streams.subtract(laterStarts.map(\.stream))
  }

  /// Starts again at the oldest record if the cursor is past the journal's end, as after the state was restored.
  /// New records then have `seq`s that the client has already seen, and nothing says where they begin.
  /// - Parameter head: the journal's newest `seq`, read after the cursor last moved.
  package mutating func restartIfAhead(of head: Int, trimmedThrough: Int) -> ClientNotice? {
    guard seq > head else { return nil }
    let notice = ClientNotice.reset(after: seq, head: head)
    seq = 0
    knownTrimmed = trimmedThrough
    streams.formUnion(laterStarts.map(\.stream))
    laterStarts = []
    return notice
  }

  /// Reads the next entries. There may be none even though `seq` is still behind the journal's end.
  package mutating func read(from store: any Store) throws(StoreError) -> (
    notice: ClientNotice?, entries: [JournalEntry]
  ) {
    while let start = laterStarts.last, start.seq <= seq + 1 { streams.insert(laterStarts.removeLast().stream) }
    let slice = try store.read(after: seq, streams: streams, maxBytes: Self.bytesPerRead)
    let gap = takeGap(trimmedThrough: slice.trimmedThrough)
    var through = min(slice.through, laterStarts.last.map { $0.seq - 1 } ?? .max)
    var entries = Array(slice.entries.prefix { $0.seq <= through })
    if let filter {
      let deadline = SystemClock.monotonic.now + Self.filterTimeSlice
      let candidates = entries
      entries = []
      for entry in candidates {
        if passes(entry, filter) { entries.append(entry) }
        guard SystemClock.monotonic.now > deadline else { continue }
        through = entry.seq
        break
      }
    }
    seq = max(seq, through)
    return (gap.map(ClientNotice.gap), entries)
  }

  private var isShareable: Bool { filter == nil && laterStarts.isEmpty && knownTrimmed <= seq }

  private mutating func seek(_ request: SubscribeRequest, context: ServerContext) throws(StoreError) -> (
    head: Int, notice: ClientNotice?
  ) {
    let store = context.store
    var resumeAfter = request.after
    if resumeAfter == nil, let name = request.consumer {
      resumeAfter = try Consumer(name: name, sink: context.storedName).lastAck(in: store)
    }
    let trimmed = try store.trimmedThrough()
    let head = try store.head()
    if resumeAfter == nil, request.consumer != nil {
      // A new consumer starts at the oldest record that is kept, and so has missed nothing.
      knownTrimmed = trimmed
      return (head, nil)
    }
    seq = resumeAfter ?? request.before.map { max($0 - 1, 0) } ?? head
    if let reset = restartIfAhead(of: head, trimmedThrough: trimmed) { return (head, reset) }
    var notice: ClientNotice?
    if let gap = takeGap(trimmedThrough: trimmed) {
      let newest = try store.last(1, of: streams, through: head).map(\.seq)
      notice = Self.narrow(gap, byNewest: newest).map(ClientNotice.gap)
    }
    if resumeAfter == nil, let count = request.last, count > 0 {
      knownTrimmed = trimmed
      try goBack(by: count, in: store)
    }
    return (head, notice)
  }

  /// Moves each stream's start back by that many of its records.
  private mutating func goBack(by count: Int, in store: any Store) throws(StoreError) {
    for stream in streams {
      guard let first = try store.last(count, of: [stream], through: seq).first else { continue }
      laterStarts.append((first.seq, stream))
    }
    laterStarts.sort { $0.seq > $1.seq }
    streams.subtract(laterStarts.map(\.stream))
    if let earliest = laterStarts.last { seq = earliest.seq - 1 }
  }

  /// The trimmed entries that the client has missed and has not been told of.
  private mutating func takeGap(trimmedThrough trimmed: Int) -> ClosedRange<Int>? {
    let known = max(seq, knownTrimmed)
    guard trimmed > known else { return nil }
    knownTrimmed = trimmed
    return known + 1...trimmed
  }

  /// Trimming spares each stream's newest record. So a gap ends before the latest of those, and not on one of them.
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
      logFilterError.take()?("seq \(entry.seq): \(error)")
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
