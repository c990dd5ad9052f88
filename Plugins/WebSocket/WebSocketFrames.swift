import CWslay
import Platform
import PluginKit

/// A client's WebSocket frames, through libwslay. It joins fragments and answers pings, but does no I/O.
final class WebSocketFrames {
  enum Ending: Equatable {
    /// The server has closed the connection.
    case closed(code: Int, reason: String)
    /// A message is too long even to be skipped.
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

  /// A message that passes the limit by no more than this is skipped. A longer one ends the connection.
  private static let mostSkippedBytes = 16 << 20

  /// Set once no more messages can come.
  private(set) var ending: Ending?

  private let library: wslay_library
  private let messageLimit: Int
  private var handle: wslay_event_context_ptr?
  private var input = Bytes()[...]
  private var output = Bytes()
  private var messages: [Bytes?] = []
  /// The message that is not complete yet, as far as it is within the limit, and its whole length so far.
  private var unfinished = Bytes()
  private var unfinishedLength = 0
  private var isInControlFrame = false

  init(messageLimit: Int) throws(FetchError) {
    library = try Self.loadedLibrary.get()
    self.messageLimit = messageLimit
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
    callbacks.on_frame_recv_start_callback = { _, frame, frames in
      guard let opcode = frame?.pointee.opcode else { return }
      WebSocketFrames.at(frames)?.isInControlFrame = UInt32(opcode) >= WSLAY_CONNECTION_CLOSE.rawValue
    }
    callbacks.on_frame_recv_chunk_callback = { _, chunk, frames in
      guard let chunk = chunk?.pointee else { return }
      WebSocketFrames.at(frames)?.add(UnsafeBufferPointer(start: chunk.data, count: chunk.data_length))
    }
    callbacks.on_msg_recv_callback = { _, message, frames in
      if let message { WebSocketFrames.at(frames)?.receive(message.pointee) }
    }
    guard library.wslay_event_context_client_init(&handle, &callbacks, Unmanaged.passUnretained(self).toOpaque()) == 0
    else { throw FetchError(.plugin, "libwslay could not start") }
    // The library's own buffering could not skip a message.
    library.wslay_event_config_set_no_buffering(handle, 1)
    library.wslay_event_config_set_max_recv_msg_length(handle, UInt64(messageLimit) + UInt64(Self.mostSkippedBytes))
  }

  deinit { library.wslay_event_context_free(handle) }

  /// The messages that `piece` completes. Nil stands for one that is longer than the limit.
  func messages(adding piece: Bytes) -> [Bytes?] {
    input = piece[...]
    while ending == nil, !input.isEmpty {
      let status = library.wslay_event_recv(handle)
      guard status != 0 || library.wslay_event_get_read_enabled(handle) == 0 else { continue }
      // The code of the close frame that it has queued tells why it has stopped reading.
      _ = library.wslay_event_send(handle)
      let isTooLong = library.wslay_event_get_status_code_sent(handle) == WSLAY_CODE_MESSAGE_TOO_BIG.rawValue
      ending = ending ?? (isTooLong ? .tooLong : .broken)
    }
    if unfinishedLength - messageLimit > Self.mostSkippedBytes { ending = ending ?? .tooLong }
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

  private func add(_ chunk: UnsafeBufferPointer<UInt8>) {
    guard !isInControlFrame else { return }
    unfinishedLength += chunk.count
    if unfinishedLength <= messageLimit { unfinished.append(contentsOf: chunk) }
  }

  private func receive(_ message: wslay_event_on_msg_recv_arg) {
    switch UInt32(message.opcode) {
    case WSLAY_TEXT_FRAME.rawValue, WSLAY_BINARY_FRAME.rawValue:
      let bytes: Bytes? = unfinishedLength <= messageLimit ? unfinished : nil
      messages.append(bytes)
      unfinished = []
      unfinishedLength = 0
    case WSLAY_CONNECTION_CLOSE.rawValue:
      let code = message.status_code == 0 ? Int(WSLAY_CODE_NO_STATUS_RCVD.rawValue) : Int(message.status_code)
      let reason = UnsafeBufferPointer(start: message.msg, count: message.msg_length).dropFirst(2)
      ending = .closed(code: code, reason: Bytes(reason).text)
    default: break
    }
  }
}
