import Configuration
import Expressions
import Hashing
import Platform
import Store
import Streams
import TestSupport
import Testing

/// A stream graph on a real store, with the test in the engine's place: it moves the time and answers the calls.
///
/// The configuration has the feeds `a`, `b`, `c` and `keyed` (optional), the input `q`, and the plugin `service`.
final class Bench: StreamHost {
  final class Call: Cancellable {
    let source: PluginUse
    let record: Record
    let memory: Bytes
    let finish: (CallResult) -> Void
    var isOpen = true

    init(_ source: PluginUse, _ record: Record, _ memory: Bytes, _ finish: @escaping (CallResult) -> Void) {
      self.source = source
      self.record = record
      self.memory = memory
      self.finish = finish
    }

    func cancel() { isOpen = false }
  }

  /// 2026-03-01T00:00:00Z
  static let start = Instant(unixSeconds: 1_772_323_200)

  var now = start
  var hasRoom = true
  var hasReloaded = false
  var isOnce = false
  /// The file's `state.maxSize`, from the next edit on.
  var maxStateSize = 1 << 30
  var ownsFeeds = true
  /// How long each record takes that leaves one of these streams. It makes a stream slow without slowing the test.
  var costs: [String: Duration] = [:]
  /// How many values or waiting groups a step may hold in memory, from the next edit or restart on.
  var valuesInMemory: Int
  var afterEachTurn: () -> Void = {}
  let uptimeClock = VirtualScheduler()
  let store: CountingStore
  let log: Log
  let notices = Locked<[String]>([])
  private(set) var bufferedStore: BufferedStore
  private(set) lazy var graph = StreamGraph(host: self)
  private(set) var calls: [Call] = []
  private(set) var errors: [String] = []
  private var emitted: [Record] = []
  private(set) var configuration = Configuration()

  init(_ streams: String, valuesInMemory: Int = RecentValues.capacity) throws {
    self.valuesInMemory = valuesInMemory
    store = CountingStore(try SQLiteStore.temporary())
    bufferedStore = BufferedStore(store: store)
    log = Log { [notices] line in notices.withLock { $0.append(line) } }
    try edit(streams)
  }

  /// One stream `s` from the feed `a`.
  convenience init(steps: String) throws { try self.init("s: {from: a, steps: [\(steps)]}") }

  var openCalls: [Call] { calls.filter(\.isOpen) }

  var scheduler: any Scheduler { uptimeClock }

  func owns(feed: String, each: JSON?) -> Bool { ownsFeeds }

  /// An edit while the program runs.
  func reload(_ streams: String) throws {
    hasReloaded = true
    try edit(streams)
  }

  /// Applies a configuration. Unless there has been a reload, it counts as an edit between two runs.
  func edit(_ streams: String, environment: [String: String] = ["KEY": "k"], isMine: (String) -> Bool = { _ in true })
    throws
  {
    configuration = try load(streams, environment: environment)
    configure(isMine: isMine)
  }

  private func configure(isMine: (String) -> Bool) {
    RecentValues.$capacity.withValue(valuesInMemory) {
      GroupSummaries.$capacity.withValue(valuesInMemory) { graph.configure(configuration, isMine: isMine) }
    }
  }

  func load(_ streams: String, environment: [String: String] = ["KEY": "k"]) throws -> Configuration {
    let text = """
      inputs: {q: null}
      feeds: {a: {plugin: service}, b: {plugin: service}, c: {plugin: service}, keyed: {plugin: service, optional: true, replaceError: {title: "${KEY}"}}}
      streams: {\(streams)}
      """
    let loader = ConfigurationLoader(plugins: [PluginType(Service.self)], environment: environment)
    var configuration = try loader.load(text: text, path: "/nowhere/plugins.yaml")
    configuration.state.maxSize = maxStateSize
    return configuration
  }

  /// Sends a record for each value, which is its id and its `data.n`, as one event.
  func send(_ values: JSON..., from name: String = "a") { send(values, from: name) }

  func send(_ values: [JSON], from name: String = "a") {
    deliver(values, from: name)
    fireDueTimers()
  }

  /// Sends the records, and does nothing else.
  func deliver(_ values: [JSON], from name: String = "a", change: Change = .added) {
    for value in values {
      graph.send(record(value, from: name).with(change), from: name)
    }
  }

  func record(_ value: JSON, from name: String = "a") -> Record {
    let item = Item(kind: "item", id: value.text ?? "", data: [name == "q" ? "q" : "n": value])
    return Record(item, feed: name, plugin: "service", fetchedAt: now.iso8601Milliseconds)
  }

  /// Gives one backlog a turn, once it has rested.
  func takeTurn() {
    uptimeClock.skip(by: .seconds(60))
    graph.fireDeadlines(limit: 0)
  }

