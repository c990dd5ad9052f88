import CLinux
import Control
import Delivery
import Glibc
import Platform
import Store

/// Serves all clients of a socket from one thread. It works in rounds, and in each a client gets at most one read of
/// the journal, so that none can starve another.
final class SocketServer {
  /// What other threads tell the server. A client is named by its tag.
  enum Message: Sendable {
    case headMoved
    case sinkStreams(Set<String>)
    case answered(client: Int, reply: Bytes)
    case subscribed(client: Int, reply: Bytes, cursor: ClientCursor, consumer: String?)
    case filtered(client: Int, generation: Int, lines: Result<Bytes, StoreError>, cursor: ClientCursor)
    case stop
  }

  // A tag identifies a descriptor in epoll's events. The tags of clients follow these two.
  private static let listenerTag = 0
  private static let mailboxTag = 1
  private static let retryDelay = Duration.milliseconds(250)
  /// After a stop, clients have this long to read their remaining records.
  private static let stopTimeout = Duration.milliseconds(500)
  /// The limit on the requests and replies that are held for all clients together.
  private static let maxHeldBytes = 64 << 20

  private let listener: SocketListener
  private let epoll: Int32
  private let context: ServerContext
  private let mailbox: Mailbox<Message>
  private let workers: SocketWorkers
  private let clientCount: Locked<Int>
  /// Half of the limit on open files, so that the rest stays for polls.
  private let maxClients = max(sysconf(Int32(_SC_OPEN_MAX)) / 2, 1)

  private var sinkStreams: Set<String>
  private var head: Int
  private var isHeadStale = false
  private var mayAccept = true
  private var clients: [Int: ClientState] = [:]
  private var lastTag = mailboxTag
  /// This round's reads, by the `seq` that they started after. Clients at the same place share one.
  private var sharedReads: [Int: [(cursor: ClientCursor, lines: Bytes, through: Int)]] = [:]
  /// When to try again after the store or `accept` has failed.
  private var retryAt: Duration?
  private var stopAt: Duration?
  private var faultLog: FaultLog
  private var events = [epoll_event](repeating: epoll_event(), count: 256)
  private var scratch = Bytes(repeating: 0, count: 1 << 16)

  init(
    listener: SocketListener, epoll: Int32, context: ServerContext, mailbox: Mailbox<Message>, sinkStreams: Set<String>,
    head: Int, clientCount: Locked<Int>
  ) {
    self.listener = listener
    self.epoll = epoll
    self.context = context
    self.mailbox = mailbox
    self.sinkStreams = sinkStreams
    self.head = head
    self.clientCount = clientCount
    workers = SocketWorkers(context: context, mailbox: mailbox)
    faultLog = FaultLog(log: context.log, subject: context.sink)
  }

  /// Serves until it gets the message `stop`.
  func run() {
    watch(listener.descriptor, tag: Self.listenerTag, for: EPOLLIN.rawValue)
    watch(mailbox.descriptor, tag: Self.mailboxTag, for: EPOLLIN.rawValue)
    var wakeAt: Duration? = .zero
    while true {
      wait(until: wakeAt)
      let now = SystemClock.monotonic.now
      if let time = retryAt, time <= now { retryAt = nil }
      // Accept before reading the new head, so that a client gets every record that was made after it connected.
      acceptClients(at: now)
      for message in mailbox.takeAll() { handle(message) }
      if isHeadStale { refreshHead() }
      wakeAt = (clients.compactMap { serve($1, tag: $0, at: now) } + [retryAt, stopAt].compactMap { $0 }).min()
      sharedReads.removeAll()
      limitHeldBytes()
      clientCount.withLock { $0 = clients.count }
      if let stopAt, now >= stopAt || clients.values.allSatisfy({ $0.isUpToDate(with: head) }) { break }
    }
    listener.remove()
    clients = [:]
  }

  // MARK: Connections

  private func wait(until time: Duration?) {
    let milliseconds = time.map { (max($0 - SystemClock.monotonic.now, .zero).inMicroseconds + 999) / 1000 } ?? -1
    let ready = epoll_wait(epoll, &events, Int32(events.count), Int32(clamping: milliseconds))
    for event in events.prefix(max(Int(ready), 0)) {
      let tag = Int(event.data.u64)
      if tag == Self.listenerTag { mayAccept = true }
      guard let connection = clients[tag]?.connection else { continue }
      if event.events & EPOLLOUT.rawValue != 0 { connection.mayWrite = true }
      if event.events & ~EPOLLOUT.rawValue != 0 { connection.mayRead = true }
      if event.events & (EPOLLHUP.rawValue | EPOLLERR.rawValue) != 0 { connection.noteHangUp() }
    }
  }

