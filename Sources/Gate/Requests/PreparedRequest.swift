import Platform
import PluginKit

/// A hop that has been checked and turned into an exchange, ready for the gate.
///
/// Parsing the URL and looking for credentials take longer than all that the gate does afterwards. So a poll prepares
/// its requests on its worker, which keeps that work off the engine's one thread.
package final class PreparedRequest: Sendable {
  let hop: Hop
  /// The exchange without what may change while the request waits: the limits and the credentials of `auth`.
  private let plainExchange: Exchange

  init(_ hop: Hop) {
    self.hop = hop
    plainExchange = hop.exchange
  }

  /// Checks the request, and masks its credentials from now on.
  package convenience init(
    _ request: HTTPRequest, policy: RequestPolicy, secrets: Secrets, isSignIn: Bool = false
  ) throws(FetchError) {
    self.init(try Hop(request, policy: policy, secrets: secrets, isSignIn: isSignIn))
    hop.maskCredentials()
  }

  package var host: String { hop.address.host }
  package var feed: String { policy.feed }
  var policy: RequestPolicy { hop.policy }
  var authenticator: (any Authenticator)? { hop.request.authenticator }
  var shownAddress: String { hop.shownAddress }
  /// The URL without what `auth` adds to it.
  var unsignedURL: String { plainExchange.url }

  /// One try, as it goes over the wire.
  /// - Parameter context: nil leaves the credentials of `auth` out.
  func exchange(limits: Limits, auth context: @autoclosure () -> AuthContext?) throws(FetchError) -> Exchange {
    var exchange = plainExchange
    exchange.maxSize = min(hop.request.maxSize ?? .max, limits.bodySize)
    exchange.allowsPrivate = hop.isNamed || limits.allowPrivate.contains(host)
    if let authenticator, let context = context() {
      try authenticator.authorize(&exchange, in: context)
      try Hop.check(exchange.headers)
    }
    return exchange
  }
}

extension Limits.PrivateHosts {
  fileprivate func contains(_ host: String) -> Bool {
    guard case .only(let patterns) = self else { return true }
    return patterns.contains { pattern in
      pattern.hasPrefix("*.") ? ("." + host).hasSuffix(pattern.dropFirst()) : pattern == host || pattern == "[\(host)]"
    }
  }
}
