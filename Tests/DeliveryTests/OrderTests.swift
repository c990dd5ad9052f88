import Configuration
import Platform
import Store
import Testing

@testable import Delivery

/// `resend`, `pause` and `was`.
struct OrderTests {
  let bench: Bench
  let hook: SinkDefinition
  var store: SQLiteStore { bench.store }

  init() throws {
    bench = try Bench()
    hook = try bench.idHook()
  }

  @discardableResult
  func resend(_ what: StoredSinks.Resend, to sink: SinkDefinition? = nil, node: String? = nil) throws -> Int {
    try StoredSinks.resend(what, to: sink ?? hook, in: store, node: node, now: .now)
  }

  func dropped(by sinks: SinkDefinition...) throws -> [String] {
    try StoredSinks.effects(of: Configuration(sinks), on: store, node: nil, now: .now).map {
      "\($0.name): \($0.records)"
    }
  }

  @Test func aRewindIsCarriedOutOnceAndForOneSink() throws {
    let sinks = try [hook, bench.file(), bench.file("new")]
    let first = try VirtualRun(bench, sinks.dropLast())
    try store.add(1...3)
    first.drain()
    #expect(try resend(.after(1)) == 2 && resend(.after(2)) == 2 && resend(.after(0), to: sinks[2]) == 3)
    #expect(first.status()["resending"] == 2)
    for _ in 0..<2 { try VirtualRun(bench, sinks).drain() }
    #expect(try bench.posted == "12323" && bench.ids() == [1, 2, 3] && bench.ids(in: "new") == [1, 2, 3])
    #expect(Set(bench.engine.requests.current.map { $0.headers["Idempotency-Key"] }).count == 3)
    #expect(first.status()["resending"] == 0)
  }

  @Test func aPausedSinkKeepsWhatItHasYetToWriteOrResend() throws {
    let run = try VirtualRun(bench, [hook])
    try store.add([1])
    run.drain()
    try StoredSinks.setPaused(true, sink: hook, in: store)
    try resend(.after(0))
    try run.reload([hook], keep: .zero)
    run.clock.advance(by: .seconds(3))
    try store.add([2])
    run.clock.advance(by: .seconds(60))
    #expect(run.drain() == true && bench.posted == "1" && run.status()["state"] == "paused")
    try StoredSinks.setPaused(false, sink: hook, in: store)
    try run.reload([bench.idHook("hook", "paused: true")], keep: .zero)
    run.clock.advance(by: .seconds(3))
    #expect(bench.posted == "1")
    try run.reload([hook])
    #expect(run.drain() == true && bench.posted == "112" && run.status()["state"] == "ok")
  }

  @Test func aRecordThatWasGivenUpIsKeptUntilItIsDeliveredOrThirtyDaysOld() throws {
    let run = try VirtualRun(bench, [hook])
    bench.refuse("134")
    try store.add(1...4)
    try store.add([5])
    run.drain()
    try store.trimAll()
    bench.refuse("3")
    #expect(try resend(.failed) == 3)
    run.clock.advance(by: .seconds(10))
    #expect(bench.posted == "12345134" && run.status()["undeliverable"] == 1 && run.status()["resending"] == 0)
    for (days, count) in [(29, 1), (31, 0)] {
      let now = run.clock.now + .seconds(days * 86_400)
      try store.trim(before: 0, maxBytes: 1 << 30, floor: 0, now: now.unixMilliseconds)
      #expect(run.status()["undeliverable"].int == count)
    }
  }

  @Test func aRewindDeliversWhatWasGivenUpToo() throws {
    let run = try VirtualRun(bench, [hook])
    bench.refuse("1")
    try store.add([1])
    run.drain()
    bench.refuse("")
    try resend(.after(0))
    try VirtualRun(bench, [hook]).drain()
    #expect(bench.posted == "11" && run.status()["undeliverable"] == 0)
  }

  @Test func aReplayLeavesWhatIsToBeResentForTheRealReceiver() throws {
    let run = try VirtualRun(bench, [hook])
    bench.refuse("1")
    try store.add([1])
    run.drain()
    try resend(.failed)
    try VirtualRun(bench, [hook], isReplay: true).drain()
    #expect(bench.posted == "1" && run.status()["resending"] == 1)
  }

  @Test func aNodeThatTakesOverGoesOnWithARewind() throws {
    let waiting = try VirtualRun(bench, [hook], node: "second")
    try store.add(1...3)
    waiting.drain()
    let delivering = try VirtualRun(bench, [hook], node: "first")
    delivering.clock.advance(by: .seconds(15))
    waiting.clock.advance(by: .seconds(3))
    bench.engine.receiver.withLock { $0 = { $0.body == Bytes("2".utf8) ? 404 : 200 } }
    try resend(.after(0), node: "second")
    delivering.clock.advance(by: .seconds(2))
    bench.engine.requests.withLock { $0 = [] }
    bench.refuse("")
    waiting.clock.advance(by: .seconds(30))
    #expect(bench.posted == "23")
  }

  @Test func wasCarriesOverTheCursorTheKeysAndWhatWasGivenUp() throws {
    let run = try VirtualRun(bench, [hook])
    bench.engine.receiver.withLock { $0 = { $0.body == Bytes("1".utf8) ? 422 : 404 } }
    try store.add(1...3)
    run.drain()
    let renamed = try bench.idHook("chat")
    let carried = try bench.idHook("chat", "was: hook")
    #expect(try dropped(by: renamed) == ["hook: 2"] && dropped(by: carried) == [])
    #expect(try dropped(by: bench.idHook(from: ["b"])) == ["hook: 2"])
    let failedKey = bench.engine.requests.withLock { exchange(&$0, with: []) }.last?.headers["Idempotency-Key"]
    bench.refuse("")
    try run.reload([carried])
    #expect(run.drain() == true && bench.posted == "23" && run.status(of: "chat")["undeliverable"] == 1)
    #expect(bench.engine.requests.current.first?.headers["Idempotency-Key"] == failedKey)

    // Once `was` is gone, a new sink may have the old name, and starts afresh.
    let later = try VirtualRun(bench, [renamed, hook])
    try store.add([4])
    #expect(later.drain() == true && bench.posted == "2344")
    #expect(later.status(of: "chat")["undeliverable"] == 1 && later.status()["undeliverable"] == 0)
  }

  @Test func whatWasGivenUpMovesWithItsCursorToANodeAndBack() throws {
    let file = try bench.file()
    let owner = SinkRows.undeliverable.owner("out")
    let key: Bytes = [0, 0, 0, 0, 0, 0, 0, 0, 7]
    let onNode = CursorHandover(of: [file], to: "n", at: .now).adapt(owner, key: key, row: Row([])).key
    #expect(onNode == Cursor.Scope(of: file, node: "n").key + key)
    #expect(CursorHandover(of: [file], from: "n").adapt(owner, key: onNode, row: Row([])).key == key)
    #expect(CursorHandover(of: [file], from: "other").adapt(owner, key: onNode, row: Row([])).key == onNode)
  }
}
