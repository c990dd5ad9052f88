import CCurl
import Glibc
import Platform
import PluginKit

/// One exchange on a libcurl handle: its options, its callbacks and its result.
final class CurlTransfer {
  typealias Ending = Result<HTTPReply, FetchError>

  let handle: UnsafeMutableRawPointer
  let then: @Sendable (Ending) -> Void
  let exchange: Exchange
  let precautions: TroubledOrigins.Precautions
  /// On the monotonic clock.
  let began = SystemClock.monotonic.now
  /// Set for an exchange that stays open.
  let stream: CurlStream?
  /// Why we stopped the transfer ourselves.
  private(set) var refusal: FetchError?
  private(set) var wasConnected = false

  private let proxy: String?
  private var reply: ReplyBuffer
  private var headerList: UnsafeMutablePointer<curl_slist>?
  private let errorText = UnsafeMutablePointer<CChar>.allocate(capacity: Int(CURL_ERROR_SIZE))
  /// Whether the guard refused one of the host's addresses. That is the error only if no other address connects.
  private var skippedPrivateAddress = false

  private static let knownEncodings: Set = ["gzip", "x-gzip", "deflate", "br", "zstd", "identity", "none"]
  private static let privateAddress = FetchError(
    .limit, "a fetched URL may not lead to a private address; add the host to limits.allowPrivate if it should")

  init(
    _ exchange: Exchange, handle: UnsafeMutableRawPointer, settings: NetworkSettings,
    precautions: TroubledOrigins.Precautions, stream: CurlStream?, then: @escaping @Sendable (Ending) -> Void
  ) {
    self.exchange = exchange
    self.handle = handle
    self.precautions = precautions
    self.stream = stream
    self.then = then
    proxy = settings.proxy(for: exchange)
    reply = ReplyBuffer(maxSize: exchange.maxSize, temporaryFolder: settings.temporaryFolder)
    errorText.initialize(to: 0)
    setConnection()
    setRequest()
    setCallbacks()
    if exchange.url.hasPrefix("https://") {
      // Waits to learn whether a connection that is being made can carry this request too.
      curl_set_number(handle, CURLOPT_PIPEWAIT, 1)
      exchange.tls.apply(to: handle, settings: settings)
    } else if !exchange.url.hasPrefix("http://") {
      // libcurl speaks many protocols. It follows no redirects here, so the URL alone decides which.
      refusal = FetchError(.limit, "a URL must be http or https")
    }
    // A proxy looks the name up itself, so only what the URL shows can be checked.
    if proxy != nil, !exchange.allowsPrivate, Self.showsPrivateHost(exchange.url) {
      refusal = Self.privateAddress
    }
  }

  deinit {
    curl_slist_free_all(headerList)
    errorText.deallocate()
  }

  /// Whether libcurl only connects, and a `CurlUpgrade` does the rest.
  var asksForUpgrade: Bool { stream != nil && exchange.headers["Upgrade"] != nil }

  func result(_ code: CURLcode) -> Ending {
    if let refusal { return .failure(refusal) }
    guard code == CURLE_OK else { return .failure(error(code)) }
    guard reply.hasWholeHead else { return .failure(FetchError(.network, "the reply was cut off in its headers")) }
    let status = curl_get_number(handle, CURLINFO_RESPONSE_CODE)
    return Result { () throws(FetchError) in
      var whole = HTTPReply(status: status, headers: reply.headers, url: exchange.url)
      whole.content = try reply.takeBody()
      return whole
    }
  }

