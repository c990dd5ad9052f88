import Delivery
import Platform
import Store

/// What the connections of a web sink watch.
struct LiveState: Sendable {
  var names: Set<String>
  /// Rises whenever there may be something new to read.
  var changes = 0
  var clients = 0
  var isStopped = false
}

/// One client's records as server-sent events.
final class EventStream {
  /// A client that has left is noticed only when something is sent to it.
  private static let heartbeat = Duration.seconds(10)

  private let store: any Store
  private let live: Locked<LiveState>
  private var follower: Follower
  private var opening: Bytes?

  init(_ follower: Follower, gap: ClosedRange<Int>?, store: any Store, live: Locked<LiveState>) {
    (self.follower, self.store, self.live) = (follower, store, live)
    opening = Bytes(": subscribed\n\n".utf8) + Self.events(in: Follower.Portion(gap: gap))
    live.withLock { $0.clients += 1 }
  }

  deinit { live.withLock { $0.clients -= 1 } }

  /// Blocks until there is something to send. Nil ends the stream, and the client resumes by `Last-Event-ID`.
  func next() -> Bytes? {
    if let opening = opening.take() { return opening }
    let deadline = SystemClock.monotonic.now + Self.heartbeat
    while SystemClock.monotonic.now < deadline {
      let (seen, start) = (live.current, follower.seq)
      follower.update(reading: seen.names)
      guard !seen.isStopped, let portion = try? follower.next(from: store) else { return nil }
      if portion.gap != nil || !portion.entries.isEmpty { return Self.events(in: portion) }
      guard follower.seq == start else { continue }
      live.wait(atMost: deadline - SystemClock.monotonic.now) {
        $0.isStopped || $0.changes != seen.changes ? true : nil
      }
    }
    return Bytes(":\n\n".utf8)
  }

  private static func events(in portion: Follower.Portion) -> Bytes {
    var bytes = portion.gapNotice.map { Bytes("event: gap\ndata: \($0.text)\n\n".utf8) } ?? []
    var splicer = Splicer()
    for entry in portion.entries {
      bytes += "id: \(entry.seq)\ndata: ".utf8
      splicer.append(entry, to: &bytes)
      bytes += "\n\n".utf8
    }
    return bytes
  }
}
