import Glibc
import Platform

/// An absolute URL with a host, in its parts (RFC 3986).
///
/// Requests are sent to `description`, which spells the host in one way only, so that no other parser can read
/// another host out of it.
public struct WebAddress: Equatable, Sendable, CustomStringConvertible {
  /// In lower case.
  public let scheme: String
  /// In lower case and without brackets. An IP address is in its usual spelling.
  public let host: String
  /// The scheme's own if none is written; 0 if the scheme is neither http nor https.
  public let port: Int
  /// Percent-encoded, without `.` and `..` segments, and `/` at the least.
  public let path: String
  /// What stood before `@`, percent-encoded.
  package var userInfo: String?
  /// What follows `?`, percent-encoded.
  package var encodedQuery: String?

  /// Nil unless the text has a scheme and a valid host. A fragment is dropped.
  public init?(_ absolute: String) {
    var text = absolute
    guard let parsed = text.withUTF8({ WebAddress(Reference($0)) }) else { return nil }
    self = parsed
  }

  /// What the links of a reply start from. Each gets a copy, and a redirect can make a URL huge, so one of over 1 KB
  /// counts without its query, or else not at all.
  package static func base(_ url: String) -> WebAddress? {
    guard var base = WebAddress(url) else { return nil }
    if url.utf8.count > 1024 { base.encodedQuery = nil }
    return base.description.utf8.count > 1024 ? nil : base
  }

  private init?(_ parts: Reference) {
    guard let scheme = parts.scheme, var authority = parts.authority, !authority.contains(UInt8(ascii: "\\"))
    else { return nil }
    if let at = authority.lastIndex(of: UInt8(ascii: "@")) {
      userInfo = Self.escape(authority[..<at]) { $0.isUnreserved || $0 == UInt8(ascii: "%") || $0 == Self.colon }
      authority = authority[(at + 1)...]
    }
    self.scheme = scheme.text.lowercased()
    var port = Self.usualPort(self.scheme)
    if authority.last != UInt8(ascii: "]"), let colon = authority.lastIndex(of: Self.colon) {
      let digits = authority[(colon + 1)...]
      if !digits.isEmpty {
        guard digits.allSatisfy(\.isASCIIDigit), let written = UInt16(digits.text) else { return nil }
        port = Int(written)
      }
      authority = authority[..<colon]
    }
    guard let host = Self.host(authority) else { return nil }
    self.host = host
    self.port = port
    path = parts.path.isEmpty ? "/" : Self.removingDots(Self.escape(parts.path, keeping: Self.isSendable))
    encodedQuery = parts.query.map { Self.escape($0, keeping: Self.isSendable) }
  }

  /// `https://example.com:443`. Two addresses share credentials only if this is the same.
  public var origin: String { "\(scheme)://\(bracketedHost):\(port)" }

  /// Whether the scheme is http or https.
  public var isHTTP: Bool { scheme == "https" || scheme == "http" }

  /// The query, decoded. Setting it encodes every entry anew; `append(query:)` leaves the old ones as written.
  public var query: Parameters {
    get { Parameters(encoded: encodedQuery ?? "") }
    set { encodedQuery = newValue.entries.isEmpty ? nil : newValue.encoded }
  }

  public mutating func append(query more: Parameters) {
    guard !more.entries.isEmpty else { return }
    encodedQuery = (encodedQuery.map { $0.isEmpty ? "" : $0 + "&" } ?? "") + more.encoded
  }

  public var description: String {
    scheme + "://" + (userInfo.map { $0 + "@" } ?? "") + authority + path + (encodedQuery.map { "?" + $0 } ?? "")
  }

  /// The host, with the port unless it is the scheme's own.
  package var authority: String { port == Self.usualPort(scheme) ? bracketedHost : "\(bracketedHost):\(port)" }

  /// What a link on the page at this address points to. One that is absolute stays as written, less the space
  /// around it; any other never inherits a user and password. Nil if it names a host that cannot be one.
  public func resolving(_ reference: String) -> String? {
    var text = reference
    return text.withUTF8 { bytes in
      let written = Reference.trimmed(bytes)
      if Reference.scheme(of: written) != nil { return written.count == bytes.count ? reference : written.text }
      let parts = Reference(bytes)
      if parts.authority != nil {
        let whole = scheme + ":" + written.text
        return WebAddress(whole) == nil ? nil : whole
      }
      var target = Self.escape(parts.path, keeping: Self.isSendable)
      var query = parts.query.map { Self.escape($0, keeping: Self.isSendable) }
      if target.isEmpty {
        target = path
        query = query ?? encodedQuery
      } else if parts.path.first != Self.slash, let last = path.utf8.lastIndex(of: Self.slash) {
        target = String(decoding: path.utf8[...last], as: UTF8.self) + target
      }
      return scheme + "://" + authority + Self.removingDots(target) + (query.map { "?" + $0 } ?? "")
        + (parts.fragment.map { "#" + Self.escape($0, keeping: Self.isSendable) } ?? "")
    }
  }

