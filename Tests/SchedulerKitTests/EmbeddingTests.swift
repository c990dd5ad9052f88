import Platform
import SchedulerKit
import TestSupport
import Testing

@Suite struct EmbeddingTests {
  private let folder: TemporaryFolder

  init() throws { folder = try TemporaryFolder() }

  private func scheduler(_ yaml: String = "inputs: {n: 0}") throws -> EmbeddedScheduler {
    try EmbeddedScheduler(yaml: yaml, folder: folder.path)
  }

  @Test func anInputChoosesARequestWhoseRecordsAreDecoded() async throws {
    struct Hit: Decodable, Equatable { let score: Int }
    let server = try LoopbackServer()
    server.route("*") { LoopbackServer.Reply(#"[{"id": "\#($0.path)", "title": "About \#($0.path)", "score": 7}]"#) }
    let news = try scheduler(
      """
      inputs: {query: rust}
      streams:
        results: {from: query, steps: [switchToLatest: {plugin: http, with: {url: "\(server.url)/{{ .data.query }}"}}]}
      """)
    let listener = Listener(news.records())
    try await news.start()
    await listener.with(1)
    try await news.set("query", to: "swift")
    #expect(await listener.with(2).records.map(\.title) == ["About /rust", "About /swift"])
    for try await record in news.records(from: "results", last: 1).prefix(1).values {
      #expect(record.stream == "results" && record.change == .added && record == listener.records[1])
      #expect(try record.data(as: Hit.self) == Hit(score: 7))
    }
    await news.stop()
    #expect(await listener.ending() == .finished)
  }

  @Test func loadingThrowsTheMessagesOfCheck() async throws {
    let path = try folder.write("plugins.yaml", "feeds: {a: {plugin: timr}}")
    let error = await failure { _ = try EmbeddedScheduler(file: path) }
    #expect(error?.kind == .configuration)
    #expect(error?.description.contains("plugins.yaml:1:") == true)
    #expect(error?.description.contains("'timer'") == true)
    #expect(await failure { _ = try EmbeddedScheduler(file: folder["absent.yaml"]) }?.kind == .configuration)
  }

  @Test func onlyTheSinksOfTheFileRun() async throws {
    let feeds = "feeds: {a: {plugin: values, with: {items: [{id: x}]}}}\n"
    for (sinks, names) in [("sinks: {out: {type: file, path: out.ndjson}}", ["out"]), ("state: {keep: 1d}", [])] {
      let news = try scheduler(feeds + sinks)
      let listener = Listener(news.records(from: "a", after: 0))
      try await news.start()
      await listener.with(1)
      #expect(try await news.status()["sinks"].object?.keys == names)
      await news.stop()
    }
    #expect(try folder.read("out.ndjson").contains(#""id":"x""#))
  }

  @Test func aPluginOfOnesOwnIsPolledOnRequest() async throws {
    struct Counter: SourcePlugin {
      static let name = "counter"
      static let summary = "Counts its polls"
      struct Options: PluginOptions {}

      let options: Options

      func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
        let count = (context.cursor.int ?? 0) + 1
        var page = Page()
        page.items = [Item(kind: "item", id: "\(count)")]
        page.cursor = JSON(count)
        return Result<Page, FetchError>.success(page).publisher
      }
    }
    let lines = Locked<[String]>([])
    let news = try EmbeddedScheduler(
      yaml: "feeds: {a: {plugin: counter}, b: {plugin: file, with: {path: absent.json}}}", folder: folder.path,
      plugins: standardPlugins + [Counter.self], log: { line in lines.withLock { $0.append(line) } })
    let listener = Listener(news.records(from: "a"))
    let errors = Listener(news.records(from: "errors"))
    try await news.start()
    await listener.with(1)
    try await news.fetch("a")
    #expect(await listener.with(2).records.map(\.id) == ["1", "2"])
    #expect(await errors.with(1).records.first?.feed == "b")
    await news.stop()
    #expect(lines.current.contains { $0.contains("absent.json") })
  }

  @Test func aSubscriberWithoutDemandHoldsUpNobodyAndMissesNothing() async throws {
    let news = try scheduler()
    let slow = Listener(news.records(from: "n"), demand: .max(1))
    let even = Listener(news.records(from: "n", filter: ".data.n % 2 == 0"))
    try await news.start()
    await slow.with(1)
    try await news.count(1...20)
    #expect(await even.with(11).numbers == Array(stride(from: 0, through: 20, by: 2)))
    #expect(slow.numbers == [0])
    slow.request(.unlimited)
    await news.stop()
    #expect(await slow.with(21).numbers == Array(0...20))
  }

  @Test func aConsumerGoesOnAfterItsAckInTheNextRun() async throws {
    let first = try scheduler()
    try await first.start()
    #expect(await failure { try await first.ack(1) }?.description == "ack needs a subscription with a consumer")
    let before = Listener(first.records(from: "n", consumer: "mailer"))
    await before.with(1)
    try await first.count(1...3)
    try await first.ack(await before.with(4).records[1])
    #expect(await failure { try await first.ack(999) }?.kind == .badRequest)
    await first.stop()

    let second = try scheduler()
    let after = Listener(second.records(from: "n", consumer: "mailer"))
    try await second.start()
    await second.stop()
    #expect(await after.with(2).numbers == [2, 3])
  }

  @Test func aWrongQueryFailsItsSubscriber() async throws {
    let news = try scheduler("inputs: {query: 0}")
    let unknown = await Listener(news.records(from: "quary"), demand: .none).failure()
    #expect(unknown?.description == "from: there is no feed, stream or input 'quary'; did you mean 'query'?")
    try await news.start()
    #expect(await Listener(news.records(filter: "((")).failure()?.kind == .badRequest)
    #expect(await Listener(news.records(last: -1)).failure()?.kind == .badRequest)
    #expect(await Listener(news.records(after: 999)).failure()?.kind == .stateReset)
    await news.stop()
  }

  @Test func recordsThatAreNoLongerKeptFailTheSubscriber() async throws {
    let news = try scheduler("inputs: {n: 0}\nstate: {keep: 1s}")
    try await news.start()
    try await news.count(1...5)
    let isGone = try await eventually {
      let error = await failure { for try await _ in news.records(from: "n", after: 1).first().values {} }
      if case .recordsGone(let range)? = error?.kind { return range.lowerBound == 2 } else { return false }
    }
    #expect(isGone)
    await news.stop()
  }

  @Test func callsOutOfOrderSayWhatIsWrong() async throws {
    let news = try scheduler()
    #expect(
      await failure { try await news.count(1...1) }?.description == "the scheduler is not running; call start() first")
    try await news.start()
    #expect(await failure { try await news.start() }?.description == "start() has been called already")
    #expect(await failure { try await news.set("m", to: 1) }?.kind == .badRequest)
    let rival = try scheduler()
    #expect(await failure { try await rival.start() }?.kind == .unavailable)
    await news.stop()
    await news.stop()
    #expect(await failure { try await news.fetch("a") }?.description.hasPrefix("stop() has been called") == true)
    #expect(await Listener(news.records()).ending() == .finished)
    try await rival.start()
    await rival.stop()
  }

  @Test func stopFreesEveryThread() async {
    // In a process of its own, where no other test has threads.
    await #expect(processExitsWith: .success) { try await runAndCountThreads() }
  }
}

private func runAndCountThreads() async throws {
  func threadNames() throws -> Set<String> {
    Set(try Files.list("/proc/self/task").compactMap { try? Files.read("/proc/self/task/\($0)/comm").text })
  }
  let folder = try TemporaryFolder()
  let server = try LoopbackServer()
  server.route("*", LoopbackServer.Reply(#"[{"id": 1}]"#))
  let yaml = "feeds: {a: {plugin: http, with: {url: '\(server.url)'}}}\nsinks: {out: {type: file, path: out.ndjson}}"
  let before = try threadNames().union(["loopback\n"])
  let news = try EmbeddedScheduler(file: folder.write("plugins.yaml", yaml))
  let listener = Listener(news.records())
  try await news.start()
  await listener.with(1)
  await news.stop()
  let areFreed = try await eventually { try threadNames().isSubset(of: before) }
  let left = try threadNames().subtracting(before)
  withExtendedLifetime((news, listener, server, folder)) { #expect(areFreed, "\(left)") }
}
