import Glibc
import Platform
import Records

/// A blocking client of a `socket` sink.
package final class SocketClient {
  private let descriptor: Int32
  private let path: String
  private var input = LineBuffer()
  private var scratch = Bytes(repeating: 0, count: 1 << 16)

  /// - Parameter timeout: how long a read may wait; nil is for ever.
  package init(path: String, timeout: Duration? = nil) throws(SinkError) {
    let address = try UnixAddress(path)
    do {
      descriptor = try address.open("connect to \(path)", blocking: true) { connect($0, $1, $2) }
    } catch {
      let isAway = error.code == ENOENT || error.code == ECONNREFUSED
      throw SinkError(isAway ? "nothing listens on \(path); is `scheduler run` running?" : error.description)
    }
    self.path = path
    if let microseconds = timeout?.inMicroseconds {
      var limit = timeval(tv_sec: microseconds / 1_000_000, tv_usec: microseconds % 1_000_000)
      setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &limit, socklen_t(MemoryLayout<timeval>.size))
    }
  }

  deinit { close(descriptor) }

  package func send(_ request: JSON) throws(SinkError) { try send(bytes: request.serialized + [.newline]) }

  package func send(bytes: Bytes) throws(SinkError) {
    var rest = bytes[...]
    while !rest.isEmpty {
      let count = rest.withUnsafeBytes { Glibc.send(descriptor, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL)) }
      guard count >= 0 || errno == EINTR else { throw SinkError(SystemError("write to \(path)").description) }
      rest.removeFirst(max(count, 0))
    }
  }

  /// Closes the sending side, as `nc -N` does at the end of its input.
  package func finishSending() { shutdown(descriptor, Int32(SHUT_WR)) }

  /// The next line, without its line end; nil once the other side has closed. Half a line is dropped.
  package func readLine() throws(SinkError) -> Bytes? {
    while true {
      if let line = input.takeLine() { return Bytes(line) }
      let count = recv(descriptor, &scratch, scratch.count, 0)
      if count > 0 {
        input.append(scratch[..<count])
      } else if count == 0 || errno == ECONNRESET {
        return nil
      } else if errno != EINTR {
        throw SinkError(SystemError("read from \(path)", code: errno == EAGAIN ? ETIMEDOUT : errno).description)
      }
    }
  }

  /// The next record or reply; nil once the other side has closed.
  package func read() throws(SinkError) -> JSON? {
    guard let line = try readLine() else { return nil }
    do { return try JSON(parsing: line, maxDepth: JSON.ownDepth) } catch {
      throw SinkError("\(path) sent no JSON: \(error)")
    }
  }

  /// Sends a request and gives its reply, which may be an `error`. Records that come before it are dropped.
  package func ask(_ request: JSON) throws(SinkError) -> JSON {
    try send(request)
    while let line = try read() { if !line["op"].isNull { return line } }
    throw SinkError("\(path) closed before it answered")
  }
}
