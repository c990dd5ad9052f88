import Configuration
import Delivery
import Engine
import Glibc
import Platform
import PluginKit
import StandardPlugins
import Store
import TestSupport

/// A machine on which the real engine, store and sinks run, all on one virtual clock, and can be killed and restarted.
final class Machine {
  private struct Process {
    let engine: Engine
    let sinks: SinkSet
    let store: FaultyStore
    let clock: VirtualScheduler
  }

  private static let loader = ConfigurationLoader(
    plugins: standardPlugins.map { PluginType($0) } + [PluginType(BrokerPlugin.self)], sinks: standardSinks,
    environment: [:])

  let network: Network
  let folder: TemporaryFolder
  let store: SQLiteStore
  private(set) var clock = VirtualScheduler(now: Instant(unixSeconds: 1_772_323_200))
  /// What is wrong with the store, and until when.
  var storeFault: (fault: FaultyStore.Fault, until: Duration)? {
    didSet { process?.store.state.withLock { $0.fault = storeFault?.fault } }
  }
  private var process: Process?
  private var killed: [Process] = []
  private let log: @Sendable (String) -> Void

  init(services: Services, log: @escaping @Sendable (String) -> Void) throws {
    network = Network(services, clock: clock)
    folder = try TemporaryFolder()
    store = try SQLiteStore.temporary()
    self.log = log
  }

  /// Frees the descriptors of every process, so that one program can run many scenarios.
  deinit {
    kill()
    for process in killed {
      process.engine.stop { _ in }
      process.sinks.stop(then: {})
      process.clock.advance(by: .seconds(5))
    }
    store.close()
  }

  var isRunning: Bool { process != nil }
  /// The true time since the scenario began, which no step of the wall clock changes.
  var elapsed: Duration { clock.uptime }

  // MARK: The program

  /// As `scheduler run` starts. If the store refuses it, nothing runs.
  func start(_ yaml: String) throws {
    let configuration = try load(yaml)
    let store = FaultyStore(store, clock: clock)
    store.state.withLock { $0.fault = storeFault?.fault }
    let log = Log(write: log)
    let engine = Engine(Runtime(store: store, transport: network, scheduler: clock, log: log))
    let sinks = SinkSet(SinkRuntime(store: store, engine: engine, log: log, makeScheduler: { [clock] in clock }))
    process = Process(engine: engine, sinks: sinks, store: store, clock: clock)
    do { try sinks.configure(configuration, configureEngine: engine.start) } catch { kill() }
  }

  /// As `scheduler run` takes a saved file. False if the old configuration runs on.
  func reload(_ yaml: String) -> Bool {
    guard let process, let configuration = try? load(yaml) else { return false }
    return (try? process.sinks.configure(configuration, configureEngine: process.engine.reload)) != nil
  }

  private func load(_ yaml: String) throws -> Configuration {
    try Self.loader.load(text: yaml, path: folder["plugins.yaml"])
  }

  /// `kill -9`: nothing that was scheduled runs any more.
  func kill() {
    guard let process = process.take() else { return }
    process.store.state.withLock { $0.isDead = true }
    killed.append(process)
    let next = VirtualScheduler(now: clock.now - clock.uptime)
    next.skip(by: clock.uptime)
    clock = next
    network.state.withLock { $0.clock = next }
  }

  /// Kills the program just before one of its next writes to the state.
  /// Of what it appended to each file since it last wrote to the state, only `keptPercent` stays.
  func kill(afterWrites writes: Int, keptPercent: Int) {
    guard let store = process?.store else { return }
    let safeSizes = Locked(folder.fileSizes)
    store.state.withLock { [folder] state in
      state.writesLeft = writes
      state.onWrite = { safeSizes.withLock { $0 = folder.fileSizes } }
    }
    for _ in 0..<2000 where !store.state.current.isDead {
      safeSizes.withLock { $0 = folder.fileSizes }
      runAction()
    }
    for (path, size) in folder.fileSizes where store.state.current.isDead {
      let safe = safeSizes.current[path, default: 0]
      truncate(path, safe + (size - safe) * keptPercent / 100)
    }
    kill()
  }

  // MARK: Time

  func advance(by duration: Duration) {
    let end = elapsed + duration
    if let until = storeFault?.until, until <= end {
      clock.advance(by: until - elapsed)
      storeFault = nil
    }
    clock.advance(by: end - elapsed)
  }

  /// Runs the scheduler's next action, or moves the time on to it.
  func runAction() {
    if !clock.runNext() { clock.skip(by: clock.timeToNextAlarm ?? .zero) }
    if let until = storeFault?.until, until <= elapsed { storeFault = nil }
  }
}

extension TemporaryFolder {
  fileprivate var fileSizes: [String: Int] {
    let paths = ((try? Files.list(path)) ?? []).filter { $0.hasSuffix(".ndjson") }.map { self[$0] }
    return Dictionary(uniqueKeysWithValues: paths.map { ($0, stat(path: $0)?.st_size ?? 0) })
  }
}