  @discardableResult
  private func watch(_ descriptor: Int32, tag: Int, for kinds: UInt32) -> Bool {
    var event = epoll_event(events: kinds | EPOLLET.rawValue, data: epoll_data_t(u64: UInt64(tag)))
    return epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &event) == 0
  }

  private func acceptClients(at now: Duration) {
    while mayAccept {
      let descriptor = accept(listener.descriptor, nil, nil)
      guard descriptor >= 0 else {
        if errno == EAGAIN { mayAccept = false } else { retryAt = retryAt ?? now + Self.retryDelay }
        return
      }
      _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
      let client = ClientState(descriptor, head: head, now: now)
      lastTag += 1
      if listener.isPrivate, !PrivateSocket.admits(client: PrivateSocket.peer(of: descriptor), toServerOf: geteuid()) {
        sendLastError("only the user who runs the program, and root, may use its private socket", to: client)
      } else if clients.count < maxClients, watch(descriptor, tag: lastTag, for: EPOLLIN.rawValue | EPOLLOUT.rawValue) {
        clients[lastTag] = client
        if listener.isPrivate { startFollowingHead(for: client) }
      } else {
        sendLastError("there are \(clients.count) clients already; raise the limit of open files", to: client)
      }
    }
  }

  /// The private socket hears of commits only while it has clients, so it counts this one and then reads the head.
  private func startFollowingHead(for client: ClientState) {
    client.implicitSubscription = nil
    clientCount.withLock { $0 = clients.count }
    isHeadStale = true
  }

  /// Disconnects the clients that hold the most, until all together are within the limit.
  private func limitHeldBytes() {
    var total = clients.values.reduce(0) { $0 + $1.heldBytes }
    guard total > Self.maxHeldBytes else { return }
    let reason = "clients hold more than \(Self.maxHeldBytes >> 20) MB of requests and unread replies"
    context.log.warning("\(reason); those that hold the most are disconnected", about: context.sink)
    for (tag, client) in clients.sorted(by: { ($0.value.heldBytes, $0.key) > ($1.value.heldBytes, $1.key) }) {
      guard total > Self.maxHeldBytes else { return }
      total -= client.heldBytes
      clients[tag] = nil
      sendLastError(reason, to: client)
    }
  }

  /// Tells a client why it is being disconnected, if that can be done without waiting.
  private func sendLastError(_ message: String, to client: ClientState) {
    let refusal = Refusal.unavailable(message)
    client.connection.send(
      reply: SocketRequest(refused: refusal).reply(refusing: refusal, masking: context.log.secrets))
    client.connection.flush()
  }

  // MARK: Requests and records

  private func handle(_ message: Message) {
    switch message {
    case .headMoved: isHeadStale = true
    case .stop:
      stopAt = SystemClock.monotonic.now + Self.stopTimeout
      isHeadStale = true
    case .sinkStreams(let streams):
      sinkStreams = streams
      for client in clients.values { client.cursor?.update(sinkStreams: streams) }
    case .answered(let tag, let reply): clients[tag]?.send(reply: reply)
    case .subscribed(let tag, let reply, var cursor, let consumer):
      cursor.update(sinkStreams: sinkStreams)
      clients[tag]?.subscribe(with: cursor, consumer: consumer)
      clients[tag]?.send(reply: reply)
    case .filtered(let tag, let generation, let result, var cursor):
      guard let client = clients[tag] else { return }
      client.isAwaitingFilter = false
      guard generation == client.generation, let lines = tryStore(result.get) else { return }
      cursor.update(sinkStreams: sinkStreams)
      client.cursor = cursor
      client.connection.send(records: lines)
    }
  }

  private func refreshHead() {
    guard let newHead = tryStore(context.store.head) else { return }
    // The head goes back if a database is restored, or fails over, while the program runs.
    if newHead < head {
      guard let trimmed = tryStore(context.store.trimmedThrough) else { return }
      for client in clients.values {
        if let after = client.implicitSubscription?.after, after > newHead {
          client.implicitSubscription?.after = newHead
        }
        guard let notice = client.cursor?.restartIfAhead(of: newHead, trimmedThrough: trimmed) else { continue }
        client.generation += 1
        client.connection.send(records: notice.json.line)
      }
    }
    head = newHead
    isHeadStale = false
  }

  /// - Returns: when the client needs another round, or nil if an event will bring that about.
  private func serve(_ client: ClientState, tag: Int, at now: Duration) -> Duration? {
    client.flush()
    workers.answer(client.takeRequests(using: &scratch), of: tag, consumer: client.consumer, sinkStreams: sinkStreams)
    if client.isFinished {
      clients[tag] = nil
      return nil
    }
    if let implicit = client.implicitSubscription {
      guard now >= implicit.at else { return implicit.at }
      client.implicitSubscription = nil
      client.cursor = ClientCursor(after: implicit.after, sinkStreams: sinkStreams)
    }
    guard retryAt == nil, client.wantsRecords(upTo: head), let cursor = client.cursor else { return nil }
    if cursor.hasFilter {
      client.isAwaitingFilter = true
      workers.readFiltered(cursor, for: tag, generation: client.generation)
      return nil
    }
    sendRecords(to: client, from: cursor)
    return client.wantsRecords(upTo: head) || client.connection.hasHungUp ? now : nil
  }

  private func sendRecords(to client: ClientState, from cursor: ClientCursor) {
    if let shared = sharedReads[cursor.seq]?.first(where: { $0.cursor.readsSame(as: cursor) }) {
      client.cursor?.skip(to: shared.through)
      client.connection.send(records: shared.lines)
    } else {
      var advanced = cursor
      guard let lines = tryStore({ try advanced.readLines(from: context.store) }) else { return }
      sharedReads[cursor.seq, default: []].append((cursor, lines, advanced.seq))
      client.cursor = advanced
      client.connection.send(records: lines)
    }
    client.connection.flush()
  }

  /// Returns nil if the store fails, or has failed a moment ago. A later round then tries again.
  private func tryStore<Value>(_ read: () throws -> Value) -> Value? {
    guard retryAt == nil else { return nil }
    do {
      let value = try read()
      faultLog.clear()
      return value
    } catch {
      faultLog.note("clients wait, since the journal cannot be read: \(error)")
      retryAt = SystemClock.monotonic.now + Self.retryDelay
      return nil
    }
  }
}
