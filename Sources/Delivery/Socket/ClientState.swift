import Platform

/// Where one client stands in the protocol.
final class ClientState {
  /// How long a client has for its first line before it counts as one that only listens.
  static let greetingTime = Duration.milliseconds(100)
  private static let mostAcksAtOnce = 1000

  let connection: ClientConnection
  /// Where its records would begin, until it speaks or the time is up.
  var greeting: (deadline: Duration, head: Int)?
  var follower: Follower?
  var consumer: String?
  /// Counts its subscriptions, so that what was read for an earlier one is dropped.
  var subscriptions = 0
  /// Requests are answered in order: the next waits for this one.
  var awaitsAnswer = false
  var awaitsFilter = false
  private var hasSpoken = false
  private var readAhead: SocketRequest?

  init(_ descriptor: Int32, head: Int, now: Duration) {
    (connection, greeting) = (ClientConnection(descriptor), (now + Self.greetingTime, head))
  }

  /// The next request, or the next run of acks; none if it must wait.
  func takeRequests(using scratch: inout Bytes) -> [SocketRequest] {
    guard !awaitsAnswer, !connection.isBackedUp, let first = takeRequest(using: &scratch) else { return [] }
    (greeting, hasSpoken, awaitsAnswer) = (nil, true, true)
    var batch = [first]
    while first.ackedSeq != nil, batch.count < Self.mostAcksAtOnce, let next = takeRequest(using: &scratch) {
      guard next.ackedSeq != nil else {
        readAhead = next
        break
      }
      batch.append(next)
    }
    return batch
  }

  func flush() {
    connection.flush()
    if connection.isRefused, connection.isFlushed, !awaitsAnswer, readAhead == nil { connection.finishSending() }
  }

  func wantsRecords(upTo head: Int) -> Bool {
    guard let follower else { return false }
    return follower.seq < head && connection.isFlushed && !connection.isDeaf && !awaitsFilter && !isOnlyAsking
  }

  /// Whether nothing is left to do. It holds only right after `takeRequests` gave none.
  var isOver: Bool {
    connection.hasEnded && !awaitsAnswer && readAhead == nil && connection.isFlushed
      && (connection.isDeaf || isOnlyAsking)
  }

  /// A client that has closed its sending side stays for records only if it subscribed, or never spoke.
  private var isOnlyAsking: Bool { connection.isRefused || (connection.hasEnded && hasSpoken && subscriptions == 0) }

  private func takeRequest(using scratch: inout Bytes) -> SocketRequest? {
    if let request = readAhead.take() { return request }
    do {
      return try connection.takeLine(using: &scratch).map(SocketRequest.init(line:))
    } catch {
      return SocketRequest(wrong: error.description)
    }
  }
}