  /// The text with all but letters, digits and `-._~` percent-encoded, so that it stays one value anywhere in a URL.
  public static func encode(_ text: String) -> String {
    var text = text
    return text.withUTF8 { escape($0[...], keeping: \.isUnreserved) }
  }

  /// Undoes percent-encoding. A `%` without two hexadecimal digits stays.
  public static func decode(_ text: String) -> String {
    text.utf8.contains(UInt8(ascii: "%")) ? Bytes(text.utf8).percentDecoded.bytes.text : text
  }

  private static let colon = UInt8(ascii: ":")
  private static let slash = UInt8(ascii: "/")

  private var bracketedHost: String { host.utf8.contains(Self.colon) ? "[\(host)]" : host }

  private static func usualPort(_ scheme: String) -> Int { scheme == "https" ? 443 : scheme == "http" ? 80 : 0 }

  /// All of ASCII that can stand in a request line and cannot end an attribute in HTML.
  private static func isSendable(_ byte: UInt8) -> Bool {
    byte > 0x20 && byte < 0x7F && byte != 0x22 && byte != 0x3C && byte != 0x3E && byte != 0x5C
  }

  private static func escape(_ bytes: Reference.Part, keeping isKept: (UInt8) -> Bool) -> String {
    if bytes.allSatisfy(isKept) { return bytes.text }
    var escaped = [UInt8]()
    escaped.append(percentEncoding: bytes, keeping: isKept)
    return String(decoding: escaped, as: UTF8.self)
  }

  private static func host(_ written: Reference.Part) -> String? {
    if written.first == UInt8(ascii: "["), written.last == UInt8(ascii: "]") {
      var address = in6_addr()
      guard !written.contains(0), inet_pton(AF_INET6, written.dropFirst().dropLast().text, &address) == 1
      else { return nil }
      return spelling(of: &address, family: AF_INET6)
    }
    guard !written.isEmpty, written.allSatisfy({ $0.isUnreserved || $0 >= 0x80 }) else { return nil }
    let name = written.text.lowercased()
    // Resolvers read `0x7f.1` and `2130706433` as addresses.
    var address = in_addr()
    guard written.first?.isASCIIDigit == true, inet_aton(name, &address) != 0 else { return name }
    return spelling(of: &address, family: AF_INET)
  }

  private static func spelling(of address: UnsafeRawPointer, family: Int32) -> String? {
    withUnsafeTemporaryAllocation(of: CChar.self, capacity: Int(INET6_ADDRSTRLEN)) { text in
      inet_ntop(family, address, text.baseAddress, socklen_t(text.count)).map { String(cString: $0) }
    }
  }

  /// `path` begins with a slash.
  private static func removingDots(_ path: String) -> String {
    guard zip(path.utf8, path.utf8.dropFirst()).contains(where: { $0 == slash && $1 == 0x2E }) else { return path }
    let segments = path.split(separator: "/", omittingEmptySubsequences: false).dropFirst()
    var kept: [Substring] = []
    for segment in segments {
      if segment == ".." { _ = kept.popLast() } else if segment != "." { kept.append(segment) }
    }
    if segments.last == "." || segments.last == ".." { kept.append("") }
    return "/" + kept.joined(separator: "/")
  }
}

/// A URL, absolute or not, cut at its delimiters.
private struct Reference {
  typealias Part = Slice<UnsafeBufferPointer<UInt8>>

  var scheme: Part?
  var authority: Part?
  var path: Part
  var query: Part?
  var fragment: Part?

  init(_ bytes: UnsafeBufferPointer<UInt8>) {
    path = Self.trimmed(bytes)
    scheme = Self.scheme(of: path)
    if let scheme { path = path[(scheme.endIndex + 1)...] }
    if let mark = path.firstIndex(of: UInt8(ascii: "#")) { (path, fragment) = (path[..<mark], path[(mark + 1)...]) }
    if let mark = path.firstIndex(of: UInt8(ascii: "?")) { (path, query) = (path[..<mark], path[(mark + 1)...]) }
    if path.starts(with: "//".utf8) {
      let name = path.dropFirst(2).prefix { $0 != UInt8(ascii: "/") }
      authority = name
      path = path[name.endIndex...]
    }
  }

  static func trimmed(_ bytes: UnsafeBufferPointer<UInt8>) -> Part {
    var part = bytes.drop { $0 <= 0x20 }
    while let last = part.last, last <= 0x20 { part = part.dropLast() }
    return part
  }

  static func scheme(of text: Part) -> Part? {
    let name = text.prefix { $0.isASCIILetter || $0.isASCIIDigit || $0 == 0x2B || $0 == 0x2D || $0 == 0x2E }
    guard let first = name.first, first > 0x40, text[name.endIndex...].first == UInt8(ascii: ":") else { return nil }
    return name
  }
}

extension Slice<UnsafeBufferPointer<UInt8>> {
  fileprivate var text: String { String(decoding: UnsafeBufferPointer(rebasing: self), as: UTF8.self) }
}
