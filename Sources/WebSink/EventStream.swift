import Control
import Delivery
import Platform
import Store

/// One client's records as server-sent events.
final class EventStream {
  /// What the event streams of one sink share.
  struct Resources: Sendable {
    let context: ServerContext
    let shared: Locked<SharedState>
    // Each connection has its own thread, so these bound the memory and the processor time that they take together.
    let starts = ConcurrencyLimit(4)
    let filters = ConcurrencyLimit(16)
  }

  static let maxClients = 256
  /// A quiet stream sends a comment this often, so that proxies keep it open and a dead connection is noticed.
  private static let heartbeatInterval = Duration.seconds(10)
  /// A quiet stream checks this often whether its client has closed the connection.
  private static let closeCheckInterval = Duration.milliseconds(500)

  private let resources: Resources
  private var cursor: ClientCursor
  private var opening: Bytes?
  /// Whether the client could resume from where it is: it asked for a place, or has been sent an id.
  private var knowsItsPlace: Bool
  /// The journal's newest `seq`, as of `headVersion`.
  private var head: Int
  /// The `version` of the shared state at which `head` was read.
  private var headVersion: Int?

  init(_ request: SubscribeRequest, resources: Resources) throws(Refusal) {
    let sinkStreams = resources.shared.current.sinkStreams
    let start = try resources.starts.run { () throws(Refusal) in
      try ClientCursor.start(request, sinkStreams: sinkStreams, context: resources.context)
    }
    try resources.shared.withLock { shared throws(Refusal) in
      guard shared.eventClients < Self.maxClients else {
        throw .unavailable("there are \(Self.maxClients) clients of /events already")
      }
      shared.eventClients += 1
    }
    self.resources = resources
    cursor = start.cursor
    head = start.head
    knowsItsPlace = request.after != nil
    opening = comment(" subscribed") + (start.notice.map(Self.event) ?? [])
  }

  deinit { resources.shared.withLock { $0.eventClients -= 1 } }

  /// Blocks until there is something to send. Nil ends the stream, and the client then resumes with `Last-Event-ID`.
  func next(hasClientClosed: () -> Bool) -> Bytes? {
    if let opening = opening.take() { return opening }
    let heartbeatAt = SystemClock.monotonic.now + Self.heartbeatInterval
    while SystemClock.monotonic.now < heartbeatAt {
      let shared = resources.shared.current
      guard !shared.isStopped, let events = try? readEvents(shared) else { return nil }
      guard events.isEmpty else { return events }
      if cursor.seq >= head {
        guard knowsItsPlace else { break }
        resources.shared.wait(atMost: Self.closeCheckInterval) {
          $0.isStopped || $0.version != shared.version ? true : nil
        }
      }
      // If the client has gone, sending to it fails, which frees its connection.
      if hasClientClosed() { break }
    }
    // Read the head again next time, in case a notification of the store was lost.
    headVersion = nil
    return comment("")
  }

  /// The events that are ready, which may be none.
  private func readEvents(_ shared: SharedState) throws(StoreError) -> Bytes {
    let store = resources.context.store
    cursor.update(sinkStreams: shared.sinkStreams)
    if headVersion != shared.version {
      head = try store.head()
      headVersion = shared.version
      if cursor.seq > head, let reset = cursor.restartIfAhead(of: head, trimmedThrough: try store.trimmedThrough()) {
        return Self.event(for: reset)
      }
    }
    guard cursor.seq < head else { return [] }
    let (notice, entries) =
      cursor.hasFilter
      ? try resources.filters.run { () throws(StoreError) in try cursor.read(from: store) }
      : try cursor.read(from: store)
    var bytes = notice.map(Self.event) ?? []
    var splicer = Splicer()
    for entry in entries {
      bytes += "id: \(entry.seq)\ndata: ".utf8
      splicer.append(entry, to: &bytes)
      bytes += "\n\n".utf8
      knowsItsPlace = true
    }
    return bytes
  }

  /// A comment, which clients ignore. If the client has caught up without getting a record, it also gets an id.
  /// Otherwise it would reconnect without `Last-Event-ID`, and miss the records that were made in between.
  private func comment(_ text: String) -> Bytes {
    guard !knowsItsPlace, cursor.seq >= head else { return Bytes(":\(text)\n\n".utf8) }
    knowsItsPlace = true
    return Bytes(":\(text)\nid: \(cursor.seq)\n\n".utf8)
  }

  private static func event(for notice: ClientNotice) -> Bytes {
    // After a reset, the id that the client has is wrong.
    let id = if case .reset = notice { "id: 0\n" } else { "" }
    return Bytes("event: \(notice.name)\n\(id)data: \(notice.json)\n\n".utf8)
  }
}
