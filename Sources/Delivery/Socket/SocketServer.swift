import CLinux
import Glibc
import Platform
import Store

/// The one thread that serves all clients of a socket. In each round, every client gets at most one portion.
final class SocketServer {
  enum Message: Sendable {
    case headMoved
    case names(Set<String>)
    case answered(client: Int, Bytes)
    case subscribed(client: Int, Bytes, Follower, consumer: String?)
    /// The lines are nil if the journal could not be read.
    case filtered(client: Int, subscription: Int, Bytes?, Follower)
    case stop
  }

  /// The clients' numbers follow these in epoll's events.
  private static let listenerTag = 0, mailboxTag = 1
  private static let retryPause = Duration.milliseconds(250)
  /// How long clients have, after a stop, to read what they have not got yet.
  private static let grace = Duration.milliseconds(500)

  private let file: SocketFile
  private let poller: Int32
  private let desk: SocketDesk
  private let count: Locked<Int>
  /// Half of the open files, so that clients cannot starve the polls.
  private let mostClients = max(sysconf(Int32(_SC_OPEN_MAX)) / 2, 1)
  private var names: Set<String>
  private var head: Int
  private var isHeadStale = false
  private var mayAccept = true
  private var sessions: [Int: ClientState] = [:]
  private var lastTag = mailboxTag
  /// This round's reads by where they began, for the clients that stand at the same place.
  private var reads: [Int: [(follower: Follower, lines: Bytes, through: Int)]] = [:]
  /// After a fault of the store or of `accept`, when to try again.
  private var retryAt: Duration?
  private var stopAt: Duration?
  private var faults: FaultLog
  private var events = [epoll_event](repeating: epoll_event(), count: 256)
  private var scratch = Bytes(repeating: 0, count: 1 << 16)

  init(file: SocketFile, poller: Int32, desk: SocketDesk, names: Set<String>, head: Int, count: Locked<Int>) {
    (self.file, self.poller, self.desk, self.count) = (file, poller, desk, count)
    (self.names, self.head, faults) = (names, head, FaultLog(log: desk.context.log, subject: desk.sink))
  }

  /// Serves until it is told to stop.
  func run() {
    watch(file.descriptor, tag: Self.listenerTag, for: EPOLLIN.rawValue)
    watch(desk.mailbox.descriptor, tag: Self.mailboxTag, for: EPOLLIN.rawValue)
    var wakeAt: Duration? = .zero
    while true {
      wait(until: wakeAt)
      let now = SystemClock.monotonic.now
      if let time = retryAt, time <= now { retryAt = nil }
      // Before the head moves, so that a new client misses nothing that was made after it connected.
      acceptClients(at: now)
      for message in desk.mailbox.takeAll() { handle(message) }
      if isHeadStale, let newHead = attempt({ try desk.context.store.head() }) {
        (head, isHeadStale) = (newHead, false)
      }
      wakeAt = (sessions.compactMap { serve($1, tag: $0, at: now) } + [retryAt, stopAt].compactMap { $0 }).min()
      reads.removeAll()
      count.withLock { $0 = sessions.count }
      if let stopAt, now >= stopAt || sessions.values.allSatisfy(isUpToDate) { break }
    }
    file.remove()
    sessions = [:]
  }

  private func wait(until time: Duration?) {
    let milliseconds = time.map { (max($0 - SystemClock.monotonic.now, .zero).inMicroseconds + 999) / 1000 } ?? -1
    let ready = epoll_wait(poller, &events, Int32(events.count), Int32(clamping: milliseconds))
    for event in events.prefix(max(Int(ready), 0)) {
      let tag = Int(event.data.u64)
      if tag == Self.listenerTag { mayAccept = true }
      guard let connection = sessions[tag]?.connection else { continue }
      if event.events & EPOLLOUT.rawValue != 0 { connection.mayWrite = true }
      if event.events & ~EPOLLOUT.rawValue != 0 { connection.mayRead = true }
      if event.events & (EPOLLHUP.rawValue | EPOLLERR.rawValue) != 0 { connection.noteHangUp() }
    }
  }

