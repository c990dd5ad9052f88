import Platform

/// The cookies that replies have set during one poll or one sign-in (RFC 6265).
package struct CookieJar: Equatable, Sendable {
  private static let mostCookies = 50
  private static let longestCookie = 4096

  private var cookies: [Cookie] = []

  package init() {}

  package var isEmpty: Bool { cookies.isEmpty }

  /// The values that may identify a session. Others, such as a language or a user's name, may well stand in records.
  package var secrets: [String] { cookies.filter(\.mayBeSecret).map(\.value) }

  /// Removes the cookies that have the name of one in `other`.
  package mutating func remove(namesIn other: CookieJar) {
    cookies.removeAll { cookie in other.cookies.contains { $0.name == cookie.name } }
  }

  /// Removes the cookies that any other origin has set.
  package mutating func keepOnly(setBy origin: String) { cookies.removeAll { $0.origin != origin } }

  /// Takes in a reply's `Set-Cookie` headers, which arrive joined by commas.
  package mutating func store(_ header: String, from address: WebAddress, at now: Instant) {
    for text in Self.split(header) where text.utf8.count <= Self.longestCookie && text.isFitForHeader {
      guard let cookie = Cookie(text, from: address, at: now) else { continue }
      cookies.removeAll { $0.name == cookie.name && $0.domain == cookie.domain && $0.path == cookie.path }
      if !cookie.hasExpired { cookies.append(cookie) }
      if cookies.count > Self.mostCookies { cookies.removeFirst() }
    }
  }

  /// The `Cookie` header for a request, with the longest paths first. Nil if no cookie belongs there.
  /// - Parameter existing: a header to add the cookies to. Its own cookies win over those of the same name.
  package func header(for address: WebAddress, addedTo existing: String? = nil) -> String? {
    guard !cookies.isEmpty else { return existing }
    let taken = (existing ?? "").split(separator: ";").map { Cookie.pair($0).0 }
    let matching = cookies.filter { $0.belongs(to: address) && !taken.contains($0.name) }
      .sorted { $0.path.utf8.count > $1.path.utf8.count }
    let pairs = (existing.map { [$0] } ?? []) + matching.map { "\($0.name)=\($0.value)" }
    return pairs.isEmpty ? nil : pairs.joined(separator: "; ")
  }

  /// A new cookie begins after a comma that is followed by ` name=`, which the comma in a date is not.
  private static func split(_ header: String) -> [String] {
    var texts: [String] = []
    for piece in header.split(separator: ",", omittingEmptySubsequences: false) {
      let name = piece.dropFirst().prefix { $0 != "=" }
      let startsCookie = piece.first == " " && name.endIndex < piece.endIndex && !name.contains(where: " ;".contains)
      if startsCookie || texts.isEmpty { texts.append(String(piece)) } else { texts[texts.count - 1] += "," + piece }
    }
    return texts
  }
}

// The form in which the cookies of a session are stored.
extension CookieJar {
  package init(json: JSON) { cookies = (json.array ?? []).map(Cookie.init(json:)) }

  package var json: JSON { .array(cookies.map(\.json)) }
}

private struct Cookie: Equatable, Sendable {
  private static let sessionWords = ["sess", "sid", "auth", "token", "key", "jwt", "ticket"]

  let name: String
  let value: String
  var domain: String
  var includesSubdomains = false
  var path: String
  var isSecure = false
  var hasExpired = false
  /// The origin that set it. It is not stored with a session.
  var origin: String?

  /// Nil if the text is no cookie, or if the host may not set it.
  init?(_ text: String, from address: WebAddress, at now: Instant) {
    let parts = text.split(separator: ";", omittingEmptySubsequences: false)
    guard let first = parts.first, first.contains("=") else { return nil }
    (name, value) = Self.pair(first)
    guard !name.isEmpty else { return nil }
    let attributes = Parameters(parts.dropFirst().reversed().map(Self.pair).map { ($0.lowercased(), $1) })

    origin = address.origin
    domain = address.host
    path = attributes["path"].flatMap { $0.hasPrefix("/") ? $0 : nil } ?? Self.folder(of: address.path)
    isSecure = attributes["secure"] != nil
    if let seconds = attributes["max-age"].flatMap({ Int($0) }) {
      hasExpired = seconds <= 0
    } else if let expires = attributes["expires"].flatMap({ Instant(parsing: $0) }) {
      hasExpired = expires <= now
    }
    guard let named = attributes["domain"]?.lowercased().drop(while: { $0 == "." }), !named.isEmpty else { return }
    // Neither a top-level domain nor a part of an IP address stands for a group of hosts.
    includesSubdomains = named.contains(".") && named.last?.isNumber == false
    domain = String(named)
    guard matches(host: address.host) else { return nil }
  }

  init(json: JSON) {
    name = json["name"].string ?? ""
    value = json["value"].string ?? ""
    domain = json["domain"].string ?? ""
    includesSubdomains = json["subdomains"].isTruthy
    path = json["path"].string ?? "/"
    isSecure = json["secure"].isTruthy
  }

  var json: JSON {
    [
      "name": .string(name), "value": .string(value), "domain": .string(domain),
      "subdomains": .bool(includesSubdomains), "path": .string(path), "secure": .bool(isSecure),
    ]
  }

  /// Whether its name is like a session's, or its value looks generated.
  var mayBeSecret: Bool {
    let name = name.lowercased()
    return Self.sessionWords.contains { name.holds($0) }
      || value.utf8.count >= 16 && value.utf8.contains(where: \.isASCIIDigit) && !value.holds("@")
  }

  func belongs(to address: WebAddress) -> Bool {
    let isInPath = address.path == path || address.path.hasPrefix(path.hasSuffix("/") ? path : path + "/")
    return isInPath && matches(host: address.host) && (!isSecure || address.scheme == "https")
  }

  private func matches(host: String) -> Bool { host == domain || includesSubdomains && host.hasSuffix("." + domain) }

  static func pair(_ text: Substring) -> (String, String) {
    func trimmed(_ part: Substring) -> String {
      var part = part.drop(while: \.isWhitespace)
      while part.last?.isWhitespace == true { part = part.dropLast() }
      return String(part)
    }
    let name = text.prefix { $0 != "=" }
    return (trimmed(name), trimmed(text[name.endIndex...].dropFirst()))
  }

  private static func folder(of path: String) -> String {
    guard let slash = path.lastIndex(of: "/"), slash > path.startIndex else { return "/" }
    return String(path[..<slash])
  }
}
