import Gate
import Platform
import PluginKit
import Testing

@Suite struct LoginTests {
  let world: World
  /// How many sessions the service has made. It takes only the latest.
  let made = Locked(0)

  init() throws {
    world = try World()
    world.service.delay { _ in .milliseconds(10) }
    world.service.answer { [made] exchange in
      guard exchange.isSignIn else {
        let isKnown = exchange.headers["Cookie"] == "sid=session-\(made.current)"
        return isKnown ? .status(200) : .status(302, ["location": "/login?next=/"])
      }
      made.withLock { $0 += 1 }
      return .status(200, ["set-cookie": "sid=session-\(made.current); Path=/"])
    }
  }

  private func get(through gate: Gate, cookies: CookieJar = CookieJar()) throws {
    var request = HTTPRequest("https://a.test/")
    request.cookies = cookies
    request.authenticator = try authenticator([
      "login": ["url": "https://a.test/login", "form": ["user": "ada"], "expires": "1h"]
    ])
    world.send(request, through: gate)
  }

  @Test func nodesAndLaterRunsShareOneSessionUntilItExpires() throws {
    for _ in 0..<3 { try get(through: world.gate(isShared: true)) }
    world.wait(3000)
    try get(through: world.gate())
    world.wait(1000)
    #expect(made.current == 1)
    try get(through: world.gate())
    world.wait(1)
    #expect(made.current == 2 && world.outcomes == Array(repeating: "200", count: 5))
    #expect(world.log.secrets.masked("it is session-2") == "it is ***")
  }

  @Test func requestsThatAreSentToTheLoginPageCauseOneNewLogin() throws {
    let gate = world.gate()
    try get(through: gate)
    world.wait(1)
    made.withLock { $0 += 1 }
    for _ in 0..<3 { try get(through: gate) }
    world.wait(1)
    #expect(world.service.exchanges.count(where: \.isSignIn) == 2)
    #expect(world.outcomes == Array(repeating: "200", count: 4))
  }

  @Test func aNewSessionReplacesTheCookieThatAnEarlierPageSet() throws {
    var stale = CookieJar()
    stale.store("sid=stale", from: try #require(WebAddress("https://a.test/")), at: World.start)
    let gate = world.gate()
    try get(through: gate)
    world.wait(1)
    try get(through: gate, cookies: stale)
    world.wait(1)
    #expect(world.outcomes == ["200", "200"] && made.current == 2)
  }
}
