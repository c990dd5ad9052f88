import Gate
import Platform
import PluginKit
import Testing

@Suite struct OAuthTests {
  let world: World
  var service: Service { world.service }
  /// How many tokens the service has issued. It takes only the latest.
  let issued = Locked(0)

  init() throws {
    world = try World()
    service.delay { _ in .milliseconds(10) }
    service.answer { [issued] exchange in
      guard exchange.isSignIn else {
        return .status(exchange.headers["Authorization"] == "Bearer access-token-\(issued.current)" ? 200 : 401)
      }
      issued.withLock { $0 += 1 }
      let (access, refresh) = ("access-token-\(issued.current)", "refresh-token-\(issued.current)")
      return .status(200, body: #"{"access_token": "\#(access)", "refresh_token": "\#(refresh)", "expires_in": 600}"#)
    }
  }

  var grants: [String?] { service.exchanges.filter(\.isSignIn).map(\.body?.text) }

  @discardableResult
  func get(through gate: Gate, refreshToken: String? = nil) -> any Cancellable {
    let client = Authentication.OAuth2(
      tokenURL: "https://login.test/token", clientID: "id", clientSecret: "hush", refreshToken: refreshToken)
    return world.send(HTTPRequest("https://a.test/", auth: .oauth2(client)), through: gate)
  }

  @Test func oneTokenServesAllRequestsAndRunsUntilItIsAboutToExpire() {
    let gate = world.gate()
    for _ in 0..<3 { get(through: gate) }
    world.wait(500)
    get(through: world.gate())
    world.wait(50)
    #expect(grants == ["grant_type=client_credentials"])
    get(through: gate)
    world.wait(1)
    #expect(grants.count == 2 && world.outcomes == Array(repeating: "200", count: 5) && service.log.count == 7)
    #expect(world.log.secrets.masked("access-token-2 refresh-token-2") == "*** ***")
  }

  @Test func aRefusedTokenIsRenewedOnce() {
    let gate = world.gate()
    get(through: gate)
    world.wait(1)
    issued.withLock { $0 += 1 }
    for _ in 0..<2 { get(through: gate) }
    world.wait(1)
    #expect(world.outcomes == ["200", "200", "200"] && grants.count == 2)
    service.answer { $0.isSignIn ? .status(200, body: "access_token=other") : .status(401) }
    get(through: gate)
    world.wait(60)
    #expect(world.outcomes.last == "401" && grants.count == 3)
  }

  @Test func aRotatedRefreshTokenOutlastsACancelledRequestAndARestart() {
    let call = get(through: world.gate(), refreshToken: "first")
    world.wait(0.005)
    call.cancel()
    world.wait(1000)
    for token in ["first", "replaced"] {
      get(through: world.gate(), refreshToken: token)
      world.wait(1)
    }
    #expect(grants == ["first", "refresh-token-1", "replaced"].map { "grant_type=refresh_token&refresh_token=\($0)" })
  }

  @Test func nodesRenewOneAtATime() {
    for _ in 0..<3 { get(through: world.gate(isShared: true), refreshToken: "first") }
    world.wait(5)
    #expect(grants.count == 1 && world.outcomes == ["200", "200", "200"])
  }

  @Test func theSecretGoesInTheFormIfBasicIsRefusedAndTheServiceIsQuoted() {
    service.answer(.status(400, body: #"{"error": "invalid_client", "error_description": "Who?"}"#))
    get(through: world.gate())
    world.wait(1)
    #expect(grants.last == "grant_type=client_credentials&client_id=id&client_secret=hush")
    #expect(service.exchanges.map { $0.headers["Authorization"] } == ["Basic aWQ6aHVzaA==", nil])
    #expect(world.errors == [FetchError(.auth, "tokenURL answered 400 without a token: invalid_client: Who?")])
  }

  @Test(arguments: [true, false]) func aRevokedRefreshTokenIsNamedWhicheverWayTheClientIsKnown(takesBasic: Bool) {
    service.answer { exchange in
      (exchange.headers["Authorization"] != nil) == takesBasic
        ? .status(400, body: #"{"error": "invalid_grant"}"#) : .status(401, body: #"{"error": "invalid_client"}"#)
    }
    get(through: world.gate(), refreshToken: "revoked")
    world.wait(1)
    let advice = "(the refresh token has expired or was revoked; put a new one in refreshToken)"
    #expect(world.errors == [FetchError(.auth, "tokenURL answered 400 without a token: invalid_grant \(advice)")])
  }

  @Test func theWayInWhichTheSecretWasAcceptedIsTriedFirstAfterARestart() {
    service.answer { exchange in
      guard exchange.isSignIn else { return .status(200) }
      return exchange.headers["Authorization"] == nil ? .status(200, body: "access_token=a&expires_in=9") : .status(401)
    }
    for _ in 0..<2 {
      get(through: world.gate())
      world.wait(60)
    }
    #expect(service.exchanges.filter(\.isSignIn).map { $0.headers["Authorization"] != nil } == [true, false, false])
  }

  /// A service whose tokens have no `expires_in`, and which answers 403 to all but the latest.
  private func answerWith403(unless isAllowed: @escaping @Sendable () -> Bool = { true }, lifetime: String = "") {
    service.answer { [issued] exchange in
      guard exchange.isSignIn else {
        return .status(exchange.headers["Authorization"] == "Bearer token-\(issued.current)" && isAllowed() ? 200 : 403)
      }
      issued.withLock { $0 += 1 }
      return .status(200, body: "access_token=token-\(issued.current)&expires_in=\(lifetime)")
    }
  }

  @Test(arguments: [("", "200"), ("600", "403")])
  func a403RenewsATokenOnlyIfItsLifetimeIsUnknown(lifetime: String, outcome: String) {
    answerWith403(lifetime: lifetime)
    for _ in 0..<2 {
      get(through: world.gate())
      world.wait(1)
      issued.withLock { $0 += 1 }
    }
    #expect(world.outcomes == ["200", outcome])
  }

  @Test func aForbiddenAddressDoesNotCostATokenForEachRequest() {
    answerWith403(unless: { false })
    let gate = world.gate()
    for _ in 0..<20 {
      get(through: gate)
      world.wait(10)
    }
    #expect(grants.count == 2 && world.outcomes == Array(repeating: "403", count: 20))
  }

  @Test func aReplayAsksForNoToken() {
    get(through: world.gate(isReplay: true))
    world.wait(1)
    #expect(service.exchanges.map(\.url) == ["https://a.test/"])
  }
}
