import Delivery
import Platform

/// Where one client stands in the socket's protocol.
final class ClientState {
  /// A client that sends nothing for this long after connecting gets records without subscribing.
  private static let firstLineTimeout = Duration.milliseconds(100)
  private static let maxAcksInBatch = 1000

  let connection: ClientConnection
  /// Until the client's first line: when it is subscribed to everything, and the `seq` after which it then starts.
  var implicitSubscription: (at: Duration, after: Int)?
  var cursor: ClientCursor?
  private(set) var consumer: String?
  /// Rises when the cursor is replaced, so that a filtered read with the earlier cursor is dropped.
  var generation = 0
  var isAwaitingFilter = false
  /// Requests are answered in order, so the next one is not taken until this is false.
  private var isAwaitingReply = false
  private var hasSentRequest = false
  private var hasSubscribed = false
  /// A request that was read in search of more acks, and that comes next.
  private var nextRequest: SocketRequest?
  /// The size of the requests that have been read and not yet answered.
  private var unansweredBytes = 0

  init(_ descriptor: Int32, head: Int, now: Duration) {
    connection = ClientConnection(descriptor)
    implicitSubscription = (now + Self.firstLineTimeout, head)
  }

  /// The memory that the client's requests and replies take.
  var heldBytes: Int { connection.bufferedBytes + unansweredBytes }

  /// The next request, or several acks in a row. It is empty if there is none, or if the client must wait.
  func takeRequests(using scratch: inout Bytes) -> [SocketRequest] {
    guard !isAwaitingReply, !connection.hasTooManyUnsentReplies, let first = takeRequest(using: &scratch) else {
      return []
    }
    implicitSubscription = nil
    hasSentRequest = true
    isAwaitingReply = true
    var batch = [first]
    guard first.ackedSeq != nil else { return batch }
    while batch.count < Self.maxAcksInBatch, unansweredBytes < ClientConnection.maxLineLength,
      let next = takeRequest(using: &scratch)
    {
      guard next.ackedSeq != nil else {
        nextRequest = next
        break
      }
      batch.append(next)
    }
    return batch
  }

  /// Sends the reply to what `takeRequests` last returned.
  func send(reply: Bytes) {
    isAwaitingReply = false
    if nextRequest == nil { unansweredBytes = 0 }
    connection.send(reply: reply)
  }

  func subscribe(with cursor: ClientCursor, consumer: String?) {
    self.cursor = cursor
    self.consumer = consumer
    generation += 1
    hasSubscribed = true
  }

  func flush() {
    connection.flush()
    if connection.isInputRefused, hasAllReplies { connection.finishSending() }
  }

  func wantsRecords(upTo head: Int) -> Bool {
    guard let cursor else { return false }
    return cursor.seq < head && connection.isFlushed && !connection.hasHungUp && !isAwaitingFilter && !wantsOnlyReplies
  }

  /// Whether the client has been sent everything that it is due.
  func isUpToDate(with head: Int) -> Bool {
    let seq = cursor?.seq ?? implicitSubscription?.after ?? head
    return connection.hasHungUp || (connection.isFlushed && !isAwaitingReply && seq >= head)
  }

  /// Whether the connection can be closed. Ask this only right after `takeRequests`.
  var isFinished: Bool { connection.hasStoppedSending && hasAllReplies && (connection.hasHungUp || wantsOnlyReplies) }

  private var hasAllReplies: Bool { !isAwaitingReply && nextRequest == nil && connection.isFlushed }

  /// A client that has closed its sending side still gets records if it subscribed, or if it never sent a request.
  private var wantsOnlyReplies: Bool {
    connection.isInputRefused || (connection.hasStoppedSending && hasSentRequest && !hasSubscribed)
  }

  private func takeRequest(using scratch: inout Bytes) -> SocketRequest? {
    if let request = nextRequest.take() { return request }
    do {
      guard let line = try connection.takeLine(using: &scratch) else { return nil }
      unansweredBytes += line.count
      return SocketRequest(line: line[...])
    } catch {
      return SocketRequest(refused: error)
    }
  }
}
