import CCurl
import Platform
import PluginKit

/// A request that asks for another protocol, and then the bytes of that protocol.
///
/// libcurl cannot send after a 101. So it only makes the connection, with its TLS, proxy and address guard, and the
/// request is written here.
final class CurlUpgrade {
  let socket: Int32
  /// When the reply's head is due, on the monotonic clock. Nil once it has come.
  private(set) var deadline: Duration?

  private let transfer: CurlTransfer
  private let stream: CurlStream
  private var reply: UpgradeReply
  /// OpenSSL wants the same buffer again after a write that would block, so later bytes wait in `queued`.
  private var sending: ArraySlice<UInt8>
  private var queued = Bytes()

  /// - Parameter transfer: one that has just connected.
  init(_ transfer: CurlTransfer, stream: CurlStream) {
    self.transfer = transfer
    self.stream = stream
    socket = curl_get_socket(transfer.handle)
    deadline = transfer.began + transfer.exchange.timeout
    reply = UpgradeReply(to: transfer.exchange)
    sending = Self.head(of: transfer.exchange)[...]
  }

  /// What to wait for on the socket, as libcurl's `CURL_POLL_` flags.
  var wanted: Int32 {
    let flags = (mayReceive ? CURL_POLL_IN : 0) | (sending.isEmpty ? 0 : CURL_POLL_OUT)
    return flags == 0 ? CURL_POLL_REMOVE : flags
  }

  func write(_ bytes: Bytes) { queued += bytes }

  /// Sends and receives what can be without waiting.
  /// - Returns: nil while the exchange goes on, else how it has ended.
  func advance() -> CurlTransfer.Ending? {
    send()
    do {
      while mayReceive, let bytes = try receive() {
        if let ending = try take(bytes) { return ending }
      }
    } catch {
      return .failure(error)
    }
    guard let deadline, deadline <= SystemClock.monotonic.now else { return nil }
    return .failure(transfer.error(CURLE_OPERATION_TIMEDOUT))
  }

  /// A peer that does not read what we answer is not read either, or the answers would pile up.
  private var mayReceive: Bool { stream.hasRoom && queued.count < CurlStream.bufferSize }

  private static func head(of exchange: Exchange) -> Bytes {
    let address = WebAddress(exchange.url)
    let target = (address?.path ?? "/") + (address?.encodedQuery.map { "?" + $0 } ?? "")
    var headers = exchange.headers
    headers.setUnlessGiven("Host", address?.authority ?? "")
    let lines = ["\(exchange.method) \(target) HTTP/1.1"] + headers.entries.map { "\($0.name): \($0.value)" }
    return Bytes((lines.joined(separator: "\r\n") + "\r\n\r\n").utf8)
  }

  private func send() {
    while true {
      if sending.isEmpty { sending = exchange(&queued, with: [])[...] }
      guard !sending.isEmpty else { return }
      var count = 0
      let code = sending.withUnsafeBytes { curl_easy_send(transfer.handle, $0.baseAddress, $0.count, &count) }
      if code == CURLE_AGAIN { return }
      // After a failure, what has arrived is still read, and reading then meets the failure too.
      sending = code == CURLE_OK ? sending.dropFirst(count) : []
    }
  }

  /// Nil if nothing has arrived, and empty at the end.
  private func receive() throws(FetchError) -> Bytes? {
    var code = CURLE_OK
    let bytes = Bytes(unsafeUninitializedCapacity: 16 << 10) { buffer, count in
      code = curl_easy_recv(transfer.handle, buffer.baseAddress, buffer.count, &count)
    }
    if code == CURLE_AGAIN { return nil }
    guard code == CURLE_OK else { throw transfer.error(code) }
    return bytes
  }

  private func take(_ bytes: Bytes) throws(FetchError) -> CurlTransfer.Ending? {
    if stream.isOpen {
      stream.add(bytes)
      return bytes.isEmpty ? .success(HTTPReply(url: transfer.exchange.url)) : nil
    }
    guard var whole = try reply.add(bytes) else { return nil }
    guard whole.status == 101 else { return .success(whole) }
    deadline = nil
    stream.add(exchange(&whole.body, with: []))
    transfer.then(.success(stream.open(after: whole)))
    return nil
  }
}
