import Control
import Platform
import SocketSink

/// Reads one subscription's records from a socket, and connects again whenever the connection is lost.
///
/// While its subscriber has no demand it does not read, and the program then sends no more than the socket holds.
final class SocketSource: RecordSource {
  private struct Shared {
    var socket: SocketClient?
    var isInterrupted = false
  }

  private static let firstPause = Duration.milliseconds(50)
  private static let longestPause = Duration.seconds(2)

  /// What to send on the next connection. Its `after` follows the records.
  private var request: SubscribeRequest
  private let path: String
  private let isStopped: Locked<Bool>
  private let shared = Locked(Shared())
  private var pause = firstPause

  /// - Parameter isStopped: whether the client has been stopped.
  init(_ request: SubscribeRequest, path: String, isStopped: Locked<Bool>) {
    self.request = request
    self.path = path
    self.isStopped = isStopped
  }

  /// Tries only once, since requests wait for this. If the program is not there, `read` goes on trying.
  func open() throws(SchedulerError) {
    if isStopped.current { interrupt() } else { try connect() }
  }

  func read() throws(SchedulerError) -> [Record]? {
    while true {
      if let socket = shared.withLock({ $0.socket }), let line = try? socket.read() {
        if let error = SchedulerError(line: line) {
          guard error.kind != .unavailable else { continue }
          throw error
        }
        guard line["op"].isNull, let seq = line["seq"].int else { continue }
        request.after = seq
        pause = Self.firstPause
        return [Record(json: line)]
      }
      shared.withLock { $0.socket = nil }
      if shared.wait(atMost: pause, for: { $0.isInterrupted ? true : nil }) == true { return nil }
      pause = min(pause * 2, Self.longestPause)
      try connect()
    }
  }

  func interrupt() {
    shared.withLock { shared in
      shared.isInterrupted = true
      shared.socket?.interrupt()
    }
  }

  /// Connects and subscribes. It throws only what trying again would not mend.
  private func connect() throws(SchedulerError) {
    guard let socket = try? SocketClient(path: path) else { return }
    let isWanted = shared.withLock { shared in
      if !shared.isInterrupted { shared.socket = socket }
      return !shared.isInterrupted
    }
    guard isWanted, let reply = socket.reply(to: request) else { return }
    if let error = SchedulerError(line: reply) {
      guard error.kind == .unavailable else { throw error }
      return shared.withLock { $0.socket = nil }
    }
    pause = Self.firstPause
    // Until a record comes, the next connection must start where this one did. A consumer's place is kept for it.
    if request.after == nil, request.consumer == nil { request.after = reply["head"].int }
  }
}
