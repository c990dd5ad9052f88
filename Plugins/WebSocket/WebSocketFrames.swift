import CWslay
import Platform
import PluginKit

/// A client's WebSocket frames, through libwslay. It joins fragments and answers pings, and does no I/O itself.
final class WebSocketFrames {
  enum Ending: Equatable {
    /// The server has closed the connection.
    case closed(code: Int, reason: String)
    case tooLong
    /// The server has broken the protocol.
    case broken
  }

  private static let loadedLibrary: Result<wslay_library, FetchError> = {
    var library = wslay_library()
    guard let reason = wslay_library_load(&library) else { return .success(library) }
    return .failure(
      FetchError(
        .plugin,
        "websocket needs libwslay, which cannot be loaded (\(String(cString: reason))); "
          + "install it, on Debian as libwslay1"))
  }()

  /// libwslay allocates for each fragment, so tiny ones could fill the memory without passing the limit on a message.
  private static let mostFragments = 1 << 20

  /// Set once no more messages can come.
  private(set) var ending: Ending?

  private let library: wslay_library
  private var handle: wslay_event_context_ptr?
  private var input = Bytes()[...]
  private var output = Bytes()
  private var messages: [Bytes] = []
  /// The frames of the message that is not complete yet.
  private var fragments = 0

  init(messageLimit: Int) throws(FetchError) {
    library = try Self.loadedLibrary.get()
    var callbacks = wslay_event_callbacks()
    callbacks.recv_callback = { _, buffer, size, _, frames in
      WebSocketFrames.at(frames)?.fill(UnsafeMutableRawBufferPointer(start: buffer, count: size)) ?? -1
    }
    callbacks.send_callback = { _, bytes, count, _, frames in
      WebSocketFrames.at(frames)?.output.append(contentsOf: UnsafeBufferPointer(start: bytes, count: count))
      return count
    }
    callbacks.genmask_callback = { _, mask, count, _ in
      for index in 0..<count { mask?[index] = UInt8.random(in: 0...255) }
      return 0
    }
    callbacks.on_frame_recv_end_callback = { _, frames in WebSocketFrames.at(frames)?.fragments += 1 }
    callbacks.on_msg_recv_callback = { _, message, frames in
      if let message { WebSocketFrames.at(frames)?.receive(message.pointee) }
    }
    guard library.wslay_event_context_client_init(&handle, &callbacks, Unmanaged.passUnretained(self).toOpaque()) == 0
    else { throw FetchError(.plugin, "libwslay could not start") }
    library.wslay_event_config_set_max_recv_msg_length(handle, UInt64(clamping: messageLimit))
  }

  deinit { library.wslay_event_context_free(handle) }

  /// The messages that `piece` completes.
  func messages(adding piece: Bytes) -> [Bytes] {
    input = piece[...]
    while ending == nil, !input.isEmpty {
      let status = library.wslay_event_recv(handle)
      guard status != 0 || library.wslay_event_get_read_enabled(handle) == 0 else { continue }
      // The code of the close frame that it has queued tells why it has stopped reading.
      _ = library.wslay_event_send(handle)
      let isTooLong = library.wslay_event_get_status_code_sent(handle) == WSLAY_CODE_MESSAGE_TOO_BIG.rawValue
      ending = ending ?? (isTooLong ? .tooLong : .broken)
    }
    if fragments > Self.mostFragments { ending = ending ?? .tooLong }
    return exchange(&messages, with: [])
  }

  func queue(text: Bytes) {
    text.withUnsafeBufferPointer { text in
      var message = wslay_event_msg(
        opcode: UInt8(WSLAY_TEXT_FRAME.rawValue), msg: text.baseAddress, msg_length: text.count)
      _ = library.wslay_event_queue_msg(handle, &message)
    }
  }

  /// Does nothing if a close frame has been queued already.
  func queueClose() { _ = library.wslay_event_queue_close(handle, UInt16(WSLAY_CODE_NORMAL_CLOSURE.rawValue), nil, 0) }

  /// The bytes to send: queued messages, pongs and the close frame.
  func takeOutput() -> Bytes {
    _ = library.wslay_event_send(handle)
    return exchange(&output, with: [])
  }

  private static func at(_ pointer: UnsafeMutableRawPointer?) -> WebSocketFrames? {
    pointer.map { Unmanaged.fromOpaque($0).takeUnretainedValue() }
  }

  private func fill(_ buffer: UnsafeMutableRawBufferPointer) -> Int {
    guard !input.isEmpty else {
      library.wslay_event_set_error(handle, WSLAY_ERR_WOULDBLOCK.rawValue)
      return -1
    }
    let part = input.prefix(buffer.count)
    part.withUnsafeBytes { buffer.copyMemory(from: $0) }
    input = input.dropFirst(part.count)
    return part.count
  }

  private func receive(_ message: wslay_event_on_msg_recv_arg) {
    let bytes = Bytes(UnsafeBufferPointer(start: message.msg, count: message.msg_length))
    switch UInt32(message.opcode) {
    case WSLAY_TEXT_FRAME.rawValue, WSLAY_BINARY_FRAME.rawValue:
      fragments = 0
      messages.append(bytes)
    case WSLAY_CONNECTION_CLOSE.rawValue:
      let code = message.status_code == 0 ? Int(WSLAY_CODE_NO_STATUS_RCVD.rawValue) : Int(message.status_code)
      ending = .closed(code: code, reason: Bytes(bytes.dropFirst(2)).text)
    default: fragments -= 1
    }
  }
}
