import Configuration
import Platform
import Store
import Testing

@testable import Delivery

struct WebhookSinkTests {
  let bench: Bench
  var store: SQLiteStore { bench.store }
  var engine: FakeEngine { bench.engine }
  var bodies: [String] { engine.requests.current.map { ($0.body ?? []).text } }

  init() throws { bench = try Bench() }

  @Test func aWebhookDeliversInOrderThroughAnOutageAndARestartWithOneKeyForEachRecord() throws {
    engine.receiver.withLock { $0 = { _ in 503 } }
    let first = try bench.start(bench.webhook())
    try store.add([1, 2])
    #expect(!first.drain())
    first.stop()
    engine.receiver.withLock { $0 = { _ in 204 } }
    #expect(try bench.start(bench.webhook()).drain())
    let ids = try bodies.map { try JSON(parsing: $0).id }
    #expect(ids.count > 2 && ids.drop { $0 == 1 } == [2])
    #expect(Set(engine.requests.current.compactMap { $0.headers["Idempotency-Key"] }).count == 2)
    #expect(bench.logged("HTTP 503") == 1 && bench.logged("s3cr3t") == 0)
  }

  @Test func aRefusedRecordGoesToErrorsBeforeTheDrainEnds() throws {
    engine.receiver.withLock { $0 = { $0.body == Bytes("Item 2".utf8) ? 422 : 200 } }
    let sinks = try bench.start(bench.file(from: ["errors"]), bench.webhook("body: '{{ .title }}'"))
    try store.add(1...3)
    #expect(try !sinks.drain() && bench.ids() == [1])
    #expect(bodies == ["Item 1", "Item 2", "Item 3"] && engine.reports.current.map(\.error.status) == [422])
    #expect(engine.reports.current.map(\.parent) == ["2"])
  }

  @Test func aReplayLeavesTheRecordsOfALiveRunForTheRealReceiver() throws {
    _ = try VirtualRun(bench, [bench.webhook()])
    try store.add([1])
    #expect(try VirtualRun(bench, [bench.webhook()], isReplay: true).drain() == false && bodies.isEmpty)
    #expect(try VirtualRun(bench, [bench.webhook()]).drain() == true && bodies.count == 1)
    let replay = try VirtualRun(bench, [bench.webhook()], isReplay: true)
    try store.add([2])
    #expect(replay.drain() == true && bodies.count == 2)
  }

  @Test func fetchedTextStaysTextInARequest() throws {
    let keys = "headers: {Title: '{{ .title }}'}, body: {text: '{{ .title }}'}"
    let sinks = try bench.start(bench.webhook(keys, url: "http://127.0.0.1:9/send?text={{ .title }}"))
    try store.add([1]) { _ in "a&\"\nb" }
    #expect(sinks.drain() && bodies == [#"{"text":"a&\"\nb"}"#] && engine.origins.current == ["http://127.0.0.1:9"])
    let request = try #require(engine.requests.current.first)
    #expect(request.url == "http://127.0.0.1:9/send?text=a%26%22%0Ab" && request.headers["Title"] == "a&\" b")
  }

  @Test func anAddressThatARecordChoosesIsNotTrusted() throws {
    let sinks = try bench.start(bench.webhook(url: "{{ .title }}"))
    try store.add([1]) { _ in "http://127.0.0.1:9/" }
    #expect(sinks.drain() && bodies.count == 1 && engine.origins.current.isEmpty)
  }

  @Test func aStopDoesNotWaitForAReceiverThatNeverAnswers() throws {
    engine.receiver.withLock { $0 = { _ in nil } }
    let sinks = try bench.start(bench.webhook())
    try store.add([1])
    sinks.stop()
    engine.receiver.withLock { $0 = { _ in 200 } }
    #expect(try bench.start(bench.webhook()).drain() && bodies.count == 2)
  }

  @Test func oneNodeDeliversAndAnotherGoesOnWhereItStopped() throws {
    let first = try bench.start(bench.webhook(), node: "first")
    #expect(first.drain())
    let second = try bench.start(bench.webhook(), node: "second")
    try store.add([1, 2])
    #expect(second.drain() && first.drain())
    first.stop()
    try store.add([3])
    engine.requests.wait(atMost: patience) { $0.count >= 3 ? true : nil }
    #expect(try bodies.map { try JSON(parsing: $0).id } == [1, 2, 3])
  }
}
