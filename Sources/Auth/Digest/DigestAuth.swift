import Hashing
import Platform
import PluginKit

/// HTTP Digest (RFC 7616): a hash of the password and the server's challenge, so that the password is never sent.
struct DigestAuth: AuthKind {
  static let name = "digest"
  static let summary = "A user and password for HTTP Digest."

  struct Options: PluginOptions {
    @Option("The user's name.") var user: String
    @Secret("The password.") var password: String?
  }

  /// A challenge, and how many requests have answered it.
  private struct Answered {
    let challenge: DigestChallenge
    let count: Int
  }

  private let user: String
  private let password: String
  /// By origin, the latest challenge. Later requests answer it unasked, which saves each of them a 401.
  private let latest = Locked<[String: Answered]>([:])

  init(options: Options) {
    user = options.user
    password = options.password ?? ""
  }

  var secrets: [String] { [password] }

  func refusal(in reply: HTTPReply, context: AuthContext) -> AuthRefusal? {
    DigestChallenge(in: reply) == nil ? nil : .certain
  }

  func authorize(_ exchange: inout Exchange, in context: AuthContext) throws(FetchError) {
    guard let address = WebAddress(exchange.url) else { return }
    let given = context.refusedBy.flatMap(DigestChallenge.init)
    let answered = latest.withLock { latest -> Answered? in
      let last = latest[address.origin]
      guard let challenge = given ?? last?.challenge else { return nil }
      let count = last.map { $0.challenge.nonce == challenge.nonce ? $0.count : 0 } ?? 0
      latest[address.origin] = Answered(challenge: challenge, count: count + 1)
      return latest[address.origin]
    }
    guard let answered else { return }
    let target = address.path + (address.encodedQuery.map { "?" + $0 } ?? "")
    let fields = try answer(answered.challenge, count: answered.count, for: exchange, target: target, in: context)
    exchange.headers.replace("Authorization", with: "Digest " + fields.map { "\($0)=\($1)" }.joined(separator: ", "))
  }

  private func answer(
    _ challenge: DigestChallenge, count: Int, for exchange: Exchange, target: String, in context: AuthContext
  ) throws(FetchError) -> [(name: String, value: String)] {
    func hash(_ parts: [String]) throws(FetchError) -> String {
      try challenge.hash.required(of: parts.joined(separator: ":").utf8).hex
    }
    let clientNonce = (0..<16).map { _ in UInt8.random(in: .min ... .max) }.hex
    let counter = withUnsafeBytes(of: UInt32(truncatingIfNeeded: count).bigEndian) { Bytes($0) }.hex
    var identity = try hash([user, challenge.realm, password])
    if challenge.isSession { identity = try hash([identity, challenge.nonce, clientNonce]) }
    var request = [exchange.method, target]
    if challenge.protection == "auth-int" { request.append(try challenge.hash.required(of: exchange.body ?? []).hex) }
    let protection = challenge.protection.map { [counter, clientNonce, $0] } ?? []
    let response = try hash([identity, challenge.nonce] + protection + [hash(request)])
    context.mask(response)

    var fields: Parameters = [
      "username": Self.quoted(user), "realm": Self.quoted(challenge.realm), "nonce": Self.quoted(challenge.nonce),
      "uri": Self.quoted(target), "response": Self.quoted(response), "algorithm": challenge.algorithm,
      "opaque": challenge.opaque.map(Self.quoted), "qop": challenge.protection,
    ]
    if challenge.protection != nil { fields["nc"] = counter }
    if challenge.protection != nil || challenge.isSession { fields["cnonce"] = Self.quoted(clientNonce) }
    return fields.entries
  }

  private static func quoted(_ text: String) -> String {
    "\"" + Bytes(text.utf8).replacing("\\", by: "\\\\").replacing("\"", by: "\\\"").text + "\""
  }
}