  /// Empties the backlogs and fires the timers that are due.
  func fireDueTimers() {
    repeat {
      while graph.hasBacklog {
        takeTurn()
        afterEachTurn()
      }
      graph.fireDeadlines(limit: 1)
    } while graph.hasBacklog || graph.nextDeadline.map({ $0 <= now }) == true
  }

  func stepClock(by step: Duration) {
    now += step
    graph.clockStepped(by: step)
  }

  /// Moves the time on, stopping at each deadline.
  func advance(_ seconds: Int, beforeEachMove: () -> Void = {}) {
    let end = now + .seconds(seconds)
    repeat {
      beforeEachMove()
      now = max(now, min(graph.nextDeadline ?? end, end))
      fireDueTimers()
    } while now < end
  }

  /// Answers a call, by default the oldest, with an item for each id. `x=2` is a later version of `x`.
  func answer(_ call: Call? = nil, with ids: [String], failure: FetchError? = nil) {
    guard let call = call ?? openCalls.first else { return errors.append("there is no call to answer") }
    var result = CallResult()
    (result.failure, result.memory) = (failure, Bytes(ids.joined().utf8))
    result.items = ids.map { text in
      let id = String(text.prefix { $0 != "=" })
      let item = Item(kind: "item", id: id, data: ["n": JSON(text.utf8.count)])
      var record = Record(item, feed: "a", plugin: "service", fetchedAt: now.iso8601Milliseconds)
      record[extra: .parent] = .string(call.record.id)
      return HashedRecord(record, id: Digest(of: id), watched: Digest(of: text))
    }
    call.isOpen = false
    call.finish(result)
    fireDueTimers()
  }

  func commit() throws {
    try store.commit(bufferedStore.seal(time: now.unixMilliseconds))
    bufferedStore.committed()
  }

  /// Has the store drop the rows that have expired.
  func sweep() throws {
    try commit()
    _ = try store.trim(before: 0, maxBytes: 1 << 30, floor: 0, now: now.unixMilliseconds)
    crash()
  }

  /// Loses all that was not committed, and starts again from the store.
  func crash(savingMeanwhile edited: Configuration? = nil) {
    graph.cancel()
    configuration = edited ?? configuration
    hasReloaded = false
    bufferedStore = BufferedStore(store: store)
    graph = StreamGraph(host: self)
    configure { _ in true }
  }

  func restart() throws {
    try commit()
    crash()
  }

  func journal() throws -> [String] {
    try store.read(after: 0, streams: nil, maxBytes: 1 << 30).entries.map { "\($0.stream) \(Array($0.body).text)" }
  }

  /// Expects what jq's `expression` makes of each record that has come out since the last look.
  func expect(_ expression: String, _ wanted: [JSON], at place: SourceLocation = #_sourceLocation) throws {
    let expression = try Expression(expression)
    let found = try exchange(&emitted, with: []).map { try expression.first($0.json, in: Scope(now: 0)) }
    same(found, wanted, at: place)
  }

  func emit(_ record: Record, on stream: String) {
    var record = record
    record[.stream] = .string(stream)
    emitted.append(record)
    uptimeClock.skip(by: costs[stream] ?? .zero)
    bufferedStore.append(stream: stream, body: record.journalBody)
  }

  func report(_ error: FetchError, stream: String, record: Record) {
    errors.append("\(stream) \(record.id) \(error.kind)")
    bufferedStore.append(stream: "errors", body: Bytes("\(stream) \(record.id) \(error)".utf8))
  }

  func call(
    _ source: PluginUse, for record: Record, stream: String, memory: Bytes, then finish: @escaping (CallResult) -> Void
  ) -> any Cancellable {
    let call = Call(source, record, memory, finish)
    calls.append(call)
    return call
  }
}

/// A store that counts its reads, each of which would be a round trip to PostgreSQL.
final class CountingStore: ForwardingStore {
  let inner: any Store
  let reads = Locked(0)

  init(_ inner: any Store) { self.inner = inner }

  func rows(of owner: Owner, keys: [Bytes]) throws(StoreError) -> [Row?] {
    reads.withLock { $0 += 1 }
    return try inner.rows(of: owner, keys: keys)
  }

  func scan(_ owner: Owner, after key: Bytes?, limit: Int) throws(StoreError) -> [(key: Bytes, row: Row)] {
    reads.withLock { $0 += 1 }
    return try inner.scan(owner, after: key, limit: limit)
  }
}

/// The plugin that the test configurations name. The bench answers in its place.
private struct Service: SourcePlugin {
  struct Options: PluginOptions {}

  static let name = "service"
  static let summary = "Nothing"

  init(options: Options) {}

  func publisher(in context: PollContext) -> some Publisher<Page, FetchError> { Empty() }
}

func same<Value: Equatable>(_ found: Value, _ wanted: Value, at place: SourceLocation = #_sourceLocation) {
  #expect(found == wanted, sourceLocation: place)
}
