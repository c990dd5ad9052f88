import Configuration
import Control
import Expressions
import Glibc
import Hashing
import Platform
import SocketSink
import StandardPlugins
import Store
import TestSupport
import Testing

@testable import Delivery

/// How long a test waits for another thread before it fails.
let patience = Duration.seconds(20)

/// Sinks over a real state folder, with a stand-in for the engine.
final class Bench {
  let folder: TemporaryFolder
  let store: SQLiteStore
  let engine: FakeEngine
  let lines = Locked<[String]>([])
  let threads = SinkThreads()
  var logLevel = Log.Level.info
  private var sets: [SinkSet] = []

  init() throws {
    signal(SIGPIPE, SIG_IGN)
    folder = try TemporaryFolder()
    store = try SQLiteStore(folder: folder["state"])
    engine = FakeEngine(store: store)
  }

  deinit { for set in sets { set.stop() } }

  var log: Log { Log(level: logLevel) { [lines] line in lines.withLock { $0.append(line) } } }

  @discardableResult
  func start(
    _ sinks: SinkDefinition..., isOnce: Bool = false, node: String? = nil, output: Int32 = -1,
    onClosedOutput: @escaping @Sendable () -> Void = {}
  ) throws -> SinkSet {
    let set = unstartedSinks(isOnce: isOnce, node: node, output: output, onClosedOutput: onClosedOutput)
    try set.configure(Configuration(sinks))
    return set
  }

  func unstartedSinks(
    isOnce: Bool = false, node: String? = nil, output: Int32 = -1, onClosedOutput: @escaping @Sendable () -> Void = {}
  ) -> SinkSet {
    var runtime = SinkRuntime(store: store, engine: engine, log: log, makeScheduler: threads.makeScheduler)
    runtime.isOnce = isOnce
    runtime.node = node
    runtime.standardOutput = output
    runtime.onClosedOutput = onClosedOutput
    let set = SinkSet(runtime)
    sets.append(set)
    return set
  }

  /// The sink that these keys of YAML describe.
  func sink(_ name: String, _ keys: String, from: [String] = ["a"]) throws -> SinkDefinition {
    let loader = ConfigurationLoader(plugins: [], sinks: standardSinks, environment: [:])
    var sink = try loader.load(text: "sinks: {\(name): {\(keys)}}", path: folder["plugins.yaml"]).sinks[0]
    sink.from = from
    return sink
  }

  func file(_ name: String = "out", _ keys: String = "", from: [String] = ["a"]) throws -> SinkDefinition {
    try sink(name, "type: file, path: '\(name)', \(keys)", from: from)
  }

  func webhook(_ keys: String = "", url: String = "http://127.0.0.1:9/hooks/s3cr3t") throws -> SinkDefinition {
    try sink("hook", "type: webhook, url: '\(url)', \(keys)")
  }

  func socket(_ name: String = "bus", mode: UInt32 = 0o600, from: [String] = ["a", "b"]) -> SinkDefinition {
    let keys = "type: socket, path: '\(name)', mode: \(String(mode, radix: 8))"
    do { return try sink(name, keys, from: from) } catch { preconditionFailure("\(error)") }
  }

  func connect(_ name: String = "bus") throws -> SocketClient {
    try SocketClient(path: folder[name], timeout: patience)
  }

  func records(in name: String = "out") throws -> [JSON] {
    try folder.read(name).split(separator: "\n").map { try JSON(parsing: String($0)) }
  }

  func ids(in name: String = "out") throws -> [Int] { try records(in: name).map(\.id) }

  func logged(_ words: String) -> Int { lines.current.count { $0.has(words) } }

  func waitForLog(_ words: String) -> Bool {
    lines.wait(atMost: patience) { $0.contains { $0.has(words) } ? true : nil } ?? false
  }
}

/// An engine that notes what it is asked, and answers a webhook with what a test says.
final class FakeEngine: EngineControl {
  let store: any Store
  let inputs = Locked<JSONObject>([:])
  let reports = Locked<[SinkErrorReport]>([])
  /// Each as `hook: failing` or `hook: ok`.
  let health = Locked<[String]>([])
  let requests = Locked<[HTTPRequest]>([])
  let origins = Locked<[String]>([])
  let areCallsStopped = Locked(false)
  let pauses = Locked<[String?]>([])
  /// A nil status is never answered.
  let receiver = Locked<@Sendable (HTTPRequest) -> Int?> { _ in 200 }
  /// The reply after redirects, in place of the usual one.
  let finalReply = Locked<HTTPReply?>(nil)

