import Gate
import Hashing
import Platform
import PluginKit
import Store
import Testing

/// The gate's rows as released versions wrote them. If one of these changes, an upgrade loses a quota's count, a
/// service's `Retry-After` or the only valid refresh token.
@Suite struct StoredFormatTests {
  let world: World

  init() throws { world = try World() }

  private func rows(part: UInt64) throws -> [(key: Bytes, value: String)] {
    try world.store.scan(Owner(subject: 0x58C3_AB9E_38E3_3B2C, part: part), after: nil, limit: 10).map {
      ($0.key, $0.row.value.hex)
    }
  }

  @Test func theLedgerKeepsItsKeyAndBytes() throws {
    world.get(through: world.gate(["http": Budget(quota: Rate(2, per: .seconds(3600)))]))
    world.wait(1)
    let expected = ["ledger: 1471756f7461206874747080909de91a02808084b6bbfca5060002"]
    #expect(try rows(part: 1).map { "\($0.key.text): \($0.value)" } == expected)
  }

  @Test func holdsKeepTheirKeysAndBytes() throws {
    for (host, status) in [("a", 429), ("b", 503)] {
      world.service.answer(.status(status, ["retry-after": "3600"]))
      world.get("https://\(host).test/", through: world.gate(), sender: host)
      world.wait(1)
    }
    let expected = [
      "host a.test: 8090a19fd6fca506da06", "sender b80b719226156e2d99009138a3452320: 80999ba0d6fca506ee07",
    ]
    #expect(try rows(part: 2).map { "\($0.key.text): \($0.value)" } == expected)
  }

  @Test func tokensKeepTheirKeysAndBytes() throws {
    world.service.answer(.status(200, body: #"{"access_token": "a", "refresh_token": "r", "expires_in": 600}"#))
    for refreshToken in [nil, "first"] {
      let client = Authentication.OAuth2(
        tokenURL: "https://login.test/token", clientID: "id", clientSecret: "hush", scopes: ["write", "read"],
        refreshToken: refreshToken)
      world.send(HTTPRequest("https://a.test/", auth: .oauth2(client)), through: world.gate())
    }
    world.wait(1)
    #expect(
      try rows(part: 3).map(\.key.hex) == ["526d25a45d6306fcaefe5d981148a9eb", "63ced717781777b206cfcb09f881cd7d"])
    #expect(try rows(part: 3).allSatisfy { $0.value == "0261027280fc81b9bffca506ffffffffffffffffff01" })
  }
}
