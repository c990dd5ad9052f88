import Platform
import PluginKit

/// The row in which a session is stored.
struct StoredSession: Equatable, Sendable {
  var session: AuthSession?
  /// Until this time another node is signing in. A second use of a rotating refresh token could revoke it.
  var claimedUntil = Instant.distantPast

  /// Whether it is a copy of another state's session. That state has the claim for good.
  var isBorrowed: Bool { claimedUntil == .distantFuture }

  init(bytes: Bytes) {
    var reader = ByteReader(bytes)
    func text() -> String? { reader.counted().flatMap { $0.isEmpty ? nil : Bytes($0).text } }
    let token = text()
    let refreshToken = text()
    guard let renewAt = reader.number(), let claimedUntil = reader.number() else { return }
    self.claimedUntil = Instant(unixMicroseconds: claimedUntil)
    guard let token else { return }
    session = AuthSession(
      token: token, refreshToken: refreshToken, renewAt: renewAt == .max ? nil : Instant(unixMicroseconds: renewAt),
      note: text())
    if let cookies = text().flatMap({ try? JSON(parsing: $0) }) { session?.cookies = CookieJar(json: cookies) }
  }

  var bytes: Bytes {
    var bytes = Bytes()
    for token in [session?.token, session?.refreshToken] { bytes.append(counted: (token ?? "").utf8) }
    for time in [session?.renewAt ?? .distantFuture, claimedUntil] { bytes.append(number: time.unixMicroseconds) }
    guard let session, session.note != nil || !session.cookies.isEmpty else { return bytes }
    bytes.append(counted: (session.note ?? "").utf8)
    if !session.cookies.isEmpty { bytes.append(counted: session.cookies.json.serialized) }
    return bytes
  }
}

extension AuthSession {
  /// - Parameter refusedToken: a token that the service has just refused.
  func isUsable(at now: Instant, refusedToken: String?) -> Bool {
    now < renewAt ?? .distantFuture && token != refusedToken
  }
}
