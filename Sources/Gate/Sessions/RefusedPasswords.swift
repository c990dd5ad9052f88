import Auth
import Hashing
import Platform
import PluginKit

/// The sign-ins whose password a service has refused. Each is paused, for longer after every refusal.
///
/// Otherwise every poll of every `forEach` value would try the password again, and the service might lock the account.
struct RefusedPasswords {
  private static let firstPause = Duration.seconds(2)
  private static let growth = 5
  private static let longestPause = Duration.seconds(3600)

  private struct Pause {
    let length: Duration
    /// As an uptime.
    let end: Duration
    let message: String
  }

  private var pauses: [Digest: Pause] = [:]

  /// The error for a request that needs this sign-in. Nil if it may be tried.
  func pause(of kind: any SessionAuthKind, at uptime: Duration) -> FetchError? {
    guard !pauses.isEmpty, let pause = pauses[Self.key(of: kind)], uptime < pause.end else { return nil }
    return FetchError(.auth, pause.message + " (signing in is paused, so that the account is not locked)")
  }

  /// Requests that are refused together count as one refusal.
  mutating func add(_ kind: any SessionAuthKind, message: String, at uptime: Duration) {
    guard kind.sendsPassword, pause(of: kind, at: uptime) == nil else { return }
    let key = Self.key(of: kind)
    let length = pauses[key].map { min($0.length * Self.growth, Self.longestPause) } ?? Self.firstPause
    pauses[key] = Pause(length: length, end: uptime + length, message: message)
  }

  mutating func remove(_ kind: any SessionAuthKind) {
    if !pauses.isEmpty { pauses[Self.key(of: kind)] = nil }
  }

  /// A corrected secret is tried at once, even if it keeps the session's key.
  private static func key(of kind: any SessionAuthKind) -> Digest {
    kind.secrets.reduce(Digest(of: kind.sessionKey)) { $0.followed(by: Digest(of: $1)) }
  }
}
