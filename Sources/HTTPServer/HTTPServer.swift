import CMicroHTTPD
import Glibc
import Platform
import PluginKit

/// An HTTP server on libmicrohttpd. Each connection has its own thread, so a handler may block.
package final class HTTPServer: @unchecked Sendable {
  /// The body of a request while it arrives. Nil once it is too long.
  private final class Upload { var body: Bytes? = [] }

  private static let idleSeconds: UInt32 = 60
  /// How many connections the library accepts beyond `maxConnections`, while idle ones are being closed to make room.
  private static let closingAllowance = 64

  private let handle: @Sendable (WebRequest) -> WebReply
  private let connections: Locked<ConnectionTable>
  private var daemon: OpaquePointer?

  /// Starts to listen.
  /// - Parameter maxConnections: beyond this, a new connection replaces the one that has been idle longest. A streamed
  ///   reply is never idle, so `handle` should allow fewer streams than this.
  package init(
    _ address: ListenAddress, maxConnections: Int, handle: @escaping @Sendable (WebRequest) -> WebReply
  ) throws(HTTPServerError) {
    self.handle = handle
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
      guard let upload = uploadSlot.pointee.map({ Unmanaged<Upload>.fromOpaque($0).takeUnretainedValue() }) else {
        uploadSlot.pointee = Unmanaged.passRetained(Upload()).toOpaque()
        return microhttpd_yes
      }
      guard count.pointee == 0 else {
        upload.body?.append(contentsOf: UnsafeRawBufferPointer(start: data, count: count.pointee))
        if upload.body?.count ?? 0 > WebRequest.maxBodyLength { upload.body = nil }
        count.pointee = 0
        return microhttpd_yes
      }
      let headers = HTTPServer.values(microhttpd_headers, of: connection).entries
      let request = WebRequest(
        method: String(cString: method), path: String(cString: path),
        query: HTTPServer.values(microhttpd_query, of: connection),
        headers: Parameters(headers.map { ($0.name.lowercased(), $0.value) }), body: upload.body.take())
      return Unmanaged<HTTPServer>.fromOpaque(context).takeUnretainedValue().respond(to: request, on: connection)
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

  private func respond(to request: WebRequest, on connection: OpaquePointer) -> MHD_Result {
    let descriptor = microhttpd_descriptor(connection)
    connections.withLock { $0.markBusy(descriptor) }
    let markIdle: () -> Void = { [connections] in connections.withLock { $0.markIdle(descriptor) } }
    let reply = handle(request)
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
