import Auth
import Expressions
import Gate
import Hashing
import Platform
import PluginKit
import TestSupport
import Testing

/// The kind of `auth` that a user gets by writing this value.
func authenticator(_ value: JSON) throws -> any Authenticator {
  let setting = Setting.value(try AuthOption.optionType.shape.conform(value, folder: "."))
  return try #require(try AuthOption.read(OptionInput(setting, scope: Scope(now: World.start)))?.authenticator)
}

@Suite struct SignatureTests {
  private func authorization(of exchange: Exchange, by auth: JSON, at time: String) throws -> String {
    var exchange = exchange
    let now = try #require(Instant(parsing: time))
    try authenticator(auth).authorize(&exchange, in: AuthContext(now: now, secrets: Secrets()))
    return try #require(exchange.headers["Authorization"])
  }

  /// The cases get-vanilla, get-vanilla-query-order-key-case, post-vanilla and post-x-www-form-urlencoded.
  @Test func awsSignsAsItsPublishedTestSuiteDoes() throws {
    let key: JSON = [
      "accessKeyID": "AKIDEXAMPLE", "secretAccessKey": "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY",
      "region": "us-east-1", "service": "service",
    ]
    let url = "https://example.amazonaws.com/"
    let form = Exchange(
      url, method: "POST", headers: ["Content-Type": "application/x-www-form-urlencoded"],
      body: Bytes("Param1=value1".utf8))
    let cases = [
      (Exchange(url), "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31"),
      (
        Exchange(url + "?Param2=value2&Param1=value1"),
        "b97d918cfa904a5beff61c982a1b6f458b799221646efd99d3219ec94cdf2500"
      ),
      (Exchange(url, method: "POST"), "5da7c1a2acd57cee7505fc6676e4e544621c30862966e37dddb68e92efbe5d6b"),
      (form, "ff11897932ad3f4e8b18135d722051e5ac45fc38421b1da7b9d196a0fe09473a"),
      // Other services than S3 drop empty segments, so this is signed as get-vanilla is.
      (Exchange(url + "/"), "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31"),
    ]
    for (exchange, signature) in cases {
      let header = try authorization(of: exchange, by: ["aws": key], at: "2015-08-30T12:36:00Z")
      #expect(header.hasSuffix("Signature=" + signature), "\(exchange.method) \(exchange.url)")
    }
  }

  @Test func awsSignsAListingAsTheManualOfS3Does() throws {
    let key: JSON = [
      "accessKeyID": "AKIAIOSFODNN7EXAMPLE", "secretAccessKey": "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
      "region": "us-east-1", "service": "s3",
    ]
    let listing = Exchange("https://examplebucket.s3.amazonaws.com/?max-keys=2&prefix=J")
    #expect(
      try authorization(of: listing, by: ["aws": key], at: "2013-05-24T00:00:00Z")
        == "AWS4-HMAC-SHA256 Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request, "
        + "SignedHeaders=host;x-amz-content-sha256;x-amz-date, "
        + "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7")
  }

  @Test func aJWTHasTheTimeOfItsTryUnlessTheClaimsSayOtherwise() throws {
    func claims(_ given: JSON) throws -> JSON {
      let auth: JSON = ["jwt": ["algorithm": "HS256", "key": "hush", "claims": given, "lifetime": "1m"]]
      let header = try authorization(of: Exchange("https://a.test/"), by: auth, at: "2001-09-09T01:46:40Z")
      return try JSON(parsing: #require(BaseEncoding.base64.decode(header.split(separator: ".")[1].utf8)))
    }
    #expect(try claims(["iss": "me"]) == ["iss": "me", "iat": 1_000_000_000, "exp": 1_000_000_060])
    #expect(try claims(["iat": .null, "exp": 7]) == ["exp": 7])
  }

  @Test func manySignaturesDoNotMakeASessionVisible() {
    let secrets = Secrets()
    secrets.add(passing: "the-session")
    for number in 1000...2000 { AuthContext(now: World.start, secrets: secrets).mask("signature-\(number)") }
    #expect(secrets.masked("the-session signature-1000 signature-2000") == "*** signature-1000 ***")
  }

  /// Test case 2 of RFC 2202 and of RFC 4231.
  @Test func aKeyMakesAChecksumAnHMAC() {
    let text = "what do ya want for nothing?"
    #expect(Checksum.md5.hex(of: text, key: "Jefe") == "750c783e6ab0b503eaa86e310a5db738")
    #expect(Checksum.sha1.base64(of: Array(text.utf8), key: "Jefe") == "7/zfauXrL6LSdBbV8YTfnCWafHk=")
    #expect(Checksum.sha256.hex(of: text, key: Array("Jefe".utf8))?.hasPrefix("5bdcc146bf60754e") == true)
    #expect(Checksum.sha512.bytes(of: text, key: "Jefe")?.prefix(4) == [0x16, 0x4B, 0x7A, 0x7B])
    #expect(Checksum.sha256.hex(of: "", key: "")?.hasPrefix("b613679a0814d9ec") == true)
  }

  @Test func aGarbledChallengeNeverCrashesNorBreaksOutOfItsHeader() throws {
    let auth = try authenticator(["digest": ["user": "ada", "password": "hush"]])
    let pieces = [
      "Digest ", "Basic ", "nonce=", "realm=", "qop=", "algorithm=", "auth", "MD5-sess", "\"", "\\", ",", " ", "=", "é",
      "\n",
    ]
    var random = SeededRandom(seed: 1)
    var answered = 0
    for _ in 0..<2000 {
      let header = "Digest " + (0..<12).compactMap { _ in pieces.randomElement(using: &random) }.joined()
      var context = AuthContext(now: World.start, secrets: Secrets())
      let reply = HTTPReply(status: 401, headers: ["www-authenticate": header], url: "https://a.test/")
      guard auth.refusal(in: reply, context: context) == .certain else { continue }
      context.refusedBy = reply
      var exchange = Exchange("https://a.test/")
      try auth.authorize(&exchange, in: context)
      #expect(exchange.headers["Authorization"]?.isFitForHeader == true)
      answered += 1
    }
    #expect(answered > 50)
  }
}
