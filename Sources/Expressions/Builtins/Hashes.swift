import Hashing
import JSONValue
import Platform

/// The builtins that hash text, with which a configuration signs requests.
extension Builtin {
  static var hashes: Table {
    let algorithms: [(name: String, checksum: Checksum)] = [
      ("md5", .md5), ("sha1", .sha1), ("sha256", .sha256), ("sha512", .sha512),
    ]
    var table: Table = [("hex_to_base64/0", unary(hexToBase64))]
    for (name, checksum) in algorithms {
      table.append(("\(name)/0", unary { try hash($0, by: checksum, key: nil, $1) }))
      guard checksum != .md5 else { continue }
      let hmac = Builtin.function { input, arguments, run in
        try hash(input, by: checksum, key: key(arguments[0], encoding: arguments.dropFirst().first, run), run)
      }
      table += [("hmac_\(name)/1", hmac), ("hmac_\(name)/2", hmac)]
    }
    return table
  }

  private static func hash(_ input: JSON, by checksum: Checksum, key: Bytes?, _ run: Run) throws -> JSON {
    // Null is refused, since the signature of a value that is missing would only be rejected with no reason given.
    guard let text = input.string ?? input.number?.description else {
      throw Failure(input, "cannot be hashed, as it is not a string")
    }
    try run.spend(40 + text.utf8.count >> 4)
    guard let hex = checksum.hex(of: text, key: key) else {
      throw Failure("this system forbids the algorithm \(checksum)")
    }
    return .string(hex)
  }

  /// No message shows the key, which is a secret.
  private static func key(_ key: JSON, encoding: JSON?, _ run: Run) throws -> Bytes {
    guard let text = key.string ?? key.number?.description else {
      throw Failure("the key must be a string, not \(key.typeName)")
    }
    try run.spend(text.utf8.count >> 2)
    guard let encoding else { return Bytes(text.utf8) }
    let bytes: Bytes?
    switch encoding.string {
    case "base64":
      // Some services write their keys in base64's alphabet for URLs.
      bytes = BaseEncoding.base64.decode(Bytes(text.utf8).replacing("-", by: "+").replacing("_", by: "/"))
    case "hex": bytes = decodingHex(text)
    default: throw Failure("the key's encoding must be \"base64\" or \"hex\"")
    }
    guard let bytes else { throw Failure("the key is not valid \(encoding.text ?? "")") }
    return bytes
  }

  private static func hexToBase64(_ input: JSON, _ run: Run) throws -> JSON {
    try run.spend((input.string?.utf8.count ?? 0) >> 2)
    guard let bytes = input.string.flatMap(decodingHex) else { throw Failure(input, "is not hexadecimal") }
    try run.allocate(bytes: bytes.count * 2)
    return .string(bytes.base64)
  }

  private static func decodingHex(_ text: String) -> Bytes? {
    let digits = text.utf8.compactMap { Character(Unicode.Scalar($0)).hexDigitValue }
    guard digits.count == text.utf8.count, digits.count.isMultiple(of: 2) else { return nil }
    return stride(from: 0, to: digits.count, by: 2).map { UInt8(digits[$0] * 16 + digits[$0 + 1]) }
  }
}
