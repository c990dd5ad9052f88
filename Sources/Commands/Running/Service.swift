import Configuration
import Delivery
import Engine
import Glibc
import Platform
import Store

/// One `scheduler run`: it joins the store, the engine and the sinks, then waits for what happens to the process.
final class Service {
  /// A stop that takes longer than this is given up; the state is as safe as after `kill -9`.
  private static let stopTimeout = Duration.seconds(15)

  private let arguments: Arguments
  private let environment: CommandEnvironment
  private let events = MainThreadEvents()
  private let log: Log
  private let progress: Progress?
  private let manager: ServiceManager
  private var configuration: Configuration
  private var watcher: FileWatcher?
  private var watched: Set<String> = []

  init(_ arguments: Arguments, _ environment: CommandEnvironment) throws(Exit) {
    self.arguments = arguments
    self.environment = environment
    events.listenForSignals()
    configuration = try environment.configuration(arguments, isReplay: arguments.has(.replay))
    let showsProgress = arguments.has(.once) && environment.isErrorATerminal && !arguments.has(.logFormat)
    let progress = showsProgress ? Progress(of: configuration, sharesTerminal: environment.isOutputATerminal) : nil
    self.progress = progress
    log = Log(
      level: arguments[.logLevel].flatMap(Log.Level.init) ?? .info,
      format: arguments[.logFormat].flatMap(Log.Format.init) ?? .text,
      secrets: Secrets(configuration.secrets), write: progress?.say ?? environment.say)
    manager = ServiceManager(environment: environment.variables)
  }

  func run() throws(Exit) {
    for notice in configuration.notices { log.info(notice) }
    let transport = try Runtime.transport(for: arguments, secrets: log.secrets)
    guard let store = try openStore() else { return }
    defer { store.close() }
    var runtime = Runtime(threadsOn: store, transport: transport, for: configuration, log: log)
    runtime.isReplay = arguments.has(.replay)
    runtime.observer = progress?.take
    let engine = Engine(runtime)
    var sinkRuntime = SinkRuntime(store: store, engine: engine, log: log, makeScheduler: SinkThreads().makeScheduler)
    sinkRuntime.isOnce = arguments.has(.once)
    sinkRuntime.node = runtime.node
    sinkRuntime.onClosedOutput = { [events] in events.post(.outputClosed) }
    do {
      if arguments.has(.replay) { sinkRuntime.headBeforeReplay = try store.head() }
    } catch {
      throw .failure(log.secrets.masked(error.description))
    }
    let sinks = SinkSet(sinkRuntime)
    do {
      try sinks.configure(configuration) { start(engine, with: $0, sinks) }
    } catch {
      sinks.stop()
      throw .failure(log.secrets.masked(error.description))
    }
    guard arguments.has(.once) else { return serve(engine, sinks, watchdog: runtime.engine) }
    guard waitForRound(engine, sinks) else { throw .failure() }
  }

  private func start(_ engine: Engine, with configuration: Configuration, _ sinks: SinkSet) {
    guard arguments.has(.once) else { return engine.start(configuration) }
    engine.runOnce(configuration) { [events] in sinks.drain { events.post(.finished(isDelivered: $0)) } }
  }

  /// Nil if the program was stopped while it waited for the database.
  private func openStore() throws(Exit) -> (any Store)? {
    var hasLogged = false
    while true {
      do {
        return try configuration.state.open()
      } catch {
        guard case .postgres = configuration.state.location, error.kind == .unavailable, !arguments.has(.once) else {
          throw .failure(log.secrets.masked(error.description))
        }
        if !hasLogged { log.error("waiting for the database: \(error)") }
        hasLogged = true
        if case .signal = events.next(atMost: .seconds(1)) { return nil }
      }
    }
  }

  /// Waits for the end of `run --once`, and says whether all went well.
  private func waitForRound(_ engine: Engine, _ sinks: SinkSet) -> Bool {
    var event = events.next()
    while case .reload = event { event = events.next() }
    let hasFailed = stop(engine, sinks)
    progress?.finish()
    switch event {
    case .finished(let isDelivered): return isDelivered && !hasFailed
    case .signal: return false
    default: return !hasFailed
    }
  }

  private func serve(_ engine: Engine, _ sinks: SinkSet, watchdog engineScheduler: any Scheduler) {
    watch(configuration.files)
    log.info("running \(configuration.summary)")
    manager.notify("READY=1")
    manager.pingWatchdog(from: engineScheduler)
    while case .reload = events.next() { reload(engine, sinks) }
    manager.notify("STOPPING=1")
    watcher?.stop()
    _ = stop(engine, sinks)
  }

  private func reload(_ engine: Engine, _ sinks: SinkSet) {
    let new: Configuration
    do {
      new = try environment.loader(isReplay: arguments.has(.replay)).load(path: arguments.configurationPath)
    } catch {
      watch(configuration.files + error.files)
      log.error("the configuration is wrong, so the old one runs on")
      for line in error.description.split(separator: "\n") { log.error(String(line)) }
      return
    }
    watch(new.files)
    for secret in new.secrets { log.secrets.add(secret) }
    guard new.state.location == configuration.state.location else {
      return log.error("the state's place changes only with a restart, so the old configuration runs on")
    }
    do {
      try sinks.configure(new, configureEngine: engine.reload)
    } catch {
      return log.error("\(error); the old configuration runs on")
    }
    for notice in new.notices where !configuration.notices.contains(notice) { log.info(notice) }
    configuration = new
    log.info("reloaded: \(new.summary)")
  }

  private func watch(_ files: [String]) {
    guard Set(files) != watched else { return }
    watched = Set(files)
    // The new watcher starts first, so that no edit falls between the two.
    let old = watcher
    do {
      watcher = try FileWatcher(paths: Array(watched)) { [events] _ in events.post(.reload) }
    } catch {
      log.warning("\(error); an edit takes effect on SIGHUP only")
    }
    old?.stop()
  }

  /// Says whether anything failed in this run.
  private func stop(_ engine: Engine, _ sinks: SinkSet) -> Bool {
    let outcome = Locked<Bool?>(nil)
    engine.stop { hasFailed in outcome.withLock { $0 = hasFailed } }
    guard let hasFailed = outcome.wait(atMost: Self.stopTimeout, for: { $0 }) else {
      log.error("the state does not answer; what was under way will be done again at the next start")
      exit(1)
    }
    sinks.stop()
    return hasFailed
  }
}

extension Configuration {
  /// `2 feeds, 1 stream, 3 sinks`
  var summary: String {
    [(feeds.count, "feed"), (streams.count, "stream"), (sinks.count, "sink")].map(counted).joined(separator: ", ")
  }
}

/// `1 feed`, `2 feeds`
func counted(_ count: Int, _ noun: String) -> String { "\(count) \(noun)\(count == 1 ? "" : "s")" }
