import Platform
import PluginKit

/// The network thread's side of an exchange that stays open. It holds the bytes that have not been read yet.
final class CurlStream {
  typealias Reader = @Sendable (Result<Bytes, FetchError>) -> Void

  static let bufferSize = 256 << 10

  /// Whether the reply's head has been handed out. Until then the exchange is like any other.
  private(set) var isOpen = false
  /// Whether libcurl has been told to stop receiving, for lack of room.
  var isPaused = false

  private let id: Int
  private let inbox: CurlInbox
  private var unread = Bytes()
  private var end: Result<Bytes, FetchError>?
  private var reader: Reader?

  init(id: Int, inbox: CurlInbox) {
    self.id = id
    self.inbox = inbox
  }

  var hasRoom: Bool { unread.count < Self.bufferSize }

  /// Adds the connection to a reply's head.
  func open(after head: HTTPReply) -> HTTPReply {
    isOpen = true
    var reply = head
    reply.connection = CurlConnection(id: id, inbox: inbox)
    return reply
  }

  func add(_ bytes: some Sequence<UInt8>) {
    unread.append(contentsOf: bytes)
    serveReader()
  }

  func finish(with error: FetchError?) {
    end = error.map { .failure($0) } ?? .success([])
    serveReader()
  }

  func read(then reader: @escaping Reader) {
    self.reader = reader
    serveReader()
  }

  private func serveReader() {
    guard reader != nil, let result = unread.isEmpty ? end : .success(exchange(&unread, with: [])) else { return }
    reader.take()?(result)
  }
}

/// The plugin's side of a `CurlStream`, which passes each call to the network thread.
private final class CurlConnection: OpenConnection {
  private let id: Int
  private let inbox: CurlInbox

  init(id: Int, inbox: CurlInbox) {
    self.id = id
    self.inbox = inbox
  }

  deinit { close() }

  func read(then: @escaping CurlStream.Reader) { inbox.commands.post(.read(id: id, then: then)) }
  func write(_ bytes: Bytes) { inbox.commands.post(.write(id: id, bytes)) }
  func close() { inbox.commands.post(.cancel(id: id)) }
}
