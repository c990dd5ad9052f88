import Control
import Glibc
import Platform

/// The bytes to and from one client. No call blocks, and the buffers are bounded.
final class ClientConnection {
  static let maxLineLength = 1 << 20
  /// No more requests are read from a client that has this many bytes of replies waiting.
  private static let maxUnsentReplies = 1 << 20
  private static let maxDiscardedBytes = 32 << 20

  let descriptor: Int32
  // The server sets these two when epoll reports an edge. They are cleared when the call would block.
  var mayRead = true
  var mayWrite = true
  /// The client will send nothing more, but may still read.
  private(set) var hasStoppedSending = false
  /// The client has gone. The requests that it sent before are still carried out.
  private(set) var hasHungUp = false

  private var splitter = LineSplitter()
  /// Whole lines that have been received but not taken. Nil stands for one that was too long.
  private var lines = Deque<Bytes?>()
  private var bytesInLines = 0
  /// Set once input is refused. The rest of it is then read and dropped, because closing at once would fail the
  /// client's write before it had read the reason.
  private var discardedBytes: Int?
  private var output = Deque<Bytes>()
  /// What is left of the piece of output that is being sent.
  private var sending = Bytes()[...]
  private var unsentReplies = 0

  init(_ descriptor: Int32) { self.descriptor = descriptor }

  deinit { close(descriptor) }

  var isFlushed: Bool { sending.isEmpty && output.isEmpty }
  var isInputRefused: Bool { discardedBytes != nil }
  var hasTooManyUnsentReplies: Bool { unsentReplies > Self.maxUnsentReplies }
  /// The size of the requests and replies in its buffers. Records do not count.
  var bufferedBytes: Int { (splitter.unfinishedLength ?? 0) + bytesInLines + unsentReplies }

  /// The next line that is not blank, or nil if there is none for now. The last line needs no line end.
  func takeLine(using scratch: inout Bytes) throws(Refusal) -> Bytes? {
    while lines.isEmpty, mayRead, !hasStoppedSending { receive(using: &scratch) }
    guard let next = lines.popFirst() else { return nil }
    guard let line = next else {
      splitter = LineSplitter()
      lines = Deque()
      bytesInLines = 0
      discardedBytes = 0
      throw .badRequest("the line is longer than 1 MB")
    }
    bytesInLines -= line.count
    return line
  }

  func send(reply: Bytes) {
    send(records: reply)
    if !hasHungUp { unsentReplies += reply.count }
  }

  func send(records: Bytes) { if !hasHungUp, !records.isEmpty { output.append(records) } }

  /// Sends as much of the output as the system takes.
  func flush() {
    while mayWrite, !isFlushed {
      if sending.isEmpty { sending = output.popFirst()?[...] ?? [] }
      let count = sending.withUnsafeBytes {
        Glibc.send(descriptor, $0.baseAddress, $0.count, Int32(MSG_DONTWAIT) | Int32(MSG_NOSIGNAL))
      }
      if count >= 0 {
        sending = count == sending.count ? [] : sending.dropFirst(count)
      } else if errno == EAGAIN {
        mayWrite = false
      } else if errno != EINTR {
        noteHangUp()
      }
    }
    if isFlushed { unsentReplies = 0 }
  }

  func finishSending() { shutdown(descriptor, Int32(SHUT_WR)) }

  func noteHangUp() {
    hasHungUp = true
    output = Deque()
    sending = []
    unsentReplies = 0
  }

  private func receive(using scratch: inout Bytes) {
    let count = recv(descriptor, &scratch, scratch.count, Int32(MSG_DONTWAIT))
    if count > 0, let discarded = discardedBytes {
      discardedBytes = discarded + count
      hasStoppedSending = discarded > Self.maxDiscardedBytes
    } else if count > 0 {
      splitter.lines(adding: Bytes(scratch[..<count]), limit: Self.maxLineLength).forEach(enqueue)
      // Refuse a line as soon as it is too long, since its end may never come.
      if splitter.unfinishedLength == nil { lines.append(nil) }
    } else if count < 0, errno == EAGAIN {
      mayRead = false
    } else if count == 0 || errno != EINTR {
      hasStoppedSending = true
      if let last = splitter.finish() { enqueue(last) }
    }
  }

  private func enqueue(_ line: LineSplitter.Line) {
    // A line of only control characters counts as blank too.
    guard line.bytes?.allSatisfy({ $0 <= UInt8(ascii: " ") }) != true else { return }
    lines.append(line.bytes)
    bytesInLines += line.bytes?.count ?? 0
  }
}
