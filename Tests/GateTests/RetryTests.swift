import PluginKit
import Testing

@testable import Gate

@Suite struct RetryTests {
  let world: World
  var service: Service { world.service }

  init() throws { world = try World() }

  @Test func onlyFaultsThatMayPassAreRetriedAndTheWaitDoubles() throws {
    let cases: [(Service.Answer, [Double], String)] = [
      (.status(503), [0, 1, 3], "503"), (.status(408), [0, 1, 3], "408"),
      (.failure(FetchError(.network, "")), [0, 1, 3], "network"),
      (.failure(FetchError(.timeout, "")), [0, 1, 3], "timeout"),
      (.status(429, ["retry-after": "5"]), [0, 5, 10], "429"), (.status(429, ["retry-after": "0"]), [0, 1, 3], "429"),
      (.status(429, ["retry-after": "61"]), [0], "429"), (.status(429), [0, 1, 3], "429"), (.status(403), [0], "403"),
      (.status(404), [0], "404"),
      (.status(401), [0], "401"), (.failure(FetchError(.limit, "")), [0], "limit"),
    ]
    for (answer, times, outcome) in cases {
      let world = try World()
      world.service.answer(answer)
      world.get(through: world.gate())
      world.wait(200)
      #expect(world.service.times == times && world.outcomes == [outcome], "\(answer)")
    }
  }

  @Test func theWaitHasJitterAndAnEnd() {
    let policy = RetryPolicy(attempts: 1000, backoff: .seconds(2))
    #expect([1, 2, 999].map { policy.wait(after: $0, jitter: 0.5).inSeconds } == [2.25, 4.5, 67.5])
  }

  @Test func cancellingDuringTheWaitEndsTheRetries() {
    service.answer(.status(500))
    let call = world.get(through: world.gate())
    world.wait(0.5)
    call.cancel()
    world.wait(60)
    #expect(service.log.count == 1 && world.outcomes.isEmpty)
  }

  @Test func aSignatureIsASecretAndItsTimeIsNot() {
    var request = HTTPRequest("https://a.test/", query: ["ts": "1772352720", "hash": "ffd275c5130566a2"])
    request.volatileParameters = ["ts", "hash"]
    world.send(request, through: world.gate())
    #expect(world.log.secrets.masked("1772352720 ffd275c5130566a2" as String) == "1772352720 ***")
  }

  @Test func neitherAnErrorNorAHoldKeepsASecretOfTheURL() {
    world.log.secrets.add("hush")
    service.answer(.failure(FetchError(.limit, "no")))
    world.get("https://a.test/bothush/send", through: world.gate())
    world.wait(1)
    #expect(world.errors.map(\.message) == ["https://a.test/bot***/send: no"])
    #expect(!String(decoding: Hold.Subject.sender("a[/?key=hush]").key, as: UTF8.self).contains("hush"))
  }
}
