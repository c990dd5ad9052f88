import Glibc
import Platform
import Records

/// A blocking client of a `socket` sink or of the private socket.
package final class SocketClient {
  private let descriptor: Int32
  private let path: String
  private var splitter = LineSplitter()
  private var lines = Deque<Bytes>()
  private var scratch = Bytes(repeating: 0, count: 1 << 16)

  /// - Parameter timeout: how long a read may wait; nil is for ever.
  package convenience init(path: String, timeout: Duration? = nil) throws(SocketError) {
    guard let descriptor = try Self.connection(to: UnixAddress(path), named: path) else {
      throw SocketError("nothing listens on \(path); is `scheduler run` running?")
    }
    self.init(descriptor: descriptor, path: path, timeout: timeout)
  }

  /// Connects to the private socket of a running program. Nil if none runs.
  package static func connect(to socket: PrivateSocket, timeout: Duration?) throws(SocketError) -> SocketClient? {
    let name = "the program's private socket"
    var isAnotherUsers = false
    for address in socket.addresses {
      guard let descriptor = try connection(to: address, named: name) else { continue }
      let client = SocketClient(descriptor: descriptor, path: name, timeout: timeout)
      if PrivateSocket.admits(client: geteuid(), toServerOf: PrivateSocket.peer(of: descriptor)) { return client }
      isAnotherUsers = true
    }
    guard !isAnotherUsers else {
      throw SocketError("the program runs as another user; run this as that user, or as root")
    }
    return nil
  }

  /// Nil if nothing listens there.
  private static func connection(to address: UnixAddress, named name: String) throws(SocketError) -> Int32? {
    do {
      return try address.open("connect to \(name)", blocking: true) { Glibc.connect($0, $1, $2) }
    } catch {
      guard error.code == ENOENT || error.code == ECONNREFUSED else { throw SocketError(error.description) }
      return nil
    }
  }

  private init(descriptor: Int32, path: String, timeout: Duration?) {
    self.descriptor = descriptor
    self.path = path
    if let microseconds = timeout?.inMicroseconds {
      var limit = timeval(tv_sec: microseconds / 1_000_000, tv_usec: microseconds % 1_000_000)
      setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &limit, socklen_t(MemoryLayout<timeval>.size))
    }
  }

  deinit { close(descriptor) }

  package func send(_ request: JSON) throws(SocketError) { try send(bytes: request.line) }

  package func send(bytes: Bytes) throws(SocketError) {
    var rest = bytes[...]
    while !rest.isEmpty {
      let count = rest.withUnsafeBytes { Glibc.send(descriptor, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL)) }
      guard count >= 0 || errno == EINTR else {
        let error = SystemError("write to \(path)", code: errno)
        throw SocketError(error.description, isHangUp: error.code == EPIPE || error.code == ECONNRESET)
      }
      rest.removeFirst(max(count, 0))
    }
  }

  /// Closes the sending side, as `nc -N` does at the end of its input.
  package func finishSending() { shutdown(descriptor, Int32(SHUT_WR)) }

  /// Ends a read that is waiting. Unlike the other methods, it may be called from another thread.
  package func interrupt() { shutdown(descriptor, Int32(SHUT_RDWR)) }

  /// The next line, without its line end; nil once the other side has closed. An incomplete last line is dropped.
  package func readLine() throws(SocketError) -> Bytes? {
    while true {
      if let line = lines.popFirst() { return line }
      let count = recv(descriptor, &scratch, scratch.count, 0)
      if count > 0 {
        for line in splitter.lines(adding: Bytes(scratch[..<count]), limit: .max) { lines.append(line.bytes ?? []) }
      } else if count == 0 || errno == ECONNRESET {
        return nil
      } else if errno != EINTR {
        throw SocketError(SystemError("read from \(path)", code: errno == EAGAIN ? ETIMEDOUT : errno).description)
      }
    }
  }

  /// The next record or reply; nil once the other side has closed.
  package func read() throws(SocketError) -> JSON? {
    guard let line = try readLine() else { return nil }
    // A reply to `history` holds its records two levels down.
    do { return try JSON(parsing: line, maxDepth: JSON.ownDepth + 2) } catch {
      throw SocketError("\(path) sent no JSON: \(error)")
    }
  }

  /// Sends a request and returns its reply, which may be an `error`. Records that come before it are dropped.
  package func ask(_ request: JSON) throws(SocketError) -> JSON {
    try send(request)
    while let line = try read() { if !line["op"].isNull { return line } }
    throw SocketError("\(path) closed before it answered", isHangUp: true)
  }
}
