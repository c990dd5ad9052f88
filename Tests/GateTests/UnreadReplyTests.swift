import Gate
import Platform
import PluginKit
import Testing

/// Large replies that wait to be read are bounded for each feed and in all.
@Suite struct UnreadReplyTests {
  let world: World
  var service: Service { world.service }

  init() throws {
    world = try World()
    let large = HTTPReply(body: Bytes(repeating: 0, count: 3 << 20), url: "")
    service.answer { $0.url.hasSuffix("large") ? .success(large) : .status(200) }
    service.delay { _ in .seconds(1) }
  }

  private func get(_ path: String, for feed: String, through gate: Gate) -> any Cancellable {
    let policy = RequestPolicy(sender: feed, plugin: "http")
    return gate.send(HTTPRequest("https://a.test/" + path), policy: policy, keepingConnectionFrom: 1000) { _ in }
  }

  @Test func aFeedWithUnreadRepliesWaitsAndNoOtherDoes() {
    let gate = world.gate(["a.test": Budget(connections: 1)])
    let requests = (0..<5).map { _ in get("large", for: "slow", through: gate) }
    _ = get("small", for: "other", through: gate)
    world.wait(10)
    #expect(service.exchanges.map(\.sender) == ["slow", "slow", "other"])
    for request in requests {
      request.cancel()
      world.wait(10)
    }
    #expect(service.log.count == 6)
  }

  @Test func unreadRepliesCountAgainstTheConnectionsInAll() {
    var limits = Limits()
    limits.connections = 3
    let gate = world.gate(limits: limits)
    let requests = (0..<5).map { get("large", for: "feed \($0)", through: gate) }
    world.wait(10)
    #expect(service.log.count == 3)
    requests[0].cancel()
    world.wait(10)
    #expect(service.log.count == 4)
  }

  @Test func aLargeReplyThatIsRetriedOrRedirectedKeepsNothing() {
    let page = String(repeating: "x", count: 2000)
    service.answer(.status(503, body: page), .status(302, ["location": "/b"], body: page), .status(200))
    var limits = Limits()
    limits.connections = 1
    _ = get("a", for: "feed", through: world.gate(limits: limits))
    world.wait(10)
    #expect(service.log.count == 3)
  }
}