  func error(_ code: CURLcode) -> FetchError {
    let general = String(cString: curl_easy_strerror(code))
    let detail = errorText.pointee == 0 ? general : String(cString: errorText)
    switch code {
    case CURLE_OPERATION_TIMEDOUT: return FetchError(.timeout, "no complete reply within \(exchange.timeout.readable)")
    case CURLE_FILESIZE_EXCEEDED: return reply.tooLarge
    case CURLE_BAD_CONTENT_ENCODING: return FetchError(.decoding, "cannot decompress the reply: \(detail)")
    // This is how libcurl reports a header line of over 100 KB.
    case CURLE_OUT_OF_MEMORY: return ReplyBuffer.tooManyHeaders
    case CURLE_COULDNT_CONNECT where skippedPrivateAddress: return Self.privateAddress
    case CURLE_COULDNT_CONNECT:
      let cause = Int32(clamping: curl_get_number(handle, CURLINFO_OS_ERRNO))
      let action = proxy == nil ? "connect" : "connect to the proxy"
      return FetchError(.network, cause == 0 ? "cannot \(action)" : SystemError(action, code: cause).description)
    // The detail would quote the proxy's URL, with its password.
    case CURLE_COULDNT_RESOLVE_PROXY: return FetchError(.network, general)
    case CURLE_PARTIAL_FILE: return FetchError(.network, "the reply was cut off: \(detail)")
    default: return FetchError(.network, detail)
    }
  }

  private func setConnection() {
    curl_set_text(handle, CURLOPT_URL, exchange.url)
    curl_set_text(handle, CURLOPT_PROXY, proxy ?? "")
    curl_set_text(handle, CURLOPT_NOPROXY, "")
    curl_set_number(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1)
    curl_set_number(handle, CURLOPT_NOSIGNAL, 1)
    curl_set_number(handle, CURLOPT_TCP_KEEPALIVE, 1)
    curl_set_number(handle, CURLOPT_TIMEOUT_MS, Int(Int32(clamping: max(1, exchange.timeout.inMilliseconds))))
    // Without this, ending a transfer waits for its name lookup, which blocks every other transfer.
    curl_set_number(handle, CURLOPT_QUICK_EXIT, 1)
    curl_set_pointer(handle, CURLOPT_ERRORBUFFER, errorText)
    // In HTTP/2, libcurl would buffer for a stream that is paused, since others share its connection.
    if precautions.usesHTTP1 || stream != nil {
      curl_set_number(handle, CURLOPT_HTTP_VERSION, Int(CURL_HTTP_VERSION_1_1))
    }
    if asksForUpgrade {
      curl_set_number(handle, CURLOPT_CONNECT_ONLY, 1)
      curl_set_number(handle, CURLOPT_HTTPPROXYTUNNEL, 1)
    }
    if precautions.usesNewConnection { curl_set_number(handle, CURLOPT_FRESH_CONNECT, 1) }
  }

  private func setRequest() {
    curl_set_text(handle, CURLOPT_ACCEPT_ENCODING, "")
    // To libcurl, `Name;` is an empty header and `Name:` leaves one of its own out.
    for (name, value) in exchange.headers.entries {
      headerList = curl_slist_append(headerList, value.isEmpty ? name + ";" : name + ": " + value)
    }
    if exchange.method == "HEAD" {
      curl_set_number(handle, CURLOPT_NOBODY, 1)
    } else {
      if stream == nil { curl_set_size(handle, CURLOPT_MAXFILESIZE_LARGE, curl_off_t(exchange.maxSize)) }
      if exchange.body != nil || ["POST", "PUT", "PATCH"].contains(exchange.method) {
        let body = exchange.body ?? []
        curl_set_size(handle, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(body.count))
        curl_set_pointer(handle, CURLOPT_COPYPOSTFIELDS, body + [0])
        headerList = curl_slist_append(curl_slist_append(headerList, "Expect:"), "Content-Type:")
      }
      if exchange.method != "GET" || exchange.body != nil {
        curl_set_text(handle, CURLOPT_CUSTOMREQUEST, exchange.method)
      }
    }
    curl_set_pointer(handle, CURLOPT_HTTPHEADER, headerList)
  }

  private func setCallbacks() {
    curl_set_callbacks(
      handle, Unmanaged.passUnretained(self).toOpaque(),
      { bytes, _, count, transfer in CurlTransfer.at(transfer)?.receive(bytes, count, isHeader: true) ?? 0 },
      { bytes, _, count, transfer in CurlTransfer.at(transfer)?.receive(bytes, count, isHeader: false) ?? 0 },
      { transfer, _, address in address.flatMap { CurlTransfer.at(transfer)?.openSocket(to: $0) } ?? CURL_SOCKET_BAD },
      { transfer, peer, _, _, _ in
        CurlTransfer.at(transfer)?.maySend(to: peer) == true ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT
      })
  }

