import Glibc
import Platform

extension WebReply {
  private static let longestDrain = Duration.seconds(2)

  /// Answers a request whose body has not been read to its end. The connection must then be closed.
  ///
  /// libmicrohttpd cannot answer in the middle of a body, so this writes to the socket itself. It then drops what the
  /// client still sends for a moment, since closing with unread bytes would reset the connection and lose the reply.
  func sendEarly(on socket: Int32) {
    guard case .whole(let content) = body else { return }
    let fields = [("Content-Type", contentType), ("Content-Length", String(content.count)), ("Connection", "close")]
    let lines = (fields + headers.entries.map { ($0.name, $0.value) }).map { "\($0.0): \($0.1)\r\n" }
    let bytes = Bytes("HTTP/1.1 \(status) \r\n\(lines.joined())\r\n".utf8) + content
    _ = send(socket, bytes, bytes.count, Int32(MSG_NOSIGNAL))
    shutdown(socket, Int32(SHUT_WR))

    let deadline = SystemClock.monotonic.now + Self.longestDrain
    var buffer = Bytes(repeating: 0, count: 64 << 10)
    var watched = pollfd(fd: socket, events: Int16(POLLIN), revents: 0)
    while case let left = deadline - SystemClock.monotonic.now, left > .zero {
      guard poll(&watched, 1, Int32(left / .milliseconds(1))) > 0, recv(socket, &buffer, buffer.count, 0) > 0 else {
        return
      }
    }
  }
}
