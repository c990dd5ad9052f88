import Configuration
import Platform
import Store
import Testing

/// A source that asks for `/1`, `/2` and `/3`, but for none up to its cursor. Each reply is a page with a checkpoint
/// and a receipt.
struct Numbered: SourcePlugin {
  struct Options: PluginOptions {
    @Option("The name under which its receipts are noted.") var log = ""
    @Option("Whether it pushes. It then stays connected after its last page.") var push = false
  }

  static let name = "numbered"
  static let summary = "Pages with checkpoints and receipts."
  static let receipts = Locked<[String: [Bool]]>([:])

  let options: Options

  var behavior: SourceBehavior { SourceBehavior(isIncremental: true, lifetime: options.push ? .push : .poll) }

  func publisher(in context: PollContext) -> AnyPublisher<Page, FetchError> {
    let numbers = (1...3).filter { $0 > context.cursor.int ?? 0 }
    return numbers.publisher.setFailureType(to: FetchError.self)
      .flatMap(maxPublishers: .max(1)) { number in
        var request = HTTPRequest("http://127.0.0.1:9/\(number)")
        request.isConditional = false
        return context.http.send(request).tryMap { reply throws(FetchError) in try page(number, from: reply) }
      }
      .append(Empty<Page, FetchError>(completeImmediately: !options.push)).eraseToAnyPublisher()
  }

  private func page(_ number: Int, from reply: HTTPReply) throws(FetchError) -> Page {
    guard reply.isSuccess else { throw FetchError(.http, "no luck") }
    var page = Page([Item(kind: "item", id: "\(number)")])
    page.checkpoint = JSON(number)
    page.receipt = PageReceipt { [log = options.log] isStored in
      Self.receipts.withLock { $0[log, default: []].append(isStored) }
    }
    return page
  }
}

struct CheckpointTests {
  private func rig(_ options: String = "", keys: String = "") throws -> Rig {
    try Rig("feeds: {a: {plugin: numbered, every: 1h, with: {\(options)}, \(keys)}}")
  }

  @Test func aFailedPollGoesOnAfterItsLastCheckpoint() throws {
    let rig = try rig()
    rig.service.answer { $0.path == "/3" ? .status(404) : .ok([]) }
    #expect(try rig.once().column("id") == ["1", "2"])
    rig.service.answer { _ in .ok([]) }
    #expect(try rig.once().column("id") == ["3"])
    #expect(try rig.once().isEmpty)
    #expect(rig.service.requests.map(\.path) == ["/1", "/2", "/3", "/3"])
  }

  @Test(arguments: 1...40) func aCrashLosesNothingThatWasAcknowledged(actions: Int) throws {
    let rig = try rig("log: crash\(actions)")
    try rig.crash(afterActions: actions)
    let stored = try rig.take().column("id")
    #expect(Numbered.receipts.current["crash\(actions)", default: []].count { $0 } <= stored.count)
    let asked = rig.service.requests.count
    #expect(try stored + rig.once().column("id") == ["1", "2", "3"])
    #expect(rig.service.requests.count - asked == 3 - stored.count)
  }

  @Test func pagesAreTakenWhileTheirReceiptsWaitForACommit() throws {
    let rig = try rig("log: waiting")
    rig.service.answer { _ in .ok([], delay: .seconds(1)) }
    try rig.run()
    rig.store.fault.withLock { $0 = .before(.full) }
    try rig.run(for: .seconds(10))
    #expect(rig.service.requests.count > 1 && Numbered.receipts.current["waiting"] == nil)
    rig.store.fault.withLock { $0 = nil }
    #expect(try rig.run(for: .seconds(10)).take().count == 3)
    #expect(Numbered.receipts.current["waiting"] == [true, true, true])
  }

  @Test func aReceiptIsFalseIfItsCommitFails() throws {
    let rig = try rig("log: failing")
    rig.store.fault.withLock { $0 = .damagedJournal }
    try rig.run()
    #expect(Set(Numbered.receipts.current["failing"] ?? []) == [false])
  }

  @Test func aSingleRoundPassesOverASourceThatPushes() throws {
    let rig = try rig("push: true")
    #expect(try rig.once().isEmpty && rig.service.requests.isEmpty)
    #expect(rig.logged.current.contains { $0.contains("the feed 'a' waits for pushed messages") })
  }

  @Test func aSourceThatPushesTriesAgainEachMinuteAndIsHealthyWhileItIsConnected() throws {
    let rig = try rig("push: true", keys: "expect: {success: 5m}")
    rig.service.answer { _ in .status(404) }
    try rig.run(for: .seconds(3600))
    let times = rig.times(of: "/1")
    #expect(zip(times, times.dropFirst()).map { $1 - $0 }.max() == 60)
    rig.service.answer { _ in .ok([]) }
    #expect(try rig.run(for: .seconds(3600)).take(of: ["health"]).column("data.state") == ["failing", "ok"])
  }
}
