import Configuration
import Delivery
import Engine
import Platform
import SocketSink
import Store
import Transport

/// A configuration at work: its store, its engine, its sinks and its private socket.
///
/// It never exits, handles a signal or prints, so `scheduler run` and a Swift program can both use it. One thread at a
/// time calls `start`, `reload` and `stop`.
package final class RunningScheduler: Sendable {
  package struct Options: Sendable {
    /// Nil is the network.
    package var transport: (any HTTPTransport)?
    /// The path of the configuration's file, by which commands find the private socket. Nil opens no such socket.
    package var privateSocketFor: String?
    var isReplay = false
    var observer: (@Sendable (PollNotice) -> Void)?
    /// Called when nobody reads standard output any more.
    var onClosedOutput: @Sendable () -> Void = {}
    /// If it is set, every feed is polled once, and it is called when the sinks have had all that followed.
    var onEndOfRound: (@Sendable (_ isDelivered: Bool) -> Void)?

    package init() {}
  }

  package enum Outcome: Sendable {
    case clean
    /// A poll or a step failed during the run.
    case failed
    /// The last changes could not be stored in time. The state is as safe as after `kill -9`.
    case stateDoesNotAnswer
  }

  private static let stopTimeout = Duration.seconds(15)

  package let store: any Store
  let runtime: Runtime
  private let options: Options
  private let workers: WorkerPool
  private let sinkThreads = SinkThreads()
  private let engine: Engine
  private let control: RequestRouter
  private let orders: OrderWatcher
  private let sinks: SinkSet
  private let privateSocket = Locked<SocketService?>(nil)
  private let outcome = Locked<Outcome?>(nil)

  /// Opens the state, and locks it against a second run. Nothing is polled before `start`.
  package init(_ configuration: Configuration, log: Log, options: Options = Options()) throws(StoreError) {
    let store = try configuration.state.open()
    let headBeforeReplay = options.isReplay ? try store.head() : nil
    // The pool has a thread, which a throw would leave behind.
    workers = WorkerPool(size: Runtime.processors)
    var runtime = Runtime(
      threadsOn: store, transport: options.transport ?? CurlTransport(), for: configuration, log: log, workers: workers)
    runtime.isReplay = options.isReplay
    runtime.observer = options.observer
    engine = Engine(runtime)
    orders = OrderWatcher(store: store, scheduler: sinkThreads.makeScheduler())
    control = RequestRouter(
      engine: engine, orders: orders,
      state: StoredState(store: store, configuration: configuration, secrets: log.secrets))
    var sinkRuntime = SinkRuntime(store: store, engine: control, log: log, makeScheduler: sinkThreads.makeScheduler)
    sinkRuntime.isOnce = options.onEndOfRound != nil
    sinkRuntime.node = runtime.node
    sinkRuntime.onClosedOutput = options.onClosedOutput
    sinkRuntime.headBeforeReplay = headBeforeReplay
    sinks = SinkSet(sinkRuntime)
    self.store = store
    self.runtime = runtime
    self.options = options
  }

  /// What a server needs to serve clients in the name of a sink. Requests to the engine wait for `start`.
  package func context(forClientsOf sink: String) -> ServerContext {
    ServerContext(sink: sink, store: store, engine: control, log: runtime.log) { [sinks] in sinks.status(head: $0) }
  }

  /// Starts the sinks and then the engine. After a throw, all has been stopped.
  package func start() throws(SinkError) {
    let configuration = control.configuration
    orders.start { [engine, sinks] in
      engine.reloadPauses()
      sinks.reloadOrders()
    }
    do {
      try sinks.configure(configuration) { forEngine in
        guard let onEndOfRound = options.onEndOfRound else { return engine.start(forEngine) }
        engine.runOnce(forEngine) { [sinks] in sinks.drain(then: onEndOfRound) }
      }
    } catch {
      stop()
      throw error
    }
    guard let path = options.privateSocketFor else { return }
    do {
      let service = try SocketService(
        PrivateSocket(forConfigurationAt: path), names: configuration.namesThatSinksRead,
        context: context(forClientsOf: ServerContext.privateSocket))
      privateSocket.withLock { $0 = service }
    } catch {
      runtime.log.warning("commands such as `scheduler status` cannot reach this run: \(error)")
    }
  }

  /// Switches to an edited configuration. After a throw, the earlier one runs on.
  package func reload(_ configuration: Configuration) throws(SinkError) {
    for secret in configuration.secrets { runtime.log.secrets.add(secret) }
    guard configuration.state.location == control.configuration.state.location else {
      throw SinkError("the state's place changes only with a restart")
    }
    try sinks.configure(configuration, configureEngine: engine.reload)
    control.adopt(configuration)
    privateSocket.current?.update(names: configuration.namesThatSinksRead)
  }

  /// Stores what is under way, stops the sinks and closes the state. It blocks, and a second call does nothing.
  /// - Parameter beforeClosing: is called when the last records have been stored, and can still be read.
  @discardableResult
  package func stop(beforeClosing: () -> Void = {}) -> Outcome {
    if let earlier = outcome.current { return earlier }
    orders.stop()
    let hasFailed = Locked<Bool?>(nil)
    engine.stop { failed in hasFailed.withLock { $0 = failed } }
    guard let hasFailed = hasFailed.wait(atMost: Self.stopTimeout, for: { $0 }) else { return .stateDoesNotAnswer }
    privateSocket.withLock { $0.take() }?.stop()
    sinks.stop()
    beforeClosing()
    store.close()
    for scheduler in [runtime.engine, runtime.writer, runtime.heartbeats] { (scheduler as? ThreadScheduler)?.stop() }
    workers.stop()
    sinkThreads.stop()
    let result: Outcome = hasFailed ? .failed : .clean
    outcome.withLock { $0 = result }
    return result
  }
}

extension Configuration {
  /// The names whose records are stored.
  var namesThatSinksRead: [String] { sinks.flatMap(\.from) }
}
