import CMicroHTTPD
import Glibc
import Platform

/// Feeds the pieces of a streamed reply to libmicrohttpd, which asks for one buffer at a time.
final class StreamedBody {
  /// `MHD_CONTENT_READER_END_OF_STREAM`, a macro that Swift does not import.
  private static let endOfStream = -1
  /// `POLLRDHUP`, which Swift does not import either.
  private static let peerClosed: Int16 = 0x2000

  private let descriptor: Int32
  private let next: (_ hasClientClosed: () -> Bool) -> Bytes?
  private let onEnd: () -> Void
  private var unsent = Bytes()[...]

  init(descriptor: Int32, next: @escaping (_ hasClientClosed: () -> Bool) -> Bytes?, onEnd: @escaping () -> Void) {
    self.descriptor = descriptor
    self.next = next
    self.onEnd = onEnd
  }

  deinit { onEnd() }

  /// A response of the library, which keeps this object until the reply has ended.
  func makeResponse() -> OpaquePointer? {
    MHD_create_response_from_callback(
      .max, 32 << 10,
      { context, _, buffer, size in
        guard let context else { return StreamedBody.endOfStream }
        let body = Unmanaged<StreamedBody>.fromOpaque(context).takeUnretainedValue()
        return body.fill(UnsafeMutableRawBufferPointer(start: buffer, count: size))
      }, Unmanaged.passRetained(self).toOpaque(),
      { context in if let context { Unmanaged<StreamedBody>.fromOpaque(context).release() } })
  }

  private func fill(_ buffer: UnsafeMutableRawBufferPointer) -> Int {
    while unsent.isEmpty {
      guard let piece = next(hasClientClosed) else { return Self.endOfStream }
      unsent = piece[...]
    }
    let part = unsent.prefix(buffer.count)
    part.withUnsafeBytes { buffer.copyMemory(from: $0) }
    unsent = unsent.dropFirst(part.count)
    return part.count
  }

  /// Also true for a client that has closed only its sending side, and still reads.
  private func hasClientClosed() -> Bool {
    var watched = pollfd(fd: descriptor, events: Self.peerClosed, revents: 0)
    return poll(&watched, 1, 0) > 0
  }
}
