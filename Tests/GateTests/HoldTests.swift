import PluginKit
import Testing

@testable import Gate

@Suite struct HoldTests {
  let world: World
  var service: Service { world.service }

  init() throws { world = try World() }

  private func expect(_ cases: [(status: Int, headers: Parameters, wait: Double?, scope: Hold.Scope?)]) {
    for (status, headers, wait, scope) in cases {
      let advice = RetryAdvice(
        HTTPReply(status: status, headers: headers, url: ""), now: World.start, backoff: .seconds(2))
      #expect(advice.wait?.inSeconds == wait && (wait == nil || advice.scope == scope), "\(status) \(headers)")
    }
  }

  @Test func theCommonWaysToAskForAPauseAreUnderstood() {
    expect([
      (429, ["retry-after": "1.5"], 1.5, .host), (503, ["retry-after": "7"], 7, .sender),
      (429, ["retry-after": "Sun, 01 Mar 2026 08:02:00 GMT"], 120, .host),
      (429, ["retry-after": "Sun, 01 Mar 2026 09:00:30 GMT", "date": "Sun, 01 Mar 2026 09:00:00 GMT"], 30, .host),
      (429, ["retry-after": "Sun, 01 Mar 2026 07:00:00 GMT"], 0, .host),
      (429, ["retry-after": "1e300"], 604_800, .host), (429, ["retry-after": "nan"], 2, .host),
      (429, ["retry-after": "-5"], 2, .host), (429, ["x-ratelimit-reset": "42"], 42, .host),
      (403, ["retry-after": "60"], 60, .host), (403, [:], nil, nil), (503, [:], nil, nil),
      (403, ["x-ratelimit-remaining": "0", "x-ratelimit-reset": "1772352900"], 900, .credential),
      (403, ["x-ratelimit-remaining": "9", "x-ratelimit-reset": "1772352900"], nil, nil),
      (200, ["x-rate-limit-remaining": "0.0", "x-rate-limit-reset": "1772352003000"], 3, .credential),
      (200, ["x-ratelimit-remaining": "0", "x-ratelimit-reset": "Sun, 01 Mar 2026 08:02:00 GMT"], 120, .credential),
      (200, ["ratelimit": "limit=9, remaining=0, reset=5"], 5, .credential),
      (200, ["ratelimit": "\"a\";r=0;t=6"], 6, .credential),
      (200, ["ratelimit-remaining": "1", "ratelimit-reset": "5"], nil, nil), (200, ["retry-after": "5"], nil, nil),
    ])
  }

  @Test func amongSeveralPoliciesTheSpentOneThatResetsLastDecides() {
    expect([
      (200, ["ratelimit": #""minute";r=7;t=20, "day";r=0;t=900"#], 900, .credential),
      (200, ["ratelimit": #""minute";r=0;t=20, "day";r=70;t=900"#], 20, .credential),
      (200, ["ratelimit": #""a";t=20;r=0, "b, r=0";r=1;t=5000, "c";r=0;t=900"#], 900, .credential),
      (429, ["ratelimit": #""day";r=70;t=900, "minute";r=7;t=20"#], 20, .host),
      (200, ["x-ratelimit-remaining": "1, 0", "x-ratelimit-reset": "1, 900"], 900, .credential),
      (200, ["x-ratelimit-limit": "9, 0", "x-ratelimit-remaining": "8, 0", "x-ratelimit-reset": "1, 900"], nil, nil),
      (200, ["x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "6m0s"], 360, .credential),
    ])
  }

  @Test func retryAfterIsInMillisecondsOnlyIfAnotherHeaderShowsIt() {
    func spent(retryAfter: String, reset: String) -> Parameters {
      ["retry-after": retryAfter, "x-ratelimit-remaining": "0", "x-ratelimit-reset-after": reset]
    }
    expect([
      (429, spent(retryAfter: "2400", reset: "3"), 3, .credential),
      (429, spent(retryAfter: "2400", reset: "2"), 2.4, .credential),
      (429, spent(retryAfter: "60", reset: "1"), 60, .credential),
      (429, spent(retryAfter: "2400", reset: "2400"), 2400, .credential),
      (429, ["retry-after": "2400"], 2400, .host), (429, ["retry-after": "1", "retry-after-ms": "250"], 0.25, .host),
    ])
  }

  @Test func a429HoldsThoseWhoAlreadyWaitForTheHost() {
    service.answer(.status(429, ["retry-after": "10"]), .status(200))
    let gate = world.gate(["a.test": Budget(connections: 1)])
    for (sender, host) in [("one", "a"), ("two", "a"), ("three", "b")] {
      world.get("https://\(host).test/", through: gate, sender: sender)
    }
    world.wait(60)
    #expect(service.times == [0, 0, 10, 10] && world.outcomes == ["200", "200", "200"])
  }

  @Test func aLongHoldFailsRequestsAcrossRestarts() throws {
    for (status, expected) in [(429, ["429", "quota", "quota", "200"]), (503, ["503", "http", "200", "200"])] {
      let world = try World()
      world.service.answer(.status(status, ["retry-after": "3500"]), .status(200))
      for sender in ["one", "one", "two", "one"] {
        world.get(through: world.gate(), sender: sender)
        world.wait(1200)
      }
      #expect(world.outcomes == expected)
      #expect(world.errors.first?.message == "a.test has asked for no requests until 2026-03-01T08:58:20Z")
    }
  }

  @Test func aHoldBindsTheOtherNodes() {
    service.answer(.status(429, ["retry-after": "3600"]), .status(200))
    for node in [world.gate(isShared: true), world.gate(isShared: true)] {
      world.get(through: node)
      world.wait(1)
    }
    #expect(world.outcomes == ["429", "quota"])
  }

  @Test func a429WithoutAWaitHoldsTheHostForTheBackoff() {
    service.answer(.status(429), .status(200))
    let gate = world.gate(["a.test": Budget(connections: 1)])
    for sender in ["one", "two"] {
      world.send(HTTPRequest("https://a.test/"), through: gate, sender: sender) { $0.retry.backoff = .seconds(20) }
    }
    world.wait(60)
    #expect(service.times == [0, 20, 20] && world.outcomes == ["200", "200"])
  }

  @Test func aHoldCoversTheDomainOfABudgetAndNoOtherHost() {
    service.answer(.status(429, ["retry-after": "3600"]), .status(200))
    for host in ["x.a.test", "y.a.test", "a.test", "b.test"] {
      world.get("https://\(host)/", through: world.gate(["*.a.test": Budget(connections: 2)]), sender: host)
      world.wait(1)
    }
    #expect(world.outcomes == ["429", "quota", "quota", "200"])
  }

  @Test(arguments: ["bearer", "basic", "header", "query", "variable"])
  func aSpentLimitHoldsOnlyRequestsWithTheSameKey(place: String) {
    service.answer(.status(200, ["x-ratelimit-remaining": "0", "x-ratelimit-reset": "3600"]), .status(200))
    for (number, key) in ["key-of-ada", "key-of-bob", nil, "key-of-ada"].enumerated() {
      var request = HTTPRequest("https://a.test/\(number)")
      if let key {
        switch place {
        case "bearer": request.auth = .bearer(key)
        case "basic": request.auth = .basic(user: key, password: "")
        case "header": request.headers["X-Api-Key"] = key
        case "query": request.query["api_key"] = key
        default:
          world.log.secrets.add(key)
          request.query["appid"] = key
        }
      }
      world.send(request, through: world.gate(), sender: "feed \(number)")
      world.wait(1)
    }
    #expect(world.outcomes == ["200", "200", "200", "quota"])
  }
}
