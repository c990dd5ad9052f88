import PluginKit
import Testing

@testable import Engine

/// Validators and redirects, with services that misbehave as real ones do.
@Suite struct ServiceValidatorTests {
  private static let yesterday = "Sat, 28 Feb 2026 00:00:00 GMT"

  private static func redirect(_ status: Int, to path: String) -> Service.Reply {
    Service.Reply(status: status, headers: ["location": path])
  }

  @Test(arguments: [
    (yesterday, nil, true), (yesterday, yesterday, true), ("not a date", nil, true),
    ("Sun, 01 Mar 2026 02:00:00 GMT", nil, false), (yesterday, "Fri, 27 Feb 2026 22:00:00 GMT", false),
    ("Thu, 01 Jan 2099 00:00:00 GMT", "Thu, 01 Jan 2099 00:00:00 GMT", false),
  ])
  func aLastModifiedInTheFutureIsNotSentBack(lastModified: String, date: String?, isSent: Bool) throws {
    let rig = try Rig()
    rig.service.inTurn(.ok(items(1), headers: ["last-modified": lastModified, "date": date]))
    try rig.polls(2)
    #expect(rig.service.requests.last?.headers["If-Modified-Since"] == (isSent ? lastModified : nil))
  }

  @Test func aFutureDateThatAnEarlierVersionStoredIsNotSentEither() {
    var request = HTTPRequest("http://127.0.0.1/")
    Validators(request: 1, reply: 1, entityTag: "v", lastModified: "Thu, 01 Jan 2099 00:00:00 GMT")
      .apply(to: &request, at: Rig.start)
    #expect(request.condition?.entityTag == "v" && request.condition?.lastModified == nil)
  }

  @Test func validatorsAreStoredWithTheAddressThatGaveThem() throws {
    let rig = try Rig()
    let tagged: Parameters = ["etag": "v1"]
    rig.service.inTurn(
      Self.redirect(302, to: "/x"), .ok(items(1), headers: tagged), Self.redirect(302, to: "/x"), .status(304),
      Self.redirect(302, to: "/y"), .ok(items(2), headers: tagged), .ok(items(3), headers: tagged))
    #expect(try rig.polls(4).column("id") == ["1", "2", "3"])
    #expect(rig.service.requests.map { $0.headers["If-None-Match"] } == [nil, nil, nil, "v1", nil, nil, nil])
  }

  @Test(arguments: [(301, 200, true), (308, 200, true), (302, 200, false), (301, 404, false), (301, 401, true)])
  func aPermanentRedirectIsPointedOutUnlessItLeadsNowhere(status: Int, then final: Int, isLogged: Bool) throws {
    let rig = try Rig()
    rig.service.inTurn(Self.redirect(status, to: "/new"), Service.Reply(body: items(1), status: final))
    try rig.once()
    #expect(rig.hasLogged("moved permanently to http://127.0.0.1:9/new") == isLogged)
  }

  @Test func aFeedThatIsSlowToParseLeavesRoomForOneMore() {
    var queue = LargeReplyQueue()
    var handedOver: [String] = []
    for feed in ["slow", "slow", "b", "c"] {
      queue.add(LargeReplyQueue.Claim(size: 20 << 20, feed: feed, lastsForAllPages: false)) {
        handedOver.append(feed)
        return true
      }
    }
    queue.handOver()
    #expect(handedOver == ["slow", "b"])
    queue.release(LargeReplyQueue.Claim(size: 20 << 20, feed: "b", lastsForAllPages: false))
    queue.handOver()
    #expect(handedOver == ["slow", "b", "c"])
  }
}
