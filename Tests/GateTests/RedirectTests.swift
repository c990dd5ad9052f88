import Gate
import PluginKit
import Testing

@Suite struct RedirectTests {
  let world: World
  var service: Service { world.service }

  init() throws { world = try World() }

  private func reply(to request: HTTPRequest) -> HTTPReply? {
    var reply: HTTPReply?
    world.gate().send(request, policy: RequestPolicy(sender: "feed", plugin: "http")) { reply = try? $0.get() }
    world.wait(1)
    return reply
  }

  @Test(arguments: [
    ([301], "https://a.test/0"), ([308, 301], "https://a.test/1"), ([301, 302, 301], "https://a.test/0"),
    ([302, 301], nil), ([307], nil),
  ])
  func onlyLeadingPermanentRedirectsMoveTheAddress(statuses: [Int], moved: String?) {
    service.answer { [service] _ in
      let hop = service.log.count - 1
      return hop < statuses.count ? .status(statuses[hop], ["location": "/\(hop)?key=hush"]) : .status(200)
    }
    #expect(reply(to: HTTPRequest("https://a.test/"))?.redirection?.permanentAddress == moved)
  }

  @Test func aRedirectThatComesBackIsNoMove() {
    service.answer(.status(301, ["location": "/consent"]), .status(301, ["location": "/?seen=1"]), .status(200))
    let redirection = reply(to: HTTPRequest("https://a.test/"))?.redirection
    #expect(redirection != nil && redirection?.permanentAddress == nil)
  }

  @Test func validatorsGoOnlyToTheAddressThatGaveThem() throws {
    let targets = ["/x", "/x", "/y"].map { Service.Answer.status(302, ["location": $0]) }
    service.answer(targets[0], .status(200), targets[1], .status(304), targets[2], .status(200))
    var request = HTTPRequest("https://a.test/")
    let target = try #require(reply(to: request)?.redirection?.target)
    request.condition = RequestCondition(entityTag: "v1", lastModified: nil, redirectTarget: target)
    for _ in 0..<2 { _ = reply(to: request) }
    #expect(service.exchanges.map { $0.headers["If-None-Match"] } == [nil, nil, nil, "v1", nil, nil])
  }

  @Test func cookiesFollowRedirectsButNotToAnotherHost() {
    service.answer(
      .status(302, ["location": "/b", "set-cookie": "seen=1"]), .status(302, ["location": "https://b.test/"]),
      .status(302, ["location": "https://a.test/c"]), .status(200))
    _ = reply(to: HTTPRequest("https://a.test/"))
    #expect(service.exchanges.map { $0.headers["Cookie"] } == [nil, "seen=1", nil, "seen=1"])
  }

  @Test(arguments: [
    ("a=1; Expires=Wed, 01 Apr 2026 08:00:00 GMT, b=x,y=2; Path=/", "https://www.a.test/list/2", "a=1; b=x,y=2"),
    ("a=1; Expires=Thu, 01 Jan 1970 00:00:00 GMT, b=2", "https://www.a.test/list/2", "b=2"),
    ("a=1, b=2, a=3, b=; Max-Age=0", "https://www.a.test/list", "a=3"),
    ("a=1", "https://www.a.test/", nil), ("a=1", "https://www.a.test/lists", nil),
    ("a=1; Secure", "http://www.a.test/list", nil), ("a=1", "https://x.www.a.test/list", nil),
    ("a=1; Domain=.A.test; path=/", "https://shop.a.test/", "a=1"), ("a=1; Domain=a.test", "https://ba.test/list", nil),
    ("a=1; Domain=b.test", "https://b.test/list", nil), ("a=1; Domain=test", "https://b.test/list", nil),
    ("a=\u{1}, =1, b", "https://www.a.test/list", nil),
  ])
  func cookiesObeyTheirDomainPathAndExpiry(header: String, next: String, sent: String?) throws {
    var jar = CookieJar()
    jar.store(header, from: try #require(WebAddress("https://www.a.test/list/1")), at: World.start)
    #expect(jar.header(for: try #require(WebAddress(next))) == sent)
  }
}
