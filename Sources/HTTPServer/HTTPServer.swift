import CMicroHTTPD
import Glibc
import Platform
import PluginKit

/// An HTTP server on libmicrohttpd. Each connection has its own thread, so a handler may block.
package final class HTTPServer: @unchecked Sendable {
  /// A request whose body is arriving.
  private final class Upload {
    let head: WebRequest
    let maxBodyLength: Int
    let handle: (WebRequest) -> WebReply
    var body = BodyCollector()

    init(_ head: WebRequest, maxBodyLength: Int, handle: @escaping (WebRequest) -> WebReply) {
      self.head = head
      self.maxBodyLength = maxBodyLength
      self.handle = handle
    }
  }

  private static let idleSeconds: UInt32 = 60
  /// How many connections the library accepts beyond `maxConnections`, while idle ones are being closed to make room.
  private static let closingAllowance = 64

  private let screen: @Sendable (WebRequest) -> WebScreening
  private let connections: Locked<ConnectionTable>
  private var daemon: OpaquePointer?

  /// Starts to listen, and accepts any request whose body has at most 1 MB.
  package convenience init(
    _ address: ListenAddress, maxConnections: Int, handle: @escaping @Sendable (WebRequest) -> WebReply
  ) throws(HTTPServerError) {
    try self.init(
      address, maxConnections: maxConnections, screen: { _ in .accept(maxBodyLength: 1 << 20, handle: handle) })
  }

  /// Starts to listen.
  /// - Parameter maxConnections: beyond this, a new connection replaces the one that has been idle longest. A streamed
  ///   reply is never idle, so a handler should allow fewer streams than this.
  package init(
    _ address: ListenAddress, maxConnections: Int, screen: @escaping @Sendable (WebRequest) -> WebScreening
  ) throws(HTTPServerError) {
    self.screen = screen
    connections = Locked(ConnectionTable(limit: maxConnections))
    let listener = try address.listen()
    // The library's threads inherit the signal mask of the thread that starts it, and must receive no signals.
    SystemThread(name: "web") { self.start(on: listener, limit: maxConnections + Self.closingAllowance) }.join()
    guard daemon != nil else { throw HTTPServerError(description: "cannot start the server on \(address)") }
  }

  /// Closes every connection, and waits for running handlers and streams to return. Call it once.
  package func stop() { MHD_stop_daemon(daemon) }

  private func start(on listener: Int32, limit: Int) {
    // The library calls this when the headers are in, again for each piece of the body, and once more at the end.
    let onRequest: MHD_AccessHandlerCallback = { context, connection, path, method, _, data, count, uploadSlot in
      guard let context, let connection, let path, let method, let count, let uploadSlot else { return microhttpd_no }
      let server = Unmanaged<HTTPServer>.fromOpaque(context).takeUnretainedValue()
      guard let upload = uploadSlot.pointee.map({ Unmanaged<Upload>.fromOpaque($0).takeUnretainedValue() }) else {
        let upload = server.begin(String(cString: method), path: String(cString: path), on: connection)
        uploadSlot.pointee = upload.map { Unmanaged.passRetained($0).toOpaque() }
        return upload == nil ? microhttpd_no : microhttpd_yes
      }
      guard count.pointee > 0 else { return server.respond(to: upload, on: connection) }
      let piece = UnsafeRawBufferPointer(start: data, count: exchange(&count.pointee, with: 0))
      return server.add(piece, to: upload, on: connection)
    }
    let onRequestCompleted: MHD_RequestCompletedCallback = { _, _, uploadSlot, _ in
      if let upload = uploadSlot?.pointee { Unmanaged<Upload>.fromOpaque(upload).release() }
      uploadSlot?.pointee = nil
    }
    let onConnectionChanged: MHD_NotifyConnectionCallback = { context, connection, _, change in
      guard let context else { return }
      let descriptor = microhttpd_descriptor(connection)
      Unmanaged<HTTPServer>.fromOpaque(context).takeUnretainedValue().connections.withLock {
        if change == microhttpd_opened { $0.add(descriptor) } else { $0.remove(descriptor) }
      }
    }
    daemon = microhttpd_start(
      listener, Unmanaged.passUnretained(self).toOpaque(), onRequest, onRequestCompleted, onConnectionChanged,
      UInt32(limit), Self.idleSeconds, SystemThread.stackSize)
  }

  /// Nil if the request has been answered already.
  private func begin(_ method: String, path: String, on connection: OpaquePointer) -> Upload? {
    let headers = Self.values(microhttpd_headers, of: connection).entries
    let head = WebRequest(
      method: method, path: path, query: Self.values(microhttpd_query, of: connection),
      headers: Parameters(headers.map { ($0.name.lowercased(), $0.value) }))
    switch screen(head) {
    case .refuse(let reply): reply.sendEarly(on: microhttpd_descriptor(connection))
    case .accept(let limit, let handle):
      let length = head.headers["content-length"].flatMap { Int($0) } ?? 0
      guard length > limit else { return Upload(head, maxBodyLength: limit, handle: handle) }
      handle(head).sendEarly(on: microhttpd_descriptor(connection))
    }
    return nil
  }

  private func add(_ piece: UnsafeRawBufferPointer, to upload: Upload, on connection: OpaquePointer) -> MHD_Result {
    guard piece.count <= upload.maxBodyLength - upload.body.count else {
      upload.handle(upload.head).sendEarly(on: microhttpd_descriptor(connection))
      return microhttpd_no
    }
    return (try? upload.body.append(piece)) == nil ? microhttpd_no : microhttpd_yes
  }

  private func respond(to upload: Upload, on connection: OpaquePointer) -> MHD_Result {
    guard let content = try? upload.body.finish() else { return microhttpd_no }
    var request = upload.head
    request.content = content
    let descriptor = microhttpd_descriptor(connection)
    connections.withLock { $0.markBusy(descriptor) }
    let markIdle: () -> Void = { [connections] in connections.withLock { $0.markIdle(descriptor) } }
    let reply = upload.handle(request)
    let response: OpaquePointer?
    switch reply.body {
    case .whole(var bytes):
      response = MHD_create_response_from_buffer(bytes.count, &bytes, microhttpd_copy)
      markIdle()
    case .stream(let next):
      response = StreamedBody(descriptor: descriptor, next: next, onEnd: markIdle).makeResponse()
    }
    guard let response else { return microhttpd_no }
    defer { MHD_destroy_response(response) }
    MHD_add_response_header(response, "Content-Type", reply.contentType)
    for (name, value) in reply.headers.entries { MHD_add_response_header(response, name, value) }
    return MHD_queue_response(connection, UInt32(reply.status), response)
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
}
