import CCurl
import Platform
import PluginKit

/// Remembers the origins whose connections have failed, so that the next try does not fail in the same way.
///
/// libcurl keeps an HTTP/2 connection after a request on it has failed. If the server's HTTP/2 is broken, or a router
/// has forgotten the connection, every later request would fail too. Asking in HTTP/1.1 avoids both.
struct TroubledOrigins {
  struct Precautions {
    var usesHTTP1 = false
    var usesNewConnection = false
  }

  private struct Trouble {
    /// On the monotonic clock.
    var http1Until: Duration
    var needsNewConnection: Bool
  }

  private static let afterProtocolError = Duration.seconds(24 * 3600)
  /// Longer than the 118 seconds for which libcurl reuses an idle connection.
  private static let afterOtherFailure = Duration.seconds(150)
  private static let mostOrigins = 10_000

  private var troubles: [String: Trouble] = [:]

  mutating func precautions(for url: String) -> Precautions {
    guard !troubles.isEmpty, let origin = WebAddress(url)?.origin, let trouble = troubles[origin] else {
      return Precautions()
    }
    let usesHTTP1 = SystemClock.monotonic.now < trouble.http1Until
    troubles[origin] = usesHTTP1 ? Trouble(http1Until: trouble.http1Until, needsNewConnection: false) : nil
    return Precautions(usesHTTP1: usesHTTP1, usesNewConnection: trouble.needsNewConnection)
  }

  mutating func noteFailure(_ code: CURLcode, of transfer: CurlTransfer) {
    guard let origin = WebAddress(transfer.exchange.url)?.origin else { return }
    let isTimeout = code == CURLE_OPERATION_TIMEDOUT
    if transfer.precautions.usesHTTP1 && !isTimeout {
      // HTTP/1.1 has failed too, and some servers speak only HTTP/2, so the next try may use that again.
      troubles[origin] = nil
      return
    }
    let isProtocolError = code == CURLE_HTTP2 || code == CURLE_HTTP2_STREAM
    guard isProtocolError || transfer.wasConnected else { return }
    if troubles.count >= Self.mostOrigins { troubles = [:] }
    let until = SystemClock.monotonic.now + (isProtocolError ? Self.afterProtocolError : Self.afterOtherFailure)
    // After a time-out, the origin's idle HTTP/1.1 connections may be silent too.
    troubles[origin] = Trouble(
      http1Until: max(until, troubles[origin]?.http1Until ?? until), needsNewConnection: isTimeout)
  }
}
