import Control
import Delivery
import Platform
import Store

/// Reads one subscription's records from the journal of an embedded scheduler.
final class JournalSource: RecordSource {
  /// How long to wait for a database that is away.
  private static let retryPause = Duration.seconds(1)

  private var request: SubscribeRequest
  private let names: ReadableNames
  private let link: EngineLink
  private let owner: AnyObject
  private let isInterrupted = Locked(false)
  /// Nil if the scheduler stopped before the subscription began.
  private var place: (cursor: ClientCursor, context: ServerContext)?

  /// - Parameter owner: is kept alive for as long as the subscription lasts.
  init(_ request: SubscribeRequest, names: ReadableNames, link: EngineLink, keeping owner: AnyObject) {
    self.request = request
    self.names = names
    self.link = link
    self.owner = owner
  }

  func open() throws(SchedulerError) {
    request.from = try names.resolve(request.from)
    link.wait { $0.context != nil || $0.isEnding || isInterrupted.current }
    guard let context = link.current.context else { return }
    let start: (cursor: ClientCursor, head: Int, notice: ClientNotice?)
    do { start = try ClientCursor.start(request, sinkStreams: names.all, context: context) } catch {
      throw SchedulerError(Refusal(error.cause, context.log.secrets.masked(error.description)))
    }
    if let notice = start.notice { throw SchedulerError(notice) }
    place = (start.cursor, context)
  }

  func read() throws(SchedulerError) -> [Record]? {
    guard var cursor = place?.cursor, let context = place?.context else { return nil }
    defer { place?.cursor = cursor }
    while !isInterrupted.current {
      // Taken before the read, so that a commit during the read is not slept through.
      let before = link.current
      let batch: (notice: ClientNotice?, entries: [JournalEntry])?
      do { batch = try Self.next(at: &cursor, in: context.store) } catch {
        if before.isEnding { return nil }
        guard error.kind == .unavailable else {
          throw SchedulerError(.unavailable, context.log.secrets.masked(error.description))
        }
        link.wait(atMost: Self.retryPause) { $0.isEnding || isInterrupted.current }
        continue
      }
      if let notice = batch?.notice { throw SchedulerError(notice) }
      if let entries = batch?.entries { return try entries.map(Self.record) }
      if before.isEnding { return nil }
      link.wait { $0.commits != before.commits || $0.isEnding || isInterrupted.current }
    }
    return nil
  }

  func interrupt() {
    isInterrupted.withLock { $0 = true }
    link.wake()
  }

  /// Nil at the journal's end.
  private static func next(at cursor: inout ClientCursor, in store: any Store) throws(StoreError) -> (
    notice: ClientNotice?, entries: [JournalEntry]
  )? {
    let head = try store.head()
    if cursor.seq > head { return (.reset(after: cursor.seq, head: head), []) }
    return cursor.seq < head ? try cursor.read(from: store) : nil
  }

  private static func record(_ entry: JournalEntry) throws(SchedulerError) -> Record {
    do { return Record(json: try entry.record()) } catch {
      throw SchedulerError(.unavailable, "the record with seq \(entry.seq) cannot be read: \(error)")
    }
  }
}
