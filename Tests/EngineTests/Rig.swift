import Configuration
import Control
import Delivery
import Engine
import HTTPPlugin
import Platform
import Store
import Testing
import TimerPlugin
import ValuesPlugin

/// The real engine on a real SQLite store and the virtual clock, with a scripted service.
final class Rig {
  static let start = Instant(unixSeconds: 1_772_323_200)
  /// The values of `${MY_TOKEN}` and `${OTHER_TOKEN}`.
  static let secret = "s3cr3t-9f8e7d6c"
  static let otherSecret = "0th3r-1a2b3c4d5e"

  let store: FaultyStore
  let service = Service()
  let logged = Locked<[String]>([])
  private(set) var clock = VirtualScheduler(now: Rig.start)
  private(set) var engine: Engine?
  /// Whether the next process runs as with `--replay`.
  var isReplay = false
  var commitIntervalUnderLoad = Duration.zero
  private var yaml = ""
  private var readThrough = 0

  /// In the text, `$URL` stands for the service.
  init(_ yaml: String, stateFolder: String? = nil) throws {
    store = FaultyStore(try stateFolder.map { try SQLiteStore(folder: $0) } ?? SQLiteStore.temporary())
    self.yaml = yaml
  }

  /// A feed `a` over the service's `/a`.
  convenience init(with options: String = "", keys: String = "", every: String = "1h", more: String = "") throws {
    try self.init(Self.feed(with: options, keys: keys, every: every) + "\n" + more)
  }

  deinit { store.close() }

  static func feed(with options: String = "", keys: String = "", every: String = "1h") -> String {
    #"feeds: {a: {plugin: http, every: \#(every), with: {url: "$URL/a", \#(options)}, \#(keys)}}"#
  }

  static func load(_ yaml: String) throws -> Configuration {
    let plugins = [PluginType(HTTP.self), PluginType(Timer.self), PluginType(Values.self), PluginType(Numbered.self)]
    let text = "defaults: {retry: {attempts: 1}}\n" + yaml.replacing("$URL", with: "http://127.0.0.1:9")
    var configuration = try ConfigurationLoader(
      plugins: plugins, environment: ["MY_TOKEN": secret, "OTHER_TOKEN": otherSecret]
    )
    .load(text: text, path: "/nowhere/plugins.yaml")
    configuration.sinks[0].from += [BuiltInStream.errors, BuiltInStream.health]
    return configuration
  }

  func edit(_ yaml: String) throws {
    self.yaml = yaml
    try engine?.reload(Self.load(yaml))
    clock.runUntilIdle()
  }

  /// Starts a new process at the time that the last one has reached.
  func boot() -> Engine {
    clock = VirtualScheduler(now: clock.now)
    service.state.withLock { $0.clock = clock }
    let log = Log { [logged] line in logged.withLock { $0.append(line) } }
    var runtime = Runtime(store: store, transport: service, scheduler: clock, log: log)
    runtime.isReplay = isReplay
    runtime.commitIntervalUnderLoad = commitIntervalUnderLoad
    return Engine(runtime)
  }

  private func startIfStopped() throws {
    guard engine == nil else { return }
    engine = boot()
    engine?.start(try Self.load(yaml))
  }

  @discardableResult
  func run(for span: Duration = .zero) throws -> Rig {
    try startIfStopped()
    clock.advance(by: span)
    return self
  }

  func stop() {
    engine.take()?.stop { _ in }
    clock.runUntilIdle()
  }

  /// Runs this many actions, then drops the process as `kill -9` would.
  func crash(afterActions count: Int) throws {
    try startIfStopped()
    for _ in 0..<count where !clock.runNext() {
      guard let step = clock.timeToNextAlarm else { break }
      clock.skip(by: step)
    }
    engine = nil
  }

  func sleep(for span: Duration) { clock = VirtualScheduler(now: clock.now + span) }

  /// `run --once`; gives the new records.
  @discardableResult
  func once(of streams: Set<String>? = nil) throws -> [JSON] {
    let engine = boot()
    let isDone = Locked(false)
    engine.runOnce(try Self.load(yaml)) { isDone.withLock { $0 = true } }
    clock.runUntilIdle()
    while !isDone.current { clock.advance(by: try #require(clock.timeToNextAlarm)) }
    engine.stop { _ in }
    clock.runUntilIdle()
    return try take(of: streams)
  }

  /// The records since the last call; by default, without `errors` and `health`.
  func take(of streams: Set<String>? = nil) throws -> [JSON] {
    var entries: [JournalEntry] = []
    while try readThrough < store.head() {
      let slice = try store.read(after: readThrough, streams: streams, maxBytes: 1 << 20)
      entries += slice.entries.filter { streams != nil || ($0.stream != "errors" && $0.stream != "health") }
      readThrough = slice.through
    }
    return try entries.map { try $0.record() }
  }

  func ask<Answer: Sendable>(_ request: (Engine, @escaping @Sendable (Answer) -> Void) -> Void) throws -> Answer? {
    let answer = Locked<Answer?>(nil)
    request(try #require(engine)) { value in answer.withLock { $0 = value } }
    clock.runUntilIdle()
    return answer.current
  }

  /// Submits a request, and returns why it was refused, or nil if it was not.
  func refusalMessage(of request: any ControlRequest) throws -> String? {
    guard case .failure(let refusal) = try #require(try ask { $0.submit(request, then: $1) }) else { return nil }
    return refusal.description
  }

  func status() throws -> JSONObject { try #require(try ask { $0.submit(StatusRequest(), then: $1) }).get() }

  /// When each request for a path came, in seconds from the start.
  func times(of path: String = "/a") -> [Int] {
    service.requests.filter { $0.path == path }.map { $0.at.unixSeconds - Self.start.unixSeconds }
  }
}

extension [JSON] {
  /// Fields of each record, joined by spaces; `data.price` reaches inside.
  func column(_ paths: String...) -> [String] {
    map { record in
      paths.map { $0.split(separator: ".").reduce(record) { $0[String($1)] }.text ?? "null" }.joined(separator: " ")
    }
  }
}

func items(_ ids: Int...) -> JSON { items(ids) }
func items(_ ids: some Sequence<Int>) -> JSON { .array(ids.map { ["id": JSON($0), "title": "Item \($0)"] }) }
