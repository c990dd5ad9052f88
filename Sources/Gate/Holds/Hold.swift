import Hashing
import Platform
import PluginKit

/// A pause that a service has asked for.
struct Hold: Equatable, Sendable {
  /// A request waits for a hold that ends within this time. A longer hold fails it at once.
  static let longestWait = Duration.seconds(60)
  /// No hold lasts longer, so that one absurd header cannot silence a host for good.
  static let longest = Duration.seconds(7 * 86_400)

  /// Which requests a hold stops.
  enum Scope: CaseIterable {
    /// All requests to the host, and to the other hosts of its `*.domain` budgets.
    case host
    /// Those of them that carry the same credentials.
    case credential
    /// The requests of one feed, `forEach` value, call or webhook.
    case sender
  }

  /// What a hold is stored under. A host may be a `*.domain`.
  enum Subject: Hashable, Sendable {
    case host(String)
    case credential(String, host: String)
    case sender(String)

    var key: Bytes {
      switch self {
      case .host(let name): Bytes("host \(name)".utf8)
      case .credential(let id, let host): Bytes("credential \(id) \(host)".utf8)
      // The name is hashed because it holds a value of `forEach`, which may be a URL with a key.
      case .sender(let name): Bytes("sender \(Digest(of: name).hex)".utf8)
      }
    }
  }

  /// On the wall clock.
  var until: Instant
  /// The status of the reply that asked for the pause.
  let status: Int

  var bytes: Bytes {
    var bytes = Bytes()
    bytes.append(number: until.unixMicroseconds)
    bytes.append(number: status)
    return bytes
  }

  /// A stored hold that ends too far ahead was made before the clock was set back, and says nothing about now.
  func isInForce(at now: Instant) -> Bool { until > now && until <= now + Self.longest + Self.longestWait }

  /// Whichever of the two ends later.
  func later(_ other: Hold?) -> Hold { other.flatMap { $0.until > until ? $0 : nil } ?? self }

  func error(host: String) -> FetchError {
    FetchError(
      status == 408 || status >= 500 ? .http : .quota, "\(host) has asked for no requests until \(until.iso8601)",
      status: status < 400 ? nil : status)
  }
}

extension Hold {
  init?(bytes: Bytes) {
    var reader = ByteReader(bytes)
    guard let until = reader.number(), let status = reader.number() else { return nil }
    self.init(until: Instant(unixMicroseconds: until), status: status)
  }
}
