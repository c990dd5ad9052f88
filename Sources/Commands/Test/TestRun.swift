import Configuration
import Control
import Delivery
import Engine
import Glibc
import Platform
import Store
import Transport

/// Runs one test: the real engine, on a virtual clock and a state that is thrown away.
struct TestRun {
  private let test: TestFile.Test
  private var configuration: Configuration
  private let clock: VirtualScheduler
  private let activity = PluginActivity()
  private let requests = Locked<[String]>([])

  init(of test: TestFile.Test, on configuration: Configuration) {
    self.test = test
    self.configuration = configuration
    clock = VirtualScheduler(now: test.start)
    let names = test.expectations.map(\.stream) + [BuiltInStream.errors]
    self.configuration.sinks = [SinkDefinition(name: "test", from: names)]
    self.configuration = activity.watching(self.configuration)
  }

  /// Returns the lines that say how the records differ from those expected.
  func run() throws(Exit) -> [String] {
    var emitted: [String: [Difference.Emitted]] = [:]
    do throws(StoreError) {
      let store = try SQLiteStore.temporary()
      defer { store.close() }
      play(on: store)
      try store.forEachEntry { entry in
        let time = Duration.milliseconds(entry.time - test.start.unixMilliseconds)
        emitted[entry.stream, default: []].append((time, (try? entry.record()) ?? .null))
      }
    } catch {
      throw .failure(error.description)
    }
    var lines = test.expectations.flatMap {
      Difference(stream: $0.stream, expected: $0.records, emitted: emitted[$0.stream] ?? []).lines
    }
    if !test.expectations.contains(where: { $0.stream == BuiltInStream.errors }) {
      lines += (emitted[BuiltInStream.errors] ?? []).prefix(5).map {
        "an error that `expect` does not list, at \($0.at.readable): \($0.record["feed"].text ?? ""): \($0.record["data"]["message"].text ?? "")"
      }
    }
    let made = requests.current
    if let wanted = test.requests, !made.elementsEqual(wanted, by: Script.fits) {
      lines.append(
        "expected \(counted(wanted.count, "request")), with \(wanted.joined(separator: ", ")); got \(made.count):")
      lines += made.prefix(12).map { "  " + $0 }
    }
    return lines.map(Secrets(configuration.secrets).masked)
  }

  private func play(on store: any Store) {
    let secrets = Secrets(configuration.secrets)
    let script = Script(
      replies: test.replies, clock: clock, requests: requests,
      fallback: test.replay.map { ReplayTransport(folder: $0, secrets: secrets) })
    var runtime = Runtime(store: store, transport: script, scheduler: clock, log: Log(secrets: secrets) { _ in })
    runtime.isReplay = true
    runtime.cacheFolder = Scratch.newCacheFolder
    defer { Files.removeTree(runtime.cacheFolder) }
    let engine = Engine(runtime)
    engine.start(configuration)
    for (time, input, value) in test.inputValues {
      clock.schedule(after: time) { engine.submit(SetRequest(input: input, value: value)) { _ in } }
    }
    finishRealWork()
    while let step = clock.timeToNextAlarm, clock.uptime + step <= test.span {
      clock.advance(by: step)
      finishRealWork()
    }
    engine.stop { _ in }
    clock.runUntilIdle()
  }

  /// Waits for plugins that read a file or run a program. That takes real time, during which virtual time must not move.
  private func finishRealWork() {
    clock.runUntilIdle()
    let deadline = SystemClock.monotonic.now + .seconds(60)
    while activity.isUnderWay && SystemClock.monotonic.now < deadline {
      usleep(500)
      clock.runUntilIdle()
    }
  }

  /// Answers with the latest reply that fits the URL.
  private struct Script: HTTPTransport {
    let replies: [TestFile.Reply]
    let clock: VirtualScheduler
    let requests: Locked<[String]>
    let fallback: (any HTTPTransport)?

    static func fits(_ url: String, part: String) -> Bool {
      part.isEmpty || url.contains(part) || WebAddress.decode(url).contains(part)
    }

    func start(_ exchange: Exchange, then: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void)
      -> @Sendable () -> Void
    {
      requests.withLock { $0.append(exchange.url) }
      let fitting = replies.filter { $0.at <= clock.uptime && Self.fits(exchange.url, part: $0.url) }
      guard let reply = fitting.max(by: { ($0.at, $0.url.count) < ($1.at, $1.url.count) }) else {
        if let fallback { return fallback.start(exchange, then: then) }
        then(.failure(FetchError(.plugin, "the test has no reply for \(exchange.method) \(exchange.url)")))
        return {}
      }
      let result: Result<HTTPReply, FetchError> =
        reply.delay < exchange.timeout
        ? .success(HTTPReply(status: reply.status, headers: reply.headers, body: reply.body, url: exchange.url))
        : .failure(FetchError(.timeout, "no reply within \(exchange.timeout.readable)"))
      // A reply takes a moment at least, or a long poll would keep the clock from ever moving.
      let alarm = clock.schedule(after: max(min(reply.delay, exchange.timeout), .microseconds(1))) { then(result) }
      return { alarm.cancel() }
    }
  }
}
