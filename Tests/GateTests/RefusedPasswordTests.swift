import Gate
import Platform
import PluginKit
import Testing

@Suite struct RefusedPasswordTests {
  let world: World

  init() throws { world = try World() }

  private var signIns: Int { world.service.exchanges.count(where: \.isSignIn) }

  private func get(_ path: String = "", password: String = "wrong", through gate: Gate) throws {
    var request = HTTPRequest("https://a.test/" + path)
    request.authenticator = try authenticator([
      "login": ["url": "https://a.test/login", "form": ["password": .string(password)]]
    ])
    world.send(request, through: gate)
    world.wait(1)
  }

  /// A site that answers the login with a 200 shows only at the next request that the password was wrong.
  @Test(arguments: [(401, 5), (200, 6)])
  func aWrongPasswordIsTriedEverMoreRarelyAndANewOneAtOnce(loginStatus: Int, tries: Int) throws {
    world.service.answer { .status($0.isSignIn ? loginStatus : 401) }
    let gate = world.gate()
    for _ in 0..<400 { try get(through: gate) }
    #expect(signIns == tries && world.outcomes.count == 400)
    try get(password: "another", through: gate)
    #expect(signIns > tries)
  }

  @Test func aServiceThatIsDownIsAskedAgainAtOnce() throws {
    world.service.answer { _ in .status(501) }
    let gate = world.gate()
    for _ in 0..<5 {
      try get(through: gate)
      world.wait(10)
    }
    #expect(signIns >= 5)
  }

  @Test func oneForbiddenAddressDoesNotStopTheOthers() throws {
    world.service.answer { .status($0.url.hasSuffix("forbidden") ? 401 : 200) }
    let gate = world.gate()
    for _ in 0..<3 {
      try get("forbidden", through: gate)
      try get(through: gate)
    }
    #expect(world.outcomes == ["401", "200", "401", "200", "401", "200"])
  }
}
