import Hashing
import Platform
import PluginKit

/// Checks that a request comes from whoever knows the secret.
enum Verifier: Sendable {
  case token(String, header: String)
  case hmac(VerifyOptions.HMACOptions)
  case stripe(secret: String)
  case slack(secret: String)

  /// How far the time that Stripe and Slack sign may be from ours, so that an old request cannot be played again.
  private static let tolerance = Duration.seconds(300)

  init?(_ options: VerifyOptions) {
    let token = options.token.map { Verifier.token($0, header: options.header?.lowercased() ?? "authorization") }
    let signature = options.hmac.map(Verifier.hmac) ?? options.stripe.map(Verifier.stripe)
    guard let verifier = token ?? signature ?? options.slack.map(Verifier.slack) else { return nil }
    self = verifier
  }

  /// The header that holds the proof, in lower case.
  var header: String {
    switch self {
    case .token(_, let header): header
    case .hmac(let options): options.header.lowercased()
    case .stripe: "stripe-signature"
    case .slack: "x-slack-signature"
    }
  }

  var readsBody: Bool { if case .token = self { false } else { true } }

  /// Why the request is refused, as far as its headers tell.
  func complaint(aboutHeaders headers: Parameters, at now: Instant) -> String? {
    guard let proof = headers[header] else { return "the header \(header) is missing" }
    switch self {
    case .token(let token, _):
      let isBearer = header == "authorization" && proof.lowercased().hasPrefix("bearer ")
      let given = isBearer ? String(proof.dropFirst("bearer ".count)).withoutOuterSpace : proof
      return Self.isSame(given, token) || Self.isSame(proof, token) ? nil : "the token is wrong"
    case .hmac: return nil
    case .stripe, .slack:
      let time = signedTime(in: headers).flatMap { Int($0) }.map { Instant(unixSeconds: $0) } ?? .distantPast
      let isRecent = time >= now - Self.tolerance && time <= now + Self.tolerance
      return isRecent ? nil : "the time of the signature is not within five minutes of ours"
    }
  }

  /// Whether the headers hold a signature of these very bytes.
  func isSigned(_ body: Bytes, headers: Parameters) -> Bool {
    let proof = headers[header] ?? ""
    let time = signedTime(in: headers) ?? ""
    switch self {
    case .token: return false
    case .hmac(let options):
      let prefix = options.prefix ?? ""
      guard proof.hasPrefix(prefix), let hash = options.algorithm.checksum.bytes(of: body, key: options.secret)
      else { return false }
      let given = String(proof.dropFirst(prefix.count))
      return options.encoding == .hex ? Self.isSame(given.lowercased(), hash.hex) : Self.isSame(given, hash.base64)
    case .stripe(let secret):
      guard let expected = Checksum.sha256.hex(of: Bytes("\(time).".utf8) + body, key: secret) else { return false }
      // While a secret is being replaced, there is a signature for each.
      return Self.stripeValues(named: "v1", in: proof).contains { Self.isSame($0, expected) }
    case .slack(let secret):
      guard let expected = Checksum.sha256.hex(of: Bytes("v0:\(time):".utf8) + body, key: secret) else { return false }
      return Self.isSame(proof, "v0=" + expected)
    }
  }

  /// What Slack wants to hear back, if this is the request with which it tries a new address.
  func challenge(in body: Bytes) -> String? {
    guard case .slack = self, body.firstIndex(ofRun: Bytes("url_verification".utf8)) != nil,
      let event = try? JSON(parsing: body), event["type"] == "url_verification"
    else { return nil }
    return event["challenge"].string
  }

  private func signedTime(in headers: Parameters) -> String? {
    switch self {
    case .token, .hmac: nil
    case .stripe: Self.stripeValues(named: "t", in: headers[header] ?? "").first
    case .slack: headers["x-slack-request-timestamp"]
    }
  }

  /// Stripe's header reads `t=1492774577,v1=5257a8…,v0=6ffbb5…`.
  private static func stripeValues(named name: String, in header: String) -> [String] {
    let entries = header.split(separator: ",").map { String($0).withoutOuterSpace }
    return entries.filter { $0.hasPrefix(name + "=") }.map { String($0.dropFirst(name.count + 1)) }
  }

  /// Compares hashes of the texts, so that the time taken reveals nothing about the expected one.
  private static func isSame(_ given: String, _ expected: String) -> Bool {
    guard let hash = Checksum.sha256.bytes(of: given) else { return false }
    return hash == Checksum.sha256.bytes(of: expected)
  }
}

extension VerifyOptions.Algorithm {
  fileprivate var checksum: Checksum {
    switch self {
    case .sha1: .sha1
    case .sha256: .sha256
    case .sha512: .sha512
    }
  }
}
