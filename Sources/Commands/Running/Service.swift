import Configuration
import Delivery
import Engine
import Platform
import Store

/// One `scheduler run`: it starts a `RunningScheduler`, and then waits for what happens to the process.
final class Service {
  private let arguments: Arguments
  private let environment: CommandEnvironment
  private let events = MainThreadEvents()
  private let log: Log
  private let progress: RoundProgress?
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
    let progress =
      showsProgress ? RoundProgress(of: configuration, isOutputATerminal: environment.isOutputATerminal) : nil
    self.progress = progress
    log = Log(
      level: arguments[.logLevel].flatMap(Log.Level.init) ?? .info,
      format: arguments[.logFormat].flatMap(Log.Format.init) ?? .text,
      secrets: Secrets(configuration.secrets), write: progress?.line.say ?? environment.say)
    manager = ServiceManager(environment: environment.variables)
  }

  func run() throws(Exit) {
    for notice in configuration.notices { log.info(notice) }
    defer { progress?.line.end() }
    guard let running = try open(options()) else { return }
    let observation = progress?.makeRoomForRecords(of: running.store)
    defer { withExtendedLifetime(observation) {} }
    do { try running.start() } catch { throw .failure(log.secrets.masked(error.description)) }
    guard arguments.has(.once) else { return serve(running) }
    guard waitForRound(running) else { throw .failure() }
  }

  private func options() throws(Exit) -> RunningScheduler.Options {
    let transport = try Runtime.transport(for: arguments, secrets: log.secrets)
    var options = RunningScheduler.Options()
    options.transport = progress?.countingRequests(of: transport) ?? transport
    options.privateSocketFor = arguments.configurationPath
    options.isReplay = arguments.has(.replay)
    options.observer = progress?.take
    options.onClosedOutput = { [events] in events.post(.outputClosed) }
    if arguments.has(.once) { options.onEndOfRound = { [events] in events.post(.finished(isDelivered: $0)) } }
    return options
  }

  /// Nil if the program was stopped while it waited for the database.
  private func open(_ options: RunningScheduler.Options) throws(Exit) -> RunningScheduler? {
    var hasLogged = false
    while true {
      do {
        return try RunningScheduler(configuration, log: log, options: options)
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
  private func waitForRound(_ running: RunningScheduler) -> Bool {
    var event = events.next()
    while case .reload = event { event = events.next() }
    let hasFailed = stop(running)
    progress?.finish()
    switch event {
    case .finished(let isDelivered): return isDelivered && !hasFailed
    case .signal: return false
    default: return !hasFailed
    }
  }

  private func serve(_ running: RunningScheduler) {
    watch(configuration.files)
    log.info("running \(configuration.summary)")
    manager.notify("READY=1")
    manager.pingWatchdog(from: running.runtime.engine)
    while case .reload = events.next() { reload(running) }
    manager.notify("STOPPING=1")
    watcher?.stop()
    _ = stop(running)
  }

  private func reload(_ running: RunningScheduler) {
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
    do {
      try running.reload(new)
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
  private func stop(_ running: RunningScheduler) -> Bool {
    let outcome = running.stop()
    if outcome == .stateDoesNotAnswer {
      log.error("the state does not answer; what was under way will be done again at the next start")
      Program.end(status: 1)
    }
    return outcome == .failed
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
