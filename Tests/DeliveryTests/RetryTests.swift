import Configuration
import Platform
import StandardPlugins
import Store
import Testing

@testable import Delivery

extension Bench {
  /// A webhook whose body is the record's id.
  func idHook(_ name: String = "hook", _ keys: String = "", from: [String] = ["a"]) throws -> SinkDefinition {
    try sink(name, "type: webhook, url: 'http://127.0.0.1:9/', body: '{{ .id }}', \(keys)", from: from)
  }

  /// The ids that have been posted, one after another.
  var posted: String { engine.requests.current.map { ($0.body ?? []).text }.joined() }

  func refuse(_ ids: String) {
    engine.receiver.withLock { $0 = { ids.has(($0.body ?? []).text) ? 422 : 200 } }
  }
}

extension VirtualRun {
  func status(of sink: String = "hook") -> JSON { sinks.status(head: 0)[sink] }
}

struct RetryTests {
  let bench: Bench

  init() throws { bench = try Bench() }

  @Test(arguments: [
    ("{}", [0, 1, 3]), ("{attempts: 1}", [0]), ("{attempts: 4, backoff: 40s}", [0, 40, 100, 160]),
    ("{for: 10s}", [0, 1, 3, 7, 10]), ("{for: 10s, attempts: 2}", [0, 1]), ("{for: 2s, attempts: 9}", [0, 1, 2]),
  ])
  func aRefusedRecordIsTriedAtTheseSeconds(retry: String, seconds: [Int]) throws {
    let run = try VirtualRun(bench, [bench.idHook("hook", "retry: \(retry)")])
    let times = Locked<[Duration]>([])
    bench.engine.receiver.withLock { [clock = run.clock] in
      $0 = { _ in
        times.withLock { $0.append(clock.uptime) }
        return 400
      }
    }
    try bench.store.add([1])
    run.clock.advance(by: .seconds(200))
    #expect(times.current == seconds.map { .seconds($0) })
    #expect(bench.engine.reports.current.count == 1 && run.status()["undeliverable"] == 1)
    #expect(bench.engine.health.current == (seconds.contains(40) ? ["hook: failing", "hook: ok"] : []))
  }

  @Test func onceLeavesALongRetryToTheNextRunWhichGoesOnCounting() throws {
    let hook = try bench.idHook("hook", "retry: {attempts: 3, backoff: 1h}")
    _ = try VirtualRun(bench, [hook])
    bench.refuse("1")
    try bench.store.add([1, 2])
    for expected in ["1", "11", "1112"] {
      #expect(try VirtualRun(bench, [hook], isOnce: true).drain() == false && bench.posted == expected)
    }
    #expect(bench.engine.reports.current.count == 1)
  }

  @Test func aTemplateThatFailsIsNotTriedAgain() throws {
    let run = try VirtualRun(bench, [bench.webhook("body: '{{ .title | tonumber }}', retry: {for: 1h}")])
    try bench.store.add([1])
    run.clock.runUntilIdle()
    #expect(bench.engine.reports.current.map(\.error.kind) == [.expression])
  }

  @Test func aSinkOfYourOwnIsMadeAnewAfterAFaultAndTakesRetry() throws {
    let loader = ConfigurationLoader(plugins: [], sinks: standardSinks.adding([OwnSink.self]), environment: [:])
    let text = "inputs: {a: 1}\nsinks: {own: {type: slack, from: a, line: '{{ .id }}', retry: {attempts: 2}}}"
    let run = try VirtualRun(bench, loader.load(text: text, path: "/plugins.yaml").sinks)
    try bench.store.add(1...3)
    run.clock.advance(by: .seconds(5))
    #expect(OwnSink.calls.current == ["init", "1", "init", "1", "2", "2", "3"])
    #expect(bench.engine.reports.current.map(\.parent) == ["2"])
  }
}

private struct OwnSink: SinkPlugin {
  static let name = "slack"
  static let summary = "Takes the place of the standard sink with its name."
  static let calls = Locked<[String]>([])

  struct Options: PluginOptions {
    @Option("The line.") var line: RecordTemplate
  }

  let options: Options

  init(options: Options, context: SinkContext) {
    self.options = options
    Self.calls.withLock { $0.append("init") }
  }

  func write(_ record: SinkRecord) throws {
    let line = try options.line.text(for: record)
    Self.calls.withLock { $0.append(line) }
    if Self.calls.current.count == 2 { throw FetchError(.network, "away") }
    if line == "2" { throw SinkRefusal("no") }
  }
}
