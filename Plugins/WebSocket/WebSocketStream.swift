import Hashing
import Platform
import PluginKit
import Reading

/// One connection to a WebSocket server (RFC 6455): the handshake, and then its messages.
final class WebSocketStream: StreamProtocol {
  /// The server hashes our key together with this, to show that it speaks the protocol.
  private static let keySuffix = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
  /// A normal close, a server that is going away, and a close without a code.
  private static let harmlessCloseCodes = [1000, 1001, 1005]

  private(set) var request: HTTPRequest
  var requestedPause: Duration? { nil }

  private let key = (0..<16).map { _ in UInt8.random(in: 0...255) }.base64
  private let greetings: [JSON]
  private let frames: WebSocketFrames
  private var reader: MessageReader
  private var connection: (any OpenConnection)?
  private var headers = JSON.null

  init(_ options: WebSocket.Options, in context: PollContext) throws(FetchError) {
    greetings = options.send ?? []
    frames = try WebSocketFrames(messageLimit: context.limits.bodySize)
    reader = try MessageReader(options.reading, in: context)
    // `ws` becomes `http`, and `wss` becomes `https`.
    let url = "http" + String(options.url.address.description.dropFirst("ws".count))
    request = HTTPRequest(url, headers: options.headers ?? [:])
    request.authenticator = options.auth?.authenticator
    request.tls = options.tls?.files ?? TLSFiles()
    request.headers.replace("Upgrade", with: "websocket")
    request.headers.replace("Connection", with: "Upgrade")
    request.headers.replace("Sec-WebSocket-Version", with: "13")
    request.headers.replace("Sec-WebSocket-Key", with: key)
    // In spite of its name, the key is no secret that has to be masked.
    request.pageTokens = [key]
  }

  func begin(after reply: HTTPReply) throws(FetchError) {
    guard !reply.isSuccess else {
      throw FetchError(.http, "HTTP \(reply.status): this address is no WebSocket", status: reply.status)
    }
    guard reply.status == 101 else { throw FetchError(reply) }
    guard let proof = reply.headers["sec-websocket-accept"], proof == Checksum.sha1.base64(of: key + Self.keySuffix)
    else { throw FetchError(.decoding, "the server's Sec-WebSocket-Accept does not answer our key") }
    headers = reply.headers.json
    connection = reply.connection
    for message in greetings { frames.queue(text: message.string.map { Bytes($0.utf8) } ?? message.serialized) }
    flush()
  }

  func take(_ bytes: Bytes) -> (messages: [Page], ending: Completion<FetchError>?) {
    guard !bytes.isEmpty else { return ([], .failure(FetchError(.network, "the connection was lost"))) }
    let messages = frames.messages(adding: bytes)
    flush()
    let pages = messages.map { bytes -> Page in
      guard let bytes else { return MessageReader.tooLong }
      return reader.page(of: MessageReader.Message(bytes, variables: ["headers": headers]))
    }
    return (pages, frames.ending.map(Self.completion))
  }

  func end() {
    frames.queueClose()
    flush()
  }

  private func flush() {
    let bytes = frames.takeOutput()
    if !bytes.isEmpty { connection?.write(bytes) }
  }

  private static func completion(of ending: WebSocketFrames.Ending) -> Completion<FetchError> {
    switch ending {
    case .closed(let code, _) where harmlessCloseCodes.contains(code): return .finished
    case .closed(let code, let reason):
      let words = reason.isEmpty ? "" : ": \(reason.shortened(to: 200))"
      return .failure(FetchError(.network, "the server closed the connection with the code \(code)\(words)"))
    case .tooLong: return .failure(FetchError(.limit, "a message is longer than limits.bodySize"))
    case .broken: return .failure(FetchError(.decoding, "the server sent a frame or text that is not valid"))
    }
  }
}
