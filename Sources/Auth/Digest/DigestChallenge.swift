import Platform
import PluginKit

/// What a server asks for in `WWW-Authenticate: Digest …`.
struct DigestChallenge: Sendable {
  private static let hashes: [String: Checksum] = ["md5": .md5, "sha-256": .sha256]

  let realm: String
  let nonce: String
  let opaque: String?
  /// As the server spelled it. Nil means MD5.
  let algorithm: String?
  let hash: Checksum
  /// Whether the algorithm ends in `-sess`, so that the nonces go into the password's hash.
  let isSession: Bool
  /// The "quality of protection": `auth`, or `auth-int`, which covers the body too. Nil for a server of RFC 2069.
  let protection: String?

  /// The first challenge of a 401 that we can answer. Servers list the one that they prefer first.
  init?(in reply: HTTPReply) {
    guard reply.status == 401, let header = reply.headers["www-authenticate"], header.isFitForHeader,
      let first = Self.digestFields(in: header).lazy.compactMap(Self.init(fields:)).first
    else { return nil }
    self = first
  }

  private init?(fields: Parameters) {
    let name = fields["algorithm"]?.lowercased() ?? "md5"
    isSession = name.hasSuffix("-sess")
    guard let nonce = fields["nonce"], let hash = Self.hashes[isSession ? String(name.dropLast(5)) : name] else {
      return nil
    }
    let offered = (fields["qop"] ?? "").lowercased().split { $0 == "," || $0 == " " }.map(String.init)
    self.nonce = nonce
    self.hash = hash
    realm = fields["realm"] ?? ""
    opaque = fields["opaque"]
    algorithm = fields["algorithm"]
    protection = ["auth", "auth-int"].first(where: offered.contains)
  }

  /// The parameters of each Digest challenge. Commas divide both the challenges and their parameters (RFC 9110).
  private static func digestFields(in header: String) -> [Parameters] {
    var challenges: [Parameters] = []
    var isInDigest = false
    var rest = Bytes(header.utf8)[...]
    while !rest.isEmpty {
      take(from: &rest) { $0.isASCIISpace || $0 == UInt8(ascii: ",") }
      let name = take(from: &rest) { !$0.isASCIISpace && !",=".utf8.contains($0) }.lowercased()
      take(from: &rest) { $0.isASCIISpace }
      if rest.first == UInt8(ascii: "=") {
        rest.removeFirst()
        let value = takeValue(from: &rest)
        if isInDigest { challenges[challenges.count - 1].entries.append((name, value)) }
      } else if !name.isEmpty {
        isInDigest = name == "digest"
        if isInDigest { challenges.append([:]) }
      }
    }
    return challenges
  }

  private static func takeValue(from rest: inout ArraySlice<UInt8>) -> String {
    take(from: &rest) { $0.isASCIISpace }
    guard rest.first == UInt8(ascii: "\"") else {
      return take(from: &rest) { !$0.isASCIISpace && $0 != UInt8(ascii: ",") }
    }
    rest.removeFirst()
    var value = Bytes()
    while let byte = rest.popFirst(), byte != UInt8(ascii: "\"") {
      value.append(byte == UInt8(ascii: "\\") ? rest.popFirst() ?? byte : byte)
    }
    return value.text
  }

  @discardableResult
  private static func take(from rest: inout ArraySlice<UInt8>, while belongs: (UInt8) -> Bool) -> String {
    let taken = rest.prefix(while: belongs)
    rest.removeFirst(taken.count)
    return Bytes(taken).text
  }
}
