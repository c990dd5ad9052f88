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

  private func get(_ path: String, for feed: String, through gate: Gate) throws -> any Cancellable {
    let policy = RequestPolicy(sender: feed, plugin: "http")
    let request = try PreparedRequest(HTTPRequest("https://a.test/" + path), policy: policy, secrets: world.log.secrets)
    return gate.send(request, keepingConnectionFrom: 1000) { _ in }
  }

  @Test func aFeedWithUnreadRepliesWaitsAndNoOtherDoes() throws {
    let gate = world.gate(["a.test": Budget(connections: 1)])
    let requests = try (0..<5).map { _ in try get("large", for: "slow", through: gate) }
    _ = try get("small", for: "other", through: gate)
    world.wait(10)
    #expect(service.exchanges.map(\.sender) == ["slow", "slow", "other"])
    for request in requests {
      request.cancel()
      world.wait(10)
    }
    #expect(service.log.count == 6)
  }

  @Test func unreadRepliesCountAgainstTheConnectionsInAll() throws {
    var limits = Limits()
    limits.connections = 3
    let gate = world.gate(limits: limits)
    let requests = try (0..<5).map { try get("large", for: "feed \($0)", through: gate) }
    world.wait(10)
    #expect(service.log.count == 3)
    requests[0].cancel()
    world.wait(10)
    #expect(service.log.count == 4)
  }

  @Test func aLargeReplyThatIsRetriedOrRedirectedKeepsNothing() throws {
    let page = String(repeating: "x", count: 2000)
    service.answer(.status(503, body: page), .status(302, ["location": "/b"], body: page), .status(200))
    var limits = Limits()
    limits.connections = 1
    _ = try get("a", for: "feed", through: world.gate(limits: limits))
    world.wait(10)
    #expect(service.log.count == 3)
  }
}
