import Glibc
import Platform

/// The bytes to and from one client, which never block and never pile up.
final class ClientConnection {
  static let longestLine = 1 << 20
  /// A client that leaves this much of its replies unread is not listened to until it reads.
  private static let mostUnread = 1 << 20
  private static let mostDiscarded = 32 << 20

  let descriptor: Int32
  /// Set by epoll's edges, and cleared when the system has no more to give or take.
  var mayRead = true, mayWrite = true
  /// The client will send nothing more, but may still read.
  private(set) var hasEnded = false
  /// The client has gone. What it sent before is still carried out.
  private(set) var isDeaf = false
  private var input = LineBuffer()
  private var output = Deque<Bytes>()
  private var sending = Bytes()[...]
  private var unreadReplies = 0
  /// After a line that was too long: closing at once would fail the client's write before it has read why.
  private var discarded: Int?

  init(_ descriptor: Int32) { self.descriptor = descriptor }

  deinit { close(descriptor) }

  var isFlushed: Bool { sending.isEmpty && output.isEmpty }
  var isRefused: Bool { discarded != nil }
  var isBackedUp: Bool { unreadReplies > Self.mostUnread }

  /// The next line that is not blank; a last one needs no line end. Nil if there is none for now.
  func takeLine(using scratch: inout Bytes) throws(SinkError) -> ArraySlice<UInt8>? {
    while true {
      let line = input.takeLine()
      guard line?.count ?? input.count <= Self.longestLine else {
        (input, discarded) = (LineBuffer(), 0)
        throw SinkError("the line is longer than 1 MB")
      }
      if let line {
        if line.contains(where: { $0 > UInt8(ascii: " ") }) { return line }
        continue
      }
      guard mayRead, !hasEnded else { return nil }
      let count = recv(descriptor, &scratch, scratch.count, Int32(MSG_DONTWAIT))
      if count > 0, let before = discarded {
        (discarded, hasEnded) = (before + count, before > Self.mostDiscarded)
      } else if count > 0 {
        input.append(scratch[..<count])
      } else if count < 0, errno == EAGAIN {
        mayRead = false
      } else if count == 0 || errno != EINTR {
        hasEnded = true
        input.append([.newline])
      }
    }
  }

  func send(reply: Bytes) {
    send(reply)
    if !isDeaf { unreadReplies += reply.count }
  }

  func send(_ bytes: Bytes) { if !isDeaf, !bytes.isEmpty { output.append(bytes) } }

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
    if isFlushed { unreadReplies = 0 }
  }

  func finishSending() { shutdown(descriptor, Int32(SHUT_WR)) }

  func noteHangUp() { (isDeaf, output, sending, unreadReplies) = (true, Deque(), [], 0) }
}
