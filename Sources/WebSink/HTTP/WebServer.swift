import CMicroHTTPD
import Delivery
import Glibc
import Platform
import Records

/// An HTTP server on libmicrohttpd. Each connection has a thread, so a handler may block.
final class WebServer: @unchecked Sendable {
  private final class Upload { var body: Bytes? = [] }

  private final class Download {
    let next: () -> Bytes?
    var rest = Bytes()[...]

    init(_ next: @escaping () -> Bytes?) { self.next = next }
  }

  private static let mostConnections: UInt32 = 256
  private static let idleSeconds: UInt32 = 60
  /// `MHD_CONTENT_READER_END_OF_STREAM`, a macro that Swift does not import.
  private static let endOfStream = -1

  private let handle: @Sendable (WebRequest) -> WebReply
  private var daemon: OpaquePointer?

  init(host: String, port: Int, handle: @escaping @Sendable (WebRequest) -> WebReply) throws(SinkError) {
    self.handle = handle
    let listener = try Self.listen(host: host, port: port)
    // The server's threads inherit the signal mask of the thread that starts it.
    SystemThread(name: "web") { self.start(on: listener) }.join()
    guard daemon != nil else { throw SinkError("cannot start the server on \(host):\(port)") }
  }

  /// Closes every connection, and waits for the handlers and streams under way to return. It is called once.
  func stop() { MHD_stop_daemon(daemon) }

  private func start(on listener: Int32) {
    daemon = microhttpd_start(
      listener,
      { context, connection, path, method, _, data, count, slot in
        guard let context, let connection, let path, let method, let count, let slot else { return microhttpd_no }
        guard let upload = slot.pointee.map({ Unmanaged<Upload>.fromOpaque($0).takeUnretainedValue() }) else {
          slot.pointee = Unmanaged.passRetained(Upload()).toOpaque()
          return microhttpd_yes
        }
        guard count.pointee == 0 else {
          upload.body?.append(contentsOf: UnsafeRawBufferPointer(start: data, count: count.pointee))
          if upload.body?.count ?? 0 > WebRequest.longestBody { upload.body = nil }
          count.pointee = 0
          return microhttpd_yes
        }
        let request = WebRequest(
          method: String(cString: method), path: String(cString: path),
          query: WebServer.values(microhttpd_query, of: connection),
          headers: Parameters(
            WebServer.values(microhttpd_headers, of: connection).entries.map { ($0.name.lowercased(), $0.value) }),
          body: upload.body)
        return WebServer.send(
          Unmanaged<WebServer>.fromOpaque(context).takeUnretainedValue().handle(request), to: connection)
      }, Unmanaged.passUnretained(self).toOpaque(),
      { _, _, slot, _ in
        if let upload = slot?.pointee { Unmanaged<Upload>.fromOpaque(upload).release() }
        slot?.pointee = nil
      }, Self.mostConnections, Self.idleSeconds, SystemThread.stackSize)
  }

  private static func values(_ kind: MHD_ValueKind, of connection: OpaquePointer) -> Parameters {
    var values = Parameters()
    withUnsafeMutablePointer(to: &values) { values in
      _ = MHD_get_connection_values(
        connection, kind,
        { context, _, name, value in
          let entry = (name.map { String(cString: $0) } ?? "", value.map { String(cString: $0) } ?? "")
          context?.assumingMemoryBound(to: Parameters.self).pointee.entries.append(entry)
          return microhttpd_yes
        }, values)
    }
    return values
  }

  private static func send(_ reply: WebReply, to connection: OpaquePointer) -> MHD_Result {
    guard let response = response(for: reply.body) else { return microhttpd_no }
    defer { MHD_destroy_response(response) }
    MHD_add_response_header(response, "Content-Type", reply.contentType)
    for (name, value) in reply.headers.entries { MHD_add_response_header(response, name, value) }
    return MHD_queue_response(connection, UInt32(reply.status), response)
  }

  private static func response(for body: WebReply.Body) -> OpaquePointer? {
    switch body {
    case .whole(var bytes):
      return MHD_create_response_from_buffer(bytes.count, &bytes, microhttpd_copy)
    case .stream(let next):
      return MHD_create_response_from_callback(
        .max, 32 << 10,
        { context, _, buffer, room in
          guard let download = context.map({ Unmanaged<Download>.fromOpaque($0).takeUnretainedValue() }) else {
            return WebServer.endOfStream
          }
          while download.rest.isEmpty {
            guard let more = download.next() else { return WebServer.endOfStream }
            download.rest = more[...]
          }
          let piece = download.rest.prefix(room)
          piece.withUnsafeBytes { UnsafeMutableRawBufferPointer(start: buffer, count: room).copyMemory(from: $0) }
          download.rest = download.rest.dropFirst(piece.count)
          return piece.count
        }, Unmanaged.passRetained(Download(next)).toOpaque(),
        { context in if let context { Unmanaged<Download>.fromOpaque(context).release() } })
    }
  }

  /// The library could do this too, but would not say why it failed.
  private static func listen(host: String, port: Int) throws(SinkError) -> Int32 {
    let name = host.filter { $0 != "[" && $0 != "]" }
    let action = "listen on \(name.contains(":") ? "[\(name)]" : name):\(port)"
    var hints = addrinfo()
    hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
    var found: UnsafeMutablePointer<addrinfo>?
    let status = getaddrinfo(name == "localhost" ? "127.0.0.1" : name, String(port), &hints, &found)
    guard status == 0, let address = found?.pointee else {
      throw SinkError("cannot \(action): \(String(cString: gai_strerror(status)))")
    }
    defer { freeaddrinfo(found) }
    let listener = socket(
      address.ai_family, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue | SOCK_NONBLOCK.rawValue), 0)
    var isOn: Int32 = 1
    guard listener >= 0, setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &isOn, 4) == 0,
      bind(listener, address.ai_addr, address.ai_addrlen) == 0, Glibc.listen(listener, SOMAXCONN) == 0
    else {
      let error = SystemError(action)
      close(listener)
      throw SinkError(error.description)
    }
    return listener
  }
}
