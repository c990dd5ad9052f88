import Auth
import Expressions
import Gate
import PluginKit
import Testing

/// A kind that answers a challenge and signs each try, as Digest and request signatures do.
private struct ChallengeAuth: Authenticator {
  static let name = "challenge"
  let secrets: [String] = []

  func authorize(_ exchange: inout Exchange, in context: AuthContext) {
    let nonce = context.refusedBy?.headers["www-authenticate"] ?? "none"
    exchange.headers["X-Proof"] = "\(nonce) \((context.now - World.start).inSeconds)"
  }

  func refusal(in reply: HTTPReply, context: AuthContext) -> AuthRefusal? { reply.status == 401 ? .certain : nil }
}

@Suite struct AuthKindTests {
  private func option(_ value: JSON) throws(OptionError) -> AuthOption? {
    try AuthOption.read(OptionInput(.value(value), scope: Scope(now: World.start)))
  }

  @Test func aKindSignsEachTryWhenItIsSentAndMayAnswerOneChallenge() throws {
    let world = try World()
    world.service.answer(.status(503), .status(401, ["www-authenticate": "nonce"]))
    var request = HTTPRequest("https://a.test/")
    request.authenticator = ChallengeAuth()
    world.send(request, through: world.gate(["http": Budget(rate: Rate(1, per: .seconds(5)))]))
    world.wait(60)
    #expect(world.service.exchanges.map { $0.headers["X-Proof"] } == ["none 0.0", "none 5.0", "nonce 10.0"])
    #expect(world.outcomes == ["401"])
  }

  @Test func theOptionTakesOneKindAndAnEmptyTokenIsNone() throws {
    #expect(try option(["bearer": "t", "basic": .null])?.authenticator?.secrets == ["t"])
    #expect(try option(["bearer": ""])?.authenticator == nil)
    #expect(throws: OptionError("give only one of bearer and basic")) {
      try option(["bearer": "t", "basic": ["user": "u"]])
    }
    #expect(throws: OptionError("it is required", option: "oauth2.clientID")) {
      try option(["oauth2": ["tokenURL": "u"]])
    }
  }
}
