import Hashing
import Platform
import PluginKit

/// AWS Signature Version 4, in the `Authorization` header.
struct AWSAuth: AuthKind {
  static let name = "aws"
  static let summary = "AWS Signature Version 4, also for other services that speak S3."

  struct Options: PluginOptions {
    @Option("The access key's id.") var accessKeyID: String
    @Secret("The access key's secret. It signs requests and is never sent.") var secretAccessKey: String
    @Secret("The token of temporary credentials.") var sessionToken: String?
    @Option("The region, such as `eu-west-1`.") var region: String
    @Option("The service's name for signing, such as `s3` or `execute-api`.") var service: String

    func validate() throws(OptionError) {
      let values = [
        ("accessKeyID", accessKeyID), ("secretAccessKey", secretAccessKey), ("region", region), ("service", service),
      ]
      for (name, value) in values where value.isEmpty { throw OptionError("it is empty", option: name) }
    }
  }

  private static let algorithm = "AWS4-HMAC-SHA256"

  private let options: Options

  init(options: Options) { self.options = options }

  var secrets: [String] { [options.secretAccessKey, options.sessionToken].compactMap { $0 } }

  func authorize(_ exchange: inout Exchange, in context: AuthContext) throws(FetchError) {
    guard let address = WebAddress(exchange.url) else { return }
    let time = context.now.iso8601.filter { $0 != "-" && $0 != ":" }
    let service = options.service.lowercased()
    let isS3 = service == "s3" || service.hasPrefix("s3-")
    let bodyHash = try Checksum.sha256.required(of: exchange.body ?? []).hex
    exchange.headers.replace("X-Amz-Date", with: time)
    if let token = options.sessionToken, !token.isEmpty {
      exchange.headers.replace("X-Amz-Security-Token", with: token)
    }
    if isS3 { exchange.headers.setUnlessGiven("X-Amz-Content-Sha256", bodyHash) }

    let headers = Self.canonicalHeaders(exchange.headers, host: address.authority)
    let names = headers.map(\.name).joined(separator: ";")
    let request: [String] = [
      exchange.method, Self.canonicalPath(address.path, isS3: isS3), Self.canonicalQuery(address.query),
      headers.map { "\($0):\($1)\n" }.joined(), names, exchange.headers.header("X-Amz-Content-Sha256") ?? bodyHash,
    ]
    let scopeParts = [String(time.prefix(8)), options.region.lowercased(), service, "aws4_request"]
    let scope = scopeParts.joined(separator: "/")
    let requestHash = try Checksum.sha256.required(of: request.joined(separator: "\n").utf8).hex
    let message = [Self.algorithm, time, scope, requestHash].joined(separator: "\n")
    // Each HMAC is the key of the next, and the last is the signature.
    var signature = Bytes(("AWS4" + options.secretAccessKey).utf8)
    for part in scopeParts + [message] { signature = try Checksum.sha256.required(of: part.utf8, key: signature) }
    context.mask(signature.hex)
    let proof = "Credential=\(options.accessKeyID)/\(scope), SignedHeaders=\(names), Signature=\(signature.hex)"
    exchange.headers.replace("Authorization", with: Self.algorithm + " " + proof)
  }

  /// S3 signs an object's name as it is, encoded once. Other services drop empty segments and encode the path twice.
  private static func canonicalPath(_ path: String, isS3: Bool) -> String {
    let bytes = isS3 ? Bytes(path.utf8).percentDecoded.bytes : Bytes(path.utf8)
    let slash = UInt8(ascii: "/")
    let kept = bytes.indices.filter { isS3 || $0 == 0 || bytes[$0] != slash || bytes[$0 - 1] != slash }
    var encoded = Bytes()
    encoded.append(percentEncoding: kept.map { bytes[$0] }) { $0.isUnreserved || $0 == slash }
    return encoded.text
  }

  private static func canonicalQuery(_ query: Parameters) -> String {
    query.entries.map { (WebAddress.encode($0.name), WebAddress.encode($0.value)) }.sorted(by: <)
      .map { "\($0)=\($1)" }.joined(separator: "&")
  }

  /// The headers that AWS requires to be signed. The others are left out, since a proxy may change them.
  private static func canonicalHeaders(_ headers: Parameters, host: String) -> [(name: String, value: String)] {
    var values: [String: [String]] = [:]
    for (name, value) in headers.entries {
      let name = name.lowercased()
      guard name.hasPrefix("x-amz-") || ["content-md5", "content-type", "host"].contains(name) else { continue }
      values[name, default: []].append(value.split { $0 == " " || $0 == "\t" }.joined(separator: " "))
    }
    values["host"] = values["host"] ?? [host]
    return values.sorted { $0.key < $1.key }.map { ($0.key, $0.value.joined(separator: ",")) }
  }
}
