import Auth
import Hashing
import Platform
import PluginKit

/// A request to one address: the first, or one that a redirect led to. It has only the credentials that belong there.
struct Hop: Sendable {
  private static let mostRedirects = 10
  private static let userAgent = "scheduler/" + programVersion

  var address: WebAddress
  /// Its `url` and `query` have gone into `address`, and its `auth` into its `authenticator`.
  var request: HTTPRequest
  /// Whether the configuration names this origin. Any other came from fetched data.
  private(set) var isNamed: Bool
  let policy: RequestPolicy
  let knownSecrets: Secrets
  private let isSignIn: Bool
  /// Whether the request signs in or has a session, so that any of its cookies may be a credential.
  private let hasSession: Bool
  private var redirects = 0
  /// Where the permanent redirects before any temporary one began and ended, as messages show those addresses.
  private var move: (from: String, to: String)?
  private var wasRedirectedTemporarily = false

  init(_ request: HTTPRequest, policy: RequestPolicy, secrets: Secrets, isSignIn: Bool = false) throws(FetchError) {
    address = try Self.address(request.url)
    isNamed = policy.namedOrigins.contains(address.origin)
    self.request = request
    self.policy = policy
    self.isSignIn = isSignIn
    hasSession = isSignIn || request.authenticator is any SessionAuthKind
    knownSecrets = secrets
    self.request.method = request.method.uppercased()
    self.request.authenticator = request.resolvedAuthenticator
    guard request.method.isHTTPToken else {
      throw FetchError(.plugin, "`\(request.method.shortened(to: 40))` is no HTTP method")
    }
    try Self.check(request.headers)
    if !isNamed { dropCredentialsForFetchedURL() }
    address.append(query: self.request.query)
    dropEarlierSignature()
    moveUserInfoToHeader()
  }

  var method: String { request.method }

  /// The address for messages. It leaves out the query, which may hold a key, and a webhook's path, which is one.
  var shownAddress: String {
    let path = policy.plugin == nil ? "" : knownSecrets.maskedInPath(address.path)
    return "\(address.scheme)://\(address.authority)\(path.prefix(200))"
  }

  /// How the redirects so far are reported with the reply.
  var redirection: HTTPReply.Redirection? {
    guard redirects > 0 else { return nil }
    return HTTPReply.Redirection(target: addressHash, permanentAddress: move?.to == move?.from ? nil : move?.to)
  }

  private var addressHash: UInt64 { Digest(of: address.description).low }

  /// The request as it goes over the wire, but for the limits and the credentials of `auth`.
  var exchange: Exchange {
    var exchange = Exchange(address.description, method: method, headers: request.headers, body: request.body)
    exchange.headers.entries.reserveCapacity(request.headers.entries.count + 3)
    if let condition = request.condition, condition.redirectTarget.map({ $0 == addressHash }) ?? (redirects == 0) {
      if let tag = condition.entityTag { exchange.headers.entries.append(("If-None-Match", tag)) }
      if let date = condition.lastModified { exchange.headers.entries.append(("If-Modified-Since", date)) }
    }
    exchange.headers.setUnlessGiven("User-Agent", Self.userAgent)
    var jar = request.cookies
    // The usual rules would also give a session to another port, or to a neighbouring host.
    if hasSession && !isNamed { jar.keepOnly(setBy: address.origin) }
    if let cookies = jar.header(for: address) { exchange.headers.setUnlessGiven("Cookie", cookies) }
    exchange.timeout = policy.timeout
    exchange.sender = policy.sender
    exchange.plugin = policy.plugin
    exchange.tls = request.tls
    exchange.proxy = request.proxy
    exchange.staysOpen = request.staysOpen
    exchange.isSignIn = isSignIn
    exchange.volatileParameters = request.volatileParameters
    exchange.pageTokens = request.pageTokens
    return exchange
  }

  /// The hop that the reply redirects to. Nil if the reply is final.
  func redirected(by reply: HTTPReply, at now: Instant) throws(FetchError) -> Hop? {
    guard (301...303).contains(reply.status) || (307...308).contains(reply.status),
      let location = reply.headers["location"]
    else { return nil }
    guard redirects < Self.mostRedirects else {
      throw FetchError(.limit, "\(shownAddress): more than \(Self.mostRedirects) redirects")
    }
    var next = self
    next.redirects += 1
    do {
      next.address = try Self.address(address.resolving(location) ?? "")
    } catch {
      throw FetchError(.limit, "\(shownAddress) redirects, but \(error)")
    }
    if reply.status != 301 && reply.status != 308 { next.wasRedirectedTemporarily = true }
    if !next.wasRedirectedTemporarily { next.move = (move?.from ?? shownAddress, next.shownAddress) }
    if let cookies = reply.headers["set-cookie"] { next.request.cookies.store(cookies, from: address, at: now) }
    if turnsIntoGet(after: reply.status, to: next.address) {
      next.request.method = "GET"
      next.request.body = nil
      next.request.headers.entries.removeAll { $0.name.lowercased().hasPrefix("content-") }
    }
    next.dropEarlierSignature()
    if next.address.origin != address.origin {
      if let body = next.request.body, isSignIn || knownSecrets.masked(body) != body {
        throw FetchError(
          .limit, "\(shownAddress) redirects to another origin, which may not have the secret in the body")
      }
      next.isNamed = policy.namedOrigins.contains(next.address.origin)
      next.dropCredentials()
    }
    next.moveUserInfoToHeader()
    return next
  }

  private func turnsIntoGet(after status: Int, to next: WebAddress) -> Bool {
    if status == 303 { return method != "HEAD" }
    guard method == "POST", status == 301 || status == 302 else { return false }
    // A login form that refuses the password often redirects to itself.
    if isSignIn && status == 302 && next.origin == address.origin && next.path == address.path { return true }
    // A webhook that has moved has not received its record, so the POST is repeated. A 302 counts as a move if it
    // keeps the path, as one to https or to a final `/` does. Any other 302 leads to the receiver's answer.
    let hasMoved = status == 301 || next.path.split(separator: "/") == address.path.split(separator: "/")
    return policy.plugin != nil || !hasMoved
  }

  private static func address(_ url: String) throws(FetchError) -> WebAddress {
    if let address = WebAddress(url), address.isHTTP { return address }
    let scheme = url.prefix(20).prefix { $0.isLetter }.lowercased()
    guard url.dropFirst(scheme.count).first == ":", !scheme.isEmpty, scheme != "http", scheme != "https" else {
      throw FetchError(.limit, "the URL is not valid: it needs http:// or https:// and a host")
    }
    throw FetchError(.limit, "a URL must be http or https, not \(scheme)")
  }

  /// Fetched text in a header must not be able to start another header or request.
  static func check(_ headers: Parameters) throws(FetchError) {
    for (name, value) in headers.entries {
      guard name.isHTTPToken else {
        throw FetchError(.plugin, "`\(name.shortened(to: 40))` cannot be the name of a header")
      }
      guard value.isFitForHeader else {
        throw FetchError(.plugin, "the header \(name) holds a line break or another control character")
      }
    }
  }
}
