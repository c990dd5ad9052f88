import Control
import Delivery
import Platform
import SocketSink

/// A client of the `socket` sink of a program that runs elsewhere on this machine.
///
/// After a lost connection, a subscription connects again and goes on after its last record. A request is never sent
/// twice: if it gets no reply, it throws.
public final class SchedulerClient: SchedulerConnection {
  private static let replyTimeout = Duration.seconds(30)
  /// How long `start()` waits for a program that is itself just starting.
  private static let startTimeout = Duration.seconds(5)

  private let path: String
  private let subscriptions = RecordSubscriptions()
  private let isStopped = Locked(false)

  /// - Parameter socket: the `path` of the sink. Nothing is connected yet.
  public init(socket: String) { path = socket }

  /// Checks that the program listens, and waits a few seconds for one that does not. The client also works without it.
  public func start() async throws(SchedulerError) {
    try await onOwnThread { [self] () throws(SchedulerError) in
      let deadline = SystemClock.monotonic.now + Self.startTimeout
      while SystemClock.monotonic.now < deadline, (try? SocketClient(path: path)) == nil {
        if isStopped.wait(atMost: .milliseconds(50), for: { $0 ? true : nil }) == true { break }
      }
      _ = try connect()
    }
  }

  /// Finishes every subscription. The program runs on.
  public func stop() async {
    isStopped.withLock { $0 = true }
    @Sendable func work() { subscriptions.finish() }
    do throws(SchedulerError) { try await onOwnThread(work) } catch { work() }
  }

  public func records(_ query: RecordQuery) -> AnyPublisher<Record, SchedulerError> {
    subscriptions.publisher(for: query) { [path, isStopped] in SocketSource($0, path: path, isStopped: isStopped) }
  }

  public func set(_ input: String, to value: JSON) async throws(SchedulerError) {
    _ = try await ask([SetRequest(input: input, value: value)])
  }

  public func fetch(_ feed: String, each: JSON?) async throws(SchedulerError) {
    _ = try await ask([FetchRequest(feed: feed, each: each)])
  }

  public func status(feed: String?) async throws(SchedulerError) -> JSON {
    var status = try await ask([StatusRequest(feed: feed)]).object ?? [:]
    status["op"] = .none
    return .object(status)
  }

  public func ack(_ seq: Int, consumer: String?) async throws(SchedulerError) {
    // The socket takes an ack only after a subscription. This one is to no stream, so it brings no records.
    let naming = try SubscribeRequest(RecordQuery(from: [], consumer: try subscriptions.consumer(consumer)))
    _ = try await ask([naming, AckRequest(seq: seq)])
  }

  private func connect() throws(SchedulerError) -> SocketClient {
    guard !isStopped.current else { throw .stopped }
    let socket: SocketClient
    do { socket = try SocketClient(path: path, timeout: Self.replyTimeout) } catch {
      throw SchedulerError(.unavailable, error.description)
    }
    // The program is there, so subscriptions that have been waiting for it will begin soon.
    subscriptions.waitUntilOpened()
    return socket
  }

  /// Sends the requests on a connection of their own, and returns the last one's reply.
  private func ask(_ requests: [any ControlRequest]) async throws(SchedulerError) -> JSON {
    try await onOwnThread { [self] () throws(SchedulerError) in
      let socket = try connect()
      var reply = JSON.null
      for request in requests {
        guard let line = socket.reply(to: request) else {
          let name = type(of: request).name
          throw SchedulerError(.noReply, "\(path) did not answer \(name), which may or may not have been carried out")
        }
        if let error = SchedulerError(line: line) { throw error }
        reply = line
      }
      return reply
    }
  }
}

extension SocketClient {
  /// Sends a request and returns its reply, which may be an `error`. Records and notices about them are passed over.
  /// Nil if the connection ends first.
  func reply(to request: any ControlRequest) -> JSON? {
    guard (try? send(request.socketJSON)) != nil else { return .none }
    while let line = try? read() {
      if let op = line["op"].string, op != "gap", op != "reset" { return line }
    }
    return .none
  }
}

extension SchedulerError {
  /// What an `error`, `gap` or `reset` line of the socket says. Nil for any other line.
  init?(line: JSON) {
    switch line["op"].string {
    case "error": self.init(line["cause"].isNull ? .badRequest : .unavailable, line["message"].text ?? "")
    case "reset": self.init(ClientNotice.reset(after: line["after"].int ?? 0, head: line["head"].int ?? 0))
    case "gap":
      let first = line["from"].int ?? 0
      self.init(ClientNotice.gap(first...max(line["to"].int ?? 0, first)))
    default: return nil
    }
  }
}
