import Hashing
import Platform
import PluginKit

/// Makes JSON Web Tokens (RFC 7519), as `auth.jwt` or `auth.oauth2.assertion` describes them.
struct JWTSigner: OptionValue {
  private enum Algorithm: String, OptionChoice {
    case rs256 = "RS256"
    case es256 = "ES256"
    case hs256 = "HS256"
  }

  private struct Keys: PluginOptions {
    @Secret("A private key as PEM text or, for HS256, the secret.") var key: String
    @Option("The key's id, for the header `kid`.") var keyID: String?
    @Option("How the token is signed.") var algorithm = Algorithm.rs256
    @Option("The claims. `iat` and `exp` are added unless they stand here.", as: OptionType(.dictionary(.json)))
    var claims: SignInOptions<JSON>?
    @Option("How long after signing the token expires.") var lifetime = Duration.seconds(300)
  }

  /// Parsing a key takes milliseconds, and a webhook reads its options for every record.
  private static let parsedKeys = Locked<[String: PrivateKey]>([:])
  private static let mostParsedKeys = 64

  /// The key as the user gave it.
  let secret: String
  /// Nil for HS256.
  private let privateKey: PrivateKey?
  private let header: JSON
  private let claims: SignInOptions<JSON>?
  private let lifetime: Duration

  static var optionType: OptionType { Keys.optionType }

  static func read(_ input: OptionInput) throws(OptionError) -> JWTSigner? {
    guard let keys = try Keys.read(input) else { return nil }
    guard !keys.key.isEmpty else { throw OptionError("it is empty", option: "key") }
    guard keys.lifetime >= .seconds(1) else { throw OptionError("it must be 1s or more", option: "lifetime") }
    var header: JSONObject = ["alg": .string(keys.algorithm.rawValue), "typ": "JWT"]
    header["kid"] = keys.keyID.map(JSON.string)
    return JWTSigner(
      secret: keys.key, privateKey: try privateKey(keys.key, for: keys.algorithm), header: .object(header),
      claims: keys.claims, lifetime: keys.lifetime)
  }

  /// A hash of who the tokens speak for, which does not change with the time.
  var identity: Digest { Digest(of: header).followed(by: claims?.identity ?? Digest(of: JSON.null)) }

  func token(at now: Instant) throws(FetchError) -> String {
    var payload = try claims?.value(at: now, named: "jwt.claims").object ?? [:]
    for (name, time) in [("iat", now), ("exp", now + lifetime)] {
      // A claim that the user has set to null is left out.
      let value = payload[name] ?? JSON(time.unixSeconds)
      payload[name] = value.isNull ? nil : value
    }
    let message = [header, .object(payload)].map { Self.base64URL($0.serialized) }.joined(separator: ".")
    return message + "." + Self.base64URL(try signature(of: Bytes(message.utf8)))
  }

  private func signature(of message: Bytes) throws(FetchError) -> Bytes {
    guard let privateKey else { return try Checksum.sha256.required(of: message, key: Bytes(secret.utf8)) }
    guard let signature = privateKey.signature(of: message) else {
      throw FetchError(.auth, "this system's libcrypto refuses to sign a JWT with that key")
    }
    return signature
  }

  private static func privateKey(_ text: String, for algorithm: Algorithm) throws(OptionError) -> PrivateKey? {
    guard algorithm != .hs256 else { return nil }
    // A key that was copied from a JSON file into a variable has `\n` for its line ends.
    guard let key = parsedKeys.current[text] ?? PrivateKey(pem: Bytes(text.utf8).replacing("\\n", by: "\n").text) else {
      let advice =
        text.holds("ENCRYPTED")
        ? "it has a pass phrase; remove that with `openssl pkey -in KEY.pem`"
        : "it is no private key in PEM form; read a file with ${file:PATH}, or set algorithm: HS256 for a shared secret"
      throw OptionError(advice, option: "key")
    }
    parsedKeys.withLock { keys in
      if keys.count >= mostParsedKeys { keys = [:] }
      keys[text] = key
    }
    switch (algorithm, key.kind) {
    case (.rs256, .rsa), (.es256, .p256): return key
    case (_, .rsa): throw OptionError("it is an RSA key, so set algorithm: RS256", option: "key")
    case (_, .p256): throw OptionError("it is a P-256 key, so set algorithm: ES256", option: "key")
    case (_, .other):
      throw OptionError("it is neither an RSA key, for RS256, nor a P-256 key, for ES256", option: "key")
    }
  }

  private static func base64URL(_ bytes: Bytes) -> String {
    BaseEncoding.base64.encode(bytes).replacing("+", by: "-").replacing("/", by: "_").replacing("=", by: "").text
  }
}
