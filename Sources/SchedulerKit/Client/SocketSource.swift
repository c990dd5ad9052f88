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

  /// Tries until it has subscribed, since the program may not be there yet.
  func open() throws(SchedulerError) {
    if isStopped.current { return interrupt() }
    while try !subscribe(), waitToTryAgain() {}
  }

  func read() throws(SchedulerError) -> [Record]? {
    while true {
      guard let socket = shared.withLock({ $0.socket }), let line = try? socket.read() else {
        guard waitToTryAgain() else { return nil }
        try open()
        continue
      }
      if let error = SchedulerError(line: line), error.kind != .unavailable { throw error }
      guard line["op"].isNull, let seq = line["seq"].int else { continue }
      request.after = seq
      pause = Self.firstPause
      return [Record(json: line)]
    }
  }

  func interrupt() {
    shared.withLock { shared in
      shared.isInterrupted = true
      shared.socket?.interrupt()
    }
  }

  /// Closes the connection and pauses. False if the subscription is interrupted.
  private func waitToTryAgain() -> Bool {
    shared.withLock { $0.socket = nil }
    defer { pause = min(pause * 2, Self.longestPause) }
    return shared.wait(atMost: pause) { $0.isInterrupted ? true : nil } == nil
  }

  /// Connects and subscribes. It returns false for a fault that may pass, and throws for any other.
  private func subscribe() throws(SchedulerError) -> Bool {
    guard let socket = try? SocketClient(path: path) else { return false }
    let isWanted = shared.withLock { shared in
      if !shared.isInterrupted { shared.socket = socket }
      return !shared.isInterrupted
    }
    guard isWanted, let reply = socket.reply(to: request) else { return false }
    if let error = SchedulerError(line: reply) {
      guard error.kind == .unavailable else { throw error }
      return false
    }
    pause = Self.firstPause
    // Until a record comes, the next connection must start where this one did. A consumer's place is kept for it.
    if request.after == nil, request.before == nil, request.consumer == nil, let head = reply["head"].int {
      if request.last ?? 0 == 0 { request.after = head } else { request.before = head + 1 }
    }
    return true
  }
}