  private static func at(_ pointer: UnsafeMutableRawPointer?) -> CurlTransfer? {
    pointer.map { Unmanaged.fromOpaque($0).takeUnretainedValue() }
  }

  private func receive(_ start: UnsafeMutablePointer<CChar>?, _ count: Int, isHeader: Bool) -> Int {
    let bytes = UnsafeRawBufferPointer(start: start, count: count)
    if let stream, stream.isOpen {
      guard !isHeader else { return count }
      stream.isPaused = !stream.hasRoom
      guard !stream.isPaused else { return Int(CURL_WRITEFUNC_PAUSE) }
      stream.add(bytes)
      return count
    }
    do {
      if isHeader {
        try reply.add(headerLine: bytes)
        guard reply.hasWholeHead else { return count }
        ignoreUnknownEncoding()
        openStreamIfAccepted()
      } else {
        try reply.add(body: bytes)
      }
      return count
    } catch {
      refusal = error
      return 0
    }
  }

  private func openStreamIfAccepted() {
    guard let stream else { return }
    let head = HTTPReply(
      status: curl_get_number(handle, CURLINFO_RESPONSE_CODE), headers: reply.headers, url: exchange.url)
    guard head.isSuccess else { return }
    curl_set_number(handle, CURLOPT_TIMEOUT_MS, 0)
    then(.success(stream.open(after: head)))
  }

  /// Some servers send `Content-Encoding: UTF-8` or `binary`, which libcurl would refuse to decompress. It looks at this
  /// option for each piece of the body, so there is still time to turn decompression off.
  private func ignoreUnknownEncoding() {
    guard let names = reply.headers["content-encoding"]?.lowercased().split(whereSeparator: ", \t".contains),
      !names.allSatisfy({ Self.knownEncodings.contains(String($0)) })
    else { return }
    curl_set_number(handle, CURLOPT_HTTP_CONTENT_DECODING, 0)
  }

  /// Checks the host in its ASCII form, which the proxy gets. Digits of other scripts then become those of an address.
  private static func showsPrivateHost(_ text: String) -> Bool {
    let url = curl_url()
    var ascii: UnsafeMutablePointer<CChar>?
    defer {
      curl_free(ascii)
      curl_url_cleanup(url)
    }
    curl_url_set(url, CURLUPART_URL, text, 0)
    curl_url_get(url, CURLUPART_HOST, &ascii, UInt32(CURLU_PUNYCODE))
    let labels = ascii.map { String(cString: $0).split(separator: ".") } ?? []
    guard let host = WebAddress("http://" + labels.joined(separator: "."))?.host else { return true }
    return IPAddress(host)?.isPrivate ?? (host == "localhost" || host.hasSuffix(".localhost"))
  }

  private var isGuarded: Bool { !exchange.allowsPrivate && proxy == nil }

  private func openSocket(to address: UnsafeMutablePointer<curl_sockaddr>) -> Int32 {
    if isGuarded, address.pointer(to: \.addr).flatMap({ IPAddress(socketAddress: $0) })?.isPrivate != false {
      skippedPrivateAddress = true
      return CURL_SOCKET_BAD
    }
    let kind = address.pointee.socktype | Int32(SOCK_CLOEXEC.rawValue)
    return socket(address.pointee.family, kind, address.pointee.protocol)
  }

  /// Checks the address again, because a reused connection may have been opened for an exchange without the guard.
  private func maySend(to peer: UnsafeMutablePointer<CChar>?) -> Bool {
    wasConnected = true
    if isGuarded, peer.flatMap({ IPAddress(String(cString: $0)) })?.isPrivate != false { refusal = Self.privateAddress }
    return refusal == nil
  }
}