  init(store: any Store) { self.store = store }

  func submit(_ request: any ControlRequest, then answer: @escaping @Sendable (ControlReply) -> Void) {
    switch request {
    case let set as SetRequest:
      inputs.withLock { $0[set.input] = set.value }
      answer(set.input == "nope" ? .failure(.badRequest("there is no input nope")) : .success([:]))
    case let fetch as FetchRequest:
      answer(fetch.feed == "a" ? .success([:]) : .failure(.badRequest("there is no feed \(fetch.feed)")))
    default: answer(.success(["feeds": ["a": ["polls": 1]]]))
    }
  }

  func report(_ report: any SinkReport, then answer: @escaping @Sendable () -> Void) {
    if let report = report as? SinkHealthReport {
      health.withLock { $0.append("\(report.sink): \(report.isFailing ? "failing" : "ok")") }
    }
    guard let report = report as? SinkErrorReport else { return answer() }
    reports.withLock { $0.append(report) }
    try? store.add([reports.current.count], to: BuiltInStream.errors)
    answer()
  }

  func send(
    _ request: HTTPRequest, policy: RequestPolicy,
    then answer: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void
  ) -> @Sendable () -> Void {
    origins.withLock { $0 = policy.namedOrigins }
    let status = receiver.current(request)
    requests.withLock { $0.append(request) }
    if let status {
      let reply = HTTPReply(status: status, body: Bytes("at \(request.url)".utf8), url: request.url)
      answer(.success(finalReply.current ?? reply))
    }
    return {}
  }

  func pausePolling(because reason: String?, stopsCalls: Bool) {
    pauses.withLock { $0.append(reason) }
    areCallsStopped.withLock { $0 = stopsCalls }
  }
}

extension Store {
  /// Commits a record for each id.
  func add(
    _ ids: some Sequence<Int>, to stream: String = "a", at time: Instant = .now,
    title: (Int) -> String = { "Item \($0)" }
  ) throws {
    var batch = Batch(time: time.unixMilliseconds)
    for id in ids {
      var record = Record(
        Item(kind: "item", id: "\(id)", data: ["n": JSON(id)]), feed: stream, plugin: "values",
        fetchedAt: "2026-03-01T09:00:00.120Z")
      record[.title] = .string(title(id))
      batch.entries.append((stream, record.journalBody))
    }
    try commit(batch)
  }

  func trimAll() throws { try trim(before: .max, maxBytes: 1 << 30, floor: head(), now: 0) }
}

extension Configuration {
  init(_ sinks: [SinkDefinition]) {
    self.init()
    self.sinks = sinks
  }
}

extension SocketClient {
  func take(_ count: Int) throws -> [JSON] { try (0..<count).map { _ in try read() ?? .null } }
  func ids(_ count: Int) throws -> [Int] { try take(count).map(\.id) }

  func subscribed(_ keys: JSONObject = [:]) throws -> SocketClient {
    var request = keys
    request["op"] = "subscribe"
    let reply = try ask(.object(request))
    guard reply["op"] == "subscribed" else { throw SinkError(reply.description) }
    return self
  }
}

extension JSON {
  /// A record's id as a number; -1 for any other line.
  var id: Int { self["id"].string.flatMap(Int.init) ?? -1 }
}

extension String {
  func has(_ words: String) -> Bool { Bytes(utf8).firstIndex(ofRun: Bytes(words.utf8)) != nil }
}

extension SinkSet {
  /// Blocks until every sink has reached the head or is broken, and says whether all was delivered.
  func drain() -> Bool {
    let outcome = Locked<Bool?>(nil)
    drain { isDelivered in outcome.withLock { $0 = isDelivered } }
    guard let isDelivered = outcome.wait(atMost: patience * 2, for: { $0 }) else {
      Issue.record("the drain did not end")
      return false
    }
    return isDelivered
  }
}

func append(_ text: String, to path: String) throws {
  let descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0o600)
  defer { close(descriptor) }
  try Files.write(Bytes(text.utf8), to: descriptor, named: path)
}
