import CPostgres
import Store

/// The address of a database. It also makes error messages, which never show the password.
struct Server: Sendable {
  let url: String
  /// `host:port/database`, for messages.
  let place: String
  private let password: String

  init(url: String) throws(StoreError) {
    // libpq's own complaints quote the URL. And it would take what follows a bare `@` or `/` in a password for the
    // host or the database, which messages do name.
    let rest = url.utf8.drop { $0 != UInt8(ascii: "/") }.dropFirst(2)
    let afterUser = rest.drop { $0 != UInt8(ascii: "@") && $0 != UInt8(ascii: "/") }.dropFirst()
    guard url.hasPrefix("postgresql://") || url.hasPrefix("postgres://"), !afterUser.contains(UInt8(ascii: "@")),
      let options = PQconninfoParse(url, nil)
    else {
      throw StoreError(
        .badURL,
        "`state.url` is not a URL like postgresql://USER:PASSWORD@HOST:5432/DATABASE; "
          + "within its parts, write @ as %40, / as %2F and % as %25")
    }
    defer { PQconninfoFree(options) }
    var parts: [String: String] = [:]
    var option = options
    while let name = option.pointee.keyword {
      parts[String(cString: name)] = option.pointee.val.map { String(cString: $0) }
      option += 1
    }
    self.url = url
    password = parts["password"] ?? ""
    let port = parts["port"].map { ":\($0)" } ?? ""
    place = "PostgreSQL at \(parts["host"] ?? "localhost")\(port)/\(parts["dbname"] ?? "")"
  }

  /// The error for what libpq or the server said, and the SQLSTATE if there is one.
  func error(_ message: String, code: String = "") -> StoreError {
    // libpq writes a line for each host that it has tried, and indents its hints.
    let lines = message.split(whereSeparator: \.isNewline).filter { $0.first?.isWhitespace == false }
    var cause = lines.isEmpty ? "the connection was lost" : lines.joined(separator: "; ")
    if cause.firstRange(of: "read-only") != nil {
      cause += "; a standby cannot be used, so name the primary in the URL"
    }
    if !password.isEmpty { cause = cause.replacing(password, with: "***") }
    switch code {
    case Schema.fencedCode: return StoreError(.fenced, "another node has taken over some of this node's work")
    case "53100": return StoreError(.full, "the disk of \(place) is full; free some space (\(cause))")
    case "XX001", "XX002": return .damaged(place, cause)
    default: return StoreError(.unavailable, "cannot use \(place): \(cause)")
    }
  }
}
