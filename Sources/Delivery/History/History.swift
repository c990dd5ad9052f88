import Control
import Platform
import Store

/// The stored records that a `history` request asks for. They are read a page at a time, from either end.
///
/// Each read of the store is short, so even a search of the whole journal delays no commit.
package struct History: Sendable {
  package struct Page: Sendable {
    /// Oldest first.
    package var entries: [JournalEntry] = []
    /// The `seq` after or before which the next page starts. Nil if this is the last.
    package var next: Int?
  }

  private static let pageBytes = 4 << 20
  private static let pageTime = Duration.milliseconds(300)
  /// How many entries a step backwards looks at.
  private static let stepSize = 256
  /// Up to this many streams, a step backwards asks the store's index about each.
  private static let fewStreams = 16
  /// How many entries a thread of a parallel search looks at in one go.
  private static let blockSize = 16_384

  /// The journal's newest `seq` when the request was made. Later records are left out.
  package let head: Int
  private let store: any Store
  private let streams: Set<String>?
  private let matcher: RecordMatcher?
  /// The entries that may match are those after `start`, up to and including `end`.
  private let start: Int
  private let end: Int
  private let trimmed: Int

  /// - Parameter streams: what the request's `from` comes to. Nil is every stream.
  package init(_ request: HistoryRequest, of streams: Set<String>?, in store: any Store, now: Instant) throws(Refusal) {
    self.store = store
    self.streams = streams
    matcher = try RecordMatcher(request, now: now)
    let since = try request.since.map { text throws(Refusal) in try Instant(since: text, now: now) }
    do throws(StoreError) {
      head = try store.head()
      trimmed = try store.trimmedThrough()
      let older = try since.map { time throws(StoreError) in try store.seq(before: time) }
      start = max(request.after ?? 0, older ?? 0)
    } catch {
      throw .unavailable(error.description)
    }
    end = min(head, (request.before ?? .max) - 1)
  }

  /// Set once the filter has failed on a record.
  package var warning: String? { matcher?.firstFailure }

  // MARK: Forwards

  /// The oldest records.
  package func firstPage() throws(StoreError) -> Page { try page(after: start, through: end) }

  /// Passes on every record, oldest first. A search uses up to `threads` threads.
  package func forEachPage(threads: Int, _ visit: ([JournalEntry]) -> Void) throws(StoreError) {
    var seq = start
    while seq < end {
      var blocks: [(end: Int, firstPage: Locked<Result<Page, StoreError>?>)] = []
      while seq < end, blocks.count < threads {
        // Few entries are left below `trimmed`, however high it is.
        let blockEnd = matcher == nil ? end : min(max(seq, trimmed) + Self.blockSize, end)
        let firstPage = Locked<Result<Page, StoreError>?>(nil)
        SystemThread(name: "history") { [seq] in
          let result = Result { () throws(StoreError) in try page(after: seq, through: blockEnd) }
          firstPage.withLock { $0 = result }
        }
        blocks.append((blockEnd, firstPage))
        seq = blockEnd
      }
      for block in blocks {
        var current = try block.firstPage.wait { $0 }?.get() ?? Page()
        visit(current.entries)
        while let next = current.next {
          current = try page(after: next, through: block.end)
          visit(current.entries)
        }
      }
    }
  }

  private func page(after start: Int, through end: Int) throws(StoreError) -> Page {
    let deadline = SystemClock.monotonic.now + Self.pageTime
    var page = Page()
    var bytes = 0
    var seq = start
    while seq < end {
      let slice = try store.read(after: seq, streams: streams, maxBytes: 256 << 10)
      for entry in slice.entries where entry.seq <= end {
        if matcher?.matches(entry) ?? true {
          page.entries.append(entry.detached())
          bytes += entry.body.count
        }
        guard entry.seq < end, bytes >= Self.pageBytes || isLate(at: entry, for: deadline) else { continue }
        page.next = entry.seq
        return page
      }
      // The journal has become shorter if the database was restored meanwhile.
      guard slice.through > seq else { break }
      seq = slice.through
    }
    return page
  }

  /// Reading the clock costs as much as searching a record, so only a filter, which may be slow, is timed each time.
  private func isLate(at entry: JournalEntry, for deadline: Duration) -> Bool {
    (entry.seq & 63 == 0 || matcher?.hasFilter == true) && SystemClock.monotonic.now > deadline
  }

  // MARK: Backwards

  /// The newest `count` records, or those before a `seq`. A page that ends early has fewer.
  package func lastPage(of count: Int, before: Int? = nil) throws(StoreError) -> Page {
    guard count > 0 else { return Page() }
    let deadline = SystemClock.monotonic.now + Self.pageTime
    var newestFirst: [JournalEntry] = []
    var bytes = 0
    var seq = min(end, (before ?? .max) - 1)
    var wasEmpty = false
    while seq > start {
      let size = matcher == nil ? min(count - newestFirst.count, Self.stepSize) : Self.stepSize
      let step = try stepBack(from: seq, size: size, acrossGap: wasEmpty)
      for entry in step.entries.reversed() where entry.seq > start {
        if matcher?.matches(entry) ?? true {
          newestFirst.append(entry.detached())
          bytes += entry.body.count
        }
        guard newestFirst.count == count || bytes >= Self.pageBytes || isLate(at: entry, for: deadline) else {
          continue
        }
        return Page(entries: newestFirst.reversed(), next: entry.seq - 1 > start ? entry.seq : nil)
      }
      wasEmpty = step.entries.isEmpty
      seq = step.after
    }
    return Page(entries: newestFirst.reversed())
  }

  /// Some of the newest entries up to `seq`: all that follow the `seq` that is returned as `after`.
  /// - Parameter acrossGap: the last step found nothing, so the streams may have been quiet for long.
  private func stepBack(from seq: Int, size: Int, acrossGap: Bool) throws(StoreError) -> (
    entries: [JournalEntry], after: Int
  ) {
    if let streams, streams.count <= Self.fewStreams || acrossGap {
      let count = streams.count <= Self.fewStreams ? size : 1
      let entries = Array(try store.last(count, of: streams, through: seq).suffix(count))
      return (entries, entries.count < count ? 0 : entries[0].seq - 1)
    }
    let after = seq <= trimmed ? 0 : max(seq - size, trimmed)
    var entries: [JournalEntry] = []
    var through = after
    while through < seq {
      let slice = try store.read(after: through, streams: streams, maxBytes: 32 << 10)
      entries += slice.entries.prefix { $0.seq <= seq }
      guard slice.through > through else { break }
      through = slice.through
    }
    return (entries, after)
  }
}
