import Commands
import Configuration
import Control
import Delivery
import Platform
@_exported import StandardPlugins

/// A configuration that runs inside this program. It never exits, handles a signal or prints by itself.
///
/// Several can run in one process, if each has its own state.
public final class EmbeddedScheduler: SchedulerConnection {
  /// The sink in whose name records are stored and consumers are kept. No sink in a file can have a space in its name.
  private static let sinkName = "embedding program"

  private let configuration: Configuration
  private let names: ReadableNames
  private let log: Log
  /// The configuration's file, by which commands such as `scheduler status` find this run.
  private let path: String?
  private let link = EngineLink()
  private let subscriptions = RecordSubscriptions()
  /// Its lock is held for the whole of a start or a stop.
  private let running = Locked<RunningScheduler?>(nil)

  /// Loads a configuration's file. Nothing is opened or polled before `start()`.
  /// - Parameters:
  ///   - plugins: source plugins of your own. The standard ones are always there.
  ///   - sinks: kinds of sink of your own.
  ///   - log: takes each line of the log, on any thread.
  public convenience init(
    file: String, plugins: [any SourcePlugin.Type] = [], sinks: [any SinkPlugin.Type] = [],
    log: @escaping @Sendable (String) -> Void = { _ in }
  ) throws(SchedulerError) {
    try self.init(path: file, plugins: plugins, sinks: sinks, log: log) { loader throws(Diagnostics) in
      try loader.load(path: file)
    }
  }

  /// Loads a configuration as if it were the `plugins.yaml` of a folder, where its state and relative paths then are.
  public convenience init(
    yaml: String, folder: String, plugins: [any SourcePlugin.Type] = [], sinks: [any SinkPlugin.Type] = [],
    log: @escaping @Sendable (String) -> Void = { _ in }
  ) throws(SchedulerError) {
    try self.init(path: nil, plugins: plugins, sinks: sinks, log: log) { loader throws(Diagnostics) in
      try loader.load(text: yaml, path: Path.join(folder, "plugins.yaml"))
    }
  }

  private init(
    path: String?, plugins: [any SourcePlugin.Type], sinks: [any SinkPlugin.Type],
    log: @escaping @Sendable (String) -> Void,
    load: (ConfigurationLoader) throws(Diagnostics) -> Configuration
  ) throws(SchedulerError) {
    let own = plugins.filter { plugin in !standardPlugins.contains { $0 == plugin } }
    let types = (standardPlugins + own).preferringOwnPlugins.map { PluginType($0) }
    var configuration: Configuration
    do {
      configuration = try load(
        ConfigurationLoader(plugins: types, sinks: standardSinks.adding(sinks), environment: processVariables))
    } catch {
      throw SchedulerError(.configuration, error.description)
    }
    names = ReadableNames(of: configuration)
    let ownSink = SinkDefinition(name: Self.sinkName, from: names.all.sorted())
    // A file without sinks is given one for standard output. It is the only kind that has no fingerprint of its own.
    configuration.sinks.removeAll { $0.fingerprint == ownSink.fingerprint }
    configuration.sinks.append(ownSink)
    self.configuration = configuration
    self.path = path.map(Path.absolute)
    self.log = Log(secrets: Secrets(configuration.secrets), write: log)
  }

  /// A subscription keeps its scheduler alive, so there is none left to finish.
  deinit {
    guard let scheduler = running.current else { return }
    // The last reference may be let go on one of the threads that a stop waits for.
    try? startThread(named: "stop") { scheduler.stop() }
  }

  /// Opens and locks the state, starts the sinks, and begins to poll.
  public func start() async throws(SchedulerError) {
    try await onOwnThread { [self] () throws(SchedulerError) in
      try running.withLock { running throws(SchedulerError) in
        guard !link.isEnding else { throw .stopped }
        guard running == nil else { throw SchedulerError(.badRequest, "start() has been called already") }
        running = try startEngine()
      }
    }
  }

  /// Stores what is under way, finishes every subscription, and frees the threads and the state's lock.
  ///
  /// Subscribers have a second to take the records that they have not had yet.
  public func stop() async {
    @Sendable func work() {
      running.withLock { running in
        let outcome = running.take()?.stop {
          link.end()
          subscriptions.waitUntilEnded()
          subscriptions.finish()
        }
        if outcome == .stateDoesNotAnswer {
          log.error("the state does not answer; what was under way will be done again at the next start")
        }
        link.end()
        subscriptions.finish()
      }
    }
    do throws(SchedulerError) { try await onOwnThread(work) } catch { work() }
  }

  public func records(_ query: RecordQuery) -> AnyPublisher<Record, SchedulerError> {
    subscriptions.publisher(for: query) { [self] in JournalSource($0, names: names, link: link, keeping: self) }
  }

  public func set(_ input: String, to value: JSON) async throws(SchedulerError) {
    _ = try await submit(SetRequest(input: input, value: value))
  }

  public func fetch(_ feed: String, each: JSON?) async throws(SchedulerError) {
    _ = try await submit(FetchRequest(feed: feed, each: each))
  }

  public func status(feed: String?) async throws(SchedulerError) -> JSON {
    var status = try await submit(StatusRequest(feed: feed))
    if var sinks = status["sinks"]?.object {
      sinks[Self.sinkName] = .none
      status["sinks"] = .object(sinks)
    }
    return .object(status)
  }

  public func ack(_ seq: Int, consumer: String?) async throws(SchedulerError) {
    let request = try AckRequest(seq: seq).checked()
    let consumer = Consumer(name: try subscriptions.consumer(consumer), sink: Self.sinkName)
    try await onOwnThread { [link] () throws(SchedulerError) in try link.ack(request.seq, of: consumer) }
  }

  private func startEngine() throws(SchedulerError) -> RunningScheduler {
    for notice in configuration.notices { log.info(notice) }
    var options = RunningScheduler.Options()
    options.privateSocketFor = path
    let scheduler: RunningScheduler
    do { scheduler = try RunningScheduler(configuration, log: log, options: options) } catch {
      throw SchedulerError(.unavailable, log.secrets.masked(error.description))
    }
    link.open(scheduler.context(forClientsOf: Self.sinkName))
    subscriptions.waitUntilOpened()
    do { try scheduler.start() } catch {
      link.end()
      subscriptions.finish()
      throw SchedulerError(.unavailable, log.secrets.masked(error.description))
    }
    return scheduler
  }

  private func submit(_ request: some ControlRequest) async throws(SchedulerError) -> JSONObject {
    let request: any ControlRequest = try request.checked()
    return try await onOwnThread { [self] () throws(SchedulerError) in
      let context = try link.context()
      subscriptions.waitUntilOpened()
      return try link.submit(request, in: context)
    }
  }
}