  @discardableResult
  private func watch(_ descriptor: Int32, tag: Int, for kinds: UInt32) -> Bool {
    var event = epoll_event(events: kinds | EPOLLET.rawValue, data: epoll_data_t(u64: UInt64(tag)))
    return epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &event) == 0
  }

  private func acceptClients(at now: Duration) {
    while mayAccept {
      let descriptor = accept(file.descriptor, nil, nil)
      guard descriptor >= 0 else {
        if errno == EAGAIN { mayAccept = false } else { retryAt = retryAt ?? now + Self.retryPause }
        return
      }
      _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
      let session = ClientState(descriptor, head: head, now: now)
      lastTag += 1
      if sessions.count < mostClients, watch(descriptor, tag: lastTag, for: EPOLLIN.rawValue | EPOLLOUT.rawValue) {
        sessions[lastTag] = session
      } else {
        let refusal = "there are \(sessions.count) clients already; raise the limit of open files"
        session.connection.send(SocketRequest(wrong: refusal).reply(refusal: refusal))
        session.connection.flush()
      }
    }
  }

  private func handle(_ message: Message) {
    switch message {
    case .headMoved: isHeadStale = true
    case .stop: (stopAt, isHeadStale) = (SystemClock.monotonic.now + Self.grace, true)
    case .names(let new):
      names = new
      for session in sessions.values { session.follower?.update(reading: new) }
    case .answered(let client, let reply):
      sessions[client]?.awaitsAnswer = false
      sessions[client]?.connection.send(reply: reply)
    case .subscribed(let client, let reply, var follower, let consumer):
      guard let session = sessions[client] else { return }
      follower.update(reading: names)
      (session.follower, session.consumer, session.awaitsAnswer) = (follower, consumer, false)
      session.subscriptions += 1
      session.connection.send(reply: reply)
    case .filtered(let client, let subscription, let lines, var follower):
      guard let session = sessions[client] else { return }
      session.awaitsFilter = false
      if lines == nil { retryAt = SystemClock.monotonic.now + Self.retryPause }
      guard let lines, subscription == session.subscriptions else { return }
      follower.update(reading: names)
      session.follower = follower
      session.connection.send(lines)
    }
  }

  /// - Returns: when the client needs another round, unless an event will say so.
  private func serve(_ session: ClientState, tag: Int, at now: Duration) -> Duration? {
    session.flush()
    let requests = session.takeRequests(using: &scratch)
    desk.answer(requests, of: tag, consumer: session.consumer, reading: names)
    if session.isOver {
      sessions[tag] = nil
      return nil
    }
    if let greeting = session.greeting {
      guard now >= greeting.deadline else { return greeting.deadline }
      (session.greeting, session.follower) = (nil, Follower(after: greeting.head, names: names))
    }
    guard retryAt == nil, session.wantsRecords(upTo: head), let follower = session.follower else { return nil }
    if follower.hasFilter {
      session.awaitsFilter = true
      desk.read(follower, for: tag, subscription: session.subscriptions)
      return nil
    }
    sendPortion(to: session, from: follower)
    return session.wantsRecords(upTo: head) || session.connection.isDeaf ? now : nil
  }

  private func sendPortion(to session: ClientState, from follower: Follower) {
    if let read = reads[follower.seq]?.first(where: { $0.follower.readsLike(follower) }) {
      session.follower?.skip(to: read.through)
      session.connection.send(read.lines)
    } else {
      var moved = follower
      guard let lines = attempt({ try moved.next(from: desk.context.store).lines }) else { return }
      reads[follower.seq, default: []].append((follower, lines, moved.seq))
      session.follower = moved
      session.connection.send(lines)
    }
    session.connection.flush()
  }

  private func isUpToDate(_ session: ClientState) -> Bool {
    let seq = session.follower?.seq ?? session.greeting?.head ?? head
    return session.connection.isDeaf || (session.connection.isFlushed && !session.awaitsAnswer && seq >= head)
  }

  private func attempt<Result>(_ read: () throws -> Result) -> Result? {
    guard retryAt == nil else { return nil }
    do {
      let result = try read()
      faults.clear()
      return result
    } catch {
      faults.note("clients wait, since the journal cannot be read: \(error)")
      retryAt = SystemClock.monotonic.now + Self.retryPause
      return nil
    }
  }
}
