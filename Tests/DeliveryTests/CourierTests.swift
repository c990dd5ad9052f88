import Configuration
import Expressions
import Glibc
import Platform
import Store
import Testing

@testable import Delivery

struct CourierTests {
  let bench: Bench
  var store: SQLiteStore { bench.store }
  var engine: FakeEngine { bench.engine }
  var bodies: [String] { engine.requests.current.map { ($0.body ?? []).text } }

  init() throws { bench = try Bench() }

  func webhook(url: Setting = .value("http://127.0.0.1:9/hooks/s3cr3t"), _ more: (key: String, value: Setting)...)
    -> SinkDefinition
  {
    SinkDefinition(name: "hook", kind: .webhook(.mapping([("url", url)] + more), timeout: patience), from: ["a"])
  }

  func command(_ words: Setting..., timeout: Duration = patience) throws -> SinkDefinition {
    let setting = Setting.mapping([("command", .list(words)), ("env", .mapping([("ID", try .text("{{ .id }}"))]))])
    return SinkDefinition(name: "run", kind: .exec(setting, folder: bench.folder.path, timeout: timeout), from: ["a"])
  }

  @Test func aWebhookDeliversInOrderThroughAnOutageAndARestartWithOneKeyForEachRecord() throws {
    engine.receiver.withLock { $0 = { _ in 503 } }
    let first = try bench.start(webhook())
    try store.add([1, 2])
    #expect(!first.drain())
    first.stop()
    engine.receiver.withLock { $0 = { _ in 204 } }
    #expect(try bench.start(webhook()).drain())
    let ids = try bodies.map { try JSON(parsing: $0).id }
    #expect(ids.count > 2 && ids.drop { $0 == 1 } == [2])
    #expect(Set(engine.requests.current.compactMap { $0.headers["Idempotency-Key"] }).count == 2)
    #expect(bench.logged("HTTP 503") == 1 && bench.logged("s3cr3t") == 0)
  }

  @Test func aRefusedRecordGoesToErrorsBeforeTheDrainEnds() throws {
    engine.receiver.withLock { $0 = { $0.body == Bytes("Item 2".utf8) ? 422 : 200 } }
    let sinks = try bench.start(bench.file(from: ["errors"]), webhook(("body", .text("{{ .title }}"))))
    try store.add(1...3)
    #expect(try !sinks.drain() && bench.ids() == [1])
    #expect(bodies == ["Item 1", "Item 2", "Item 3"] && engine.reports.current.map(\.status) == [422])
  }

  @Test func fetchedTextStaysTextInARequest() throws {
    let title = try Setting.text("{{ .title }}")
    let url = Setting.template(try Template("http://127.0.0.1:9/send?text={{ .title }}"), .url)
    let sinks = try bench.start(
      webhook(url: url, ("headers", .mapping([("Title", title)])), ("body", .mapping([("text", title)]))))
    try store.add([1]) { _ in "a&\"\nb" }
    #expect(sinks.drain() && bodies == [#"{"text":"a&\"\nb"}"#] && engine.origins.current == ["http://127.0.0.1:9"])
    let request = try #require(engine.requests.current.first)
    #expect(request.url == "http://127.0.0.1:9/send?text=a%26%22%0Ab" && request.headers["Title"] == "a&\" b")
  }

  @Test func anAddressThatARecordChoosesIsNotTrusted() throws {
    let sinks = try bench.start(webhook(url: .template(Template("{{ .title }}"), .url)))
    try store.add([1]) { _ in "http://127.0.0.1:9/" }
    #expect(sinks.drain() && bodies.count == 1 && engine.origins.current.isEmpty)
  }

  @Test func aStopDoesNotWaitForAReceiverThatNeverAnswers() throws {
    engine.receiver.withLock { $0 = { _ in nil } }
    let sinks = try bench.start(webhook())
    try store.add([1])
    sinks.stop()
    engine.receiver.withLock { $0 = { _ in 200 } }
    #expect(try bench.start(webhook()).drain() && bodies.count == 2)
  }

  @Test func oneNodeDeliversAndAnotherGoesOnWhereItStopped() throws {
    let first = try bench.start(webhook(), node: "first")
    #expect(first.drain())
    let second = try bench.start(webhook(), node: "second")
    try store.add([1, 2])
    #expect(second.drain() && first.drain())
    first.stop()
    try store.add([3])
    engine.requests.wait(atMost: patience) { $0.count >= 3 ? true : nil }
    #expect(try bodies.map { try JSON(parsing: $0).id } == [1, 2, 3])
  }

  @Test func aCommandGetsTheRecordOnItsInputAndTemplatesAsWholeWords() throws {
    let script = Setting.value(#"cat >> out; echo "$ID $1" >> words"#)
    let sinks = try bench.start(command(.value("sh"), .value("-c"), script, .value("sh"), .text("{{ .title }}")))
    try store.add([1, 2]) { _ in "$(id); x" }
    #expect(try sinks.drain() && bench.ids() == [1, 2] && bench.folder.read("words") == "1 $(id); x\n2 $(id); x\n")
  }

  @Test func aCommandThatFailsThreeTimesCostsThatRecord() throws {
    let script = Setting.value(#"echo $ID >> out; [ $ID = 2 ] || { echo no luck >&2; exit 3; }"#)
    let sinks = try bench.start(command(.value("sh"), .value("-c"), script))
    try store.add([1, 2])
    #expect(try !sinks.drain() && bench.folder.read("out") == "1\n1\n1\n2\n")
    #expect(engine.reports.current.map { $0.message.has("no luck") } == [true])
  }

  @Test func aCommandThatHangsIsEnded() throws {
    let sinks = try bench.start(command(.value("sleep"), .value("60"), timeout: .milliseconds(50)))
    try store.add([1])
    #expect(!sinks.drain() && engine.reports.current.map(\.kind) == [.timeout])
  }

  @Test func aCommandThatIsMissingLosesNoRecord() throws {
    let sinks = try bench.start(command(.value("./later")))
    try store.add([1])
    #expect(!sinks.drain() && engine.reports.current.isEmpty)
    symlink("/bin/true", bench.folder["later"])
    #expect(bench.waitForLog("run: works again"))
  }
}
