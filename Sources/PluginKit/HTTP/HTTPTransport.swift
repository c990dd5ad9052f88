/// Makes single exchanges: no redirect, no retry. Any thread may call it.
package protocol HTTPTransport: Sendable {
  /// Calls `then` once, on any thread and perhaps before it returns, unless the exchange is cancelled first.
  /// - Returns: what cancels the exchange. A reply that is already on its way may still be delivered.
  func start(_ exchange: Exchange, then: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void)
    -> @Sendable () -> Void
}

/// One request as it goes over the wire. The message of its failure names the cause alone; the gate adds the place.
package struct Exchange: Sendable {
  package var method: String
  /// With the whole query.
  package var url: String
  package var headers: Parameters
  package var body: [UInt8]?
  /// From connecting to the last byte.
  package var timeout: Duration = .seconds(30)
  package var sender = ""
  /// Nil for a webhook, whose URL is a secret.
  package var plugin: String?
  /// Of the reply's body, after decompression.
  package var maxSize = Limits().bodySize
  /// Whether it may connect to a loopback, private or link-local address.
  package var allowsPrivate = true
  package var volatileParameters: [String] = []
  package var pageTokens: [String] = []
  /// Whether it signs in, as a request for an OAuth 2 token does. Such an exchange is never recorded.
  package var isSignIn = false
  package var tls = TLSFiles()
  /// Nil leaves the choice to the environment's proxy variables.
  package var proxy: String?
  /// Whether a 2xx, or a 101 in answer to `Upgrade`, is given as soon as its headers are in. The rest then comes through
  /// `HTTPReply.connection`, with no limit on time or size.
  package var staysOpen = false

  package init(_ url: String, method: String = "GET", headers: Parameters = [:], body: [UInt8]? = nil) {
    self.url = url
    self.method = method
    self.headers = headers
    self.body = body
  }
}
