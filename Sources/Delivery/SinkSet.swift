import Configuration
import Hashing
import Platform
import Store

/// The running sinks of a configuration, and the trimming of the journal that they read.
///
/// One thread calls `configure`, and `stop` last. None of its methods waits for a scheduler.
package final class SinkSet: Sendable {
  private struct State {
    var sinks: [RunningSink] = []
    /// Workers that a reload has stopped, and that may still be finishing a write.
    var stopping: [SinkWorker] = []
    var setAside: [SetAsideSink] = []
    var isStarted = false
    var isStopped = false

    var workers: [SinkWorker] { sinks.compactMap(\.worker) }
  }

  /// Errors that sinks cause are records for other sinks, but not without end.
  private static let mostDrainRounds = 8
  /// How long a sink that is set aside may keep the state over `maxSize`. Removing a broken sink must let polling go on.
  private static let setAsideWhenFull = Duration.seconds(5)

  private let runtime: SinkRuntime
  private let sinkList: StoredSinkList
  private let scheduler: any Scheduler
  private let trimmer: JournalTrimmer
  private let state = Locked(State())
  /// Held from reading the orders until the workers have them, so that older ones never replace newer ones.
  private let orderLock = Locked(())

  package init(_ runtime: SinkRuntime) {
    self.runtime = runtime
    sinkList = StoredSinkList(store: runtime.store, log: runtime.log, isShared: runtime.node != nil)
    scheduler = runtime.makeScheduler()
    trimmer = JournalTrimmer(runtime, on: scheduler)
  }

  // MARK: Starting and reloading

  /// Starts the sinks that are new or changed and sets aside those that are gone; the others run on untouched.
  /// A new sink gets the records that are committed from now on. After a throw, the earlier sinks run on.
  /// - Parameter configureEngine: is given the configuration for the engine, before any new sink writes. Its `sinks`
  ///   include those that are set aside, so that their records are still journaled.
  package func configure(
    _ configuration: Configuration, configureEngine: (Configuration) -> Void = { _ in }
  ) throws(SinkError) {
    let before = state.current
    let storedNames = try SinkError.wrapping { try StoredSinkNames(of: configuration.sinks, in: runtime.store) }
    let formerNames = try SinkError.wrapping { try FormerNames(of: configuration, in: runtime.store) }
    let configuration = formerNames.applied(
      to: Self.keepingDepartedNames(in: storedNames.applied(to: configuration), after: before))
    let definitions = Dictionary(configuration.sinks.map { ($0.name, $0) }) { $1 }
    let leaving = before.sinks.filter { !$0.canRunOn(as: definitions[$0.name]) }
    let staying = before.sinks.filter { $0.canRunOn(as: definitions[$0.name]) }
    let stayingByName = Dictionary(staying.map { ($0.name, $0) }) { $1 }
    var arriving = configuration.sinks.filter { stayingByName[$0.name] == nil }.map { RunningSink(definition: $0) }

    var closed: [RunningSink] = []
    do throws(SinkError) {
      try replaceServers(of: leaving, by: &arriving, in: configuration, closed: &closed)
      try SinkError.wrapping {
        try trimmer.reconfigure(to: configuration.state) { () throws(StoreError) in
          try storedNames.save(in: runtime.store)
          try formerNames.save(in: runtime.store)
          try orderLock.withLock { _ throws(StoreError) in
            try replaceSinks(staying: stayingByName, leaving: leaving, arriving: &arriving, in: configuration)
          }
          return state.current.sinks.compactMap { $0.server as? any RecordCopier }
        }
      }
    } catch {
      for sink in arriving { sink.server?.stop() }
      reopenServers(of: closed, in: configuration)
      throw error
    }

    let after = state.current
    for sink in after.sinks where stayingByName[sink.name] != nil {
      sink.worker?.follow(sink.definition)
      sink.server?.update(names: sink.definition.from, configuration: configuration)
    }
    for sink in leaving { sink.worker?.stop() }
    if !before.isStarted {
      trimmer.start { [weak self] blockingSink throws(StoreError) in
        guard let self else { throw StoreError(.unavailable, "the sinks have ended") }
        try forgetSetAsideSinks(blocking: blockingSink)
        return try readers()
      }
      // Otherwise short runs beside a broken sink would each add records before the limit was looked at.
      if after.workers.contains(where: \.hasBacklog) { trimmer.trim() }
    }
    var forEngine = configuration
    forEngine.sinks += after.setAside.map { SinkDefinition(name: $0.name, from: $0.from) }
    configureEngine(forEngine)
    for sink in arriving { sink.worker?.start(after: after.stopping) }
  }

  /// A sink goes on reading a name that has left the file, so that a half-saved file costs it no unwritten record.
  private static func keepingDepartedNames(in configuration: Configuration, after before: State) -> Configuration {
    let earlier = Dictionary(
      before.sinks.map { ($0.definition.storedName, $0.definition.from) } + before.setAside.map { ($0.name, $0.from) }
    ) { $1 }
    guard !earlier.isEmpty else { return configuration }
    let declared = Set(
      configuration.inputs.map(\.name) + configuration.feeds.map(\.name) + configuration.streams.map(\.name)
    )
    .union([BuiltInStream.errors, BuiltInStream.health])
    var result = configuration
    for (index, sink) in configuration.sinks.enumerated() where sink.writerType != nil {
      let names = Set(sink.from)
      result.sinks[index].from += earlier[sink.storedName, default: []].filter {
        !declared.contains($0) && !names.contains($0)
      }
    }
    return result
  }

  /// Servers start before the old ones stop, in case they cannot, unless they need the address of an old one.
  private func replaceServers(
    of leaving: [RunningSink], by arriving: inout [RunningSink], in configuration: Configuration,
    closed: inout [RunningSink]
  ) throws(SinkError) {
    let old = leaving.filter { $0.server != nil }
    for (index, sink) in arriving.enumerated() where !old.contains(where: sink.needsAddress) {
      arriving[index].server = try startServer(sink.definition, in: configuration)
    }
    for sink in old { sink.server?.stop() }
    closed = old
    for index in arriving.indices where arriving[index].server == nil {
      arriving[index].server = try startServer(arriving[index].definition, in: configuration)
    }
  }

  private func reopenServers(of closed: [RunningSink], in configuration: Configuration) {
    for sink in closed {
      var reopened: [RunningSink] = []
      do throws(SinkError) {
        reopened = [
          RunningSink(definition: sink.definition, server: try startServer(sink.definition, in: configuration))
        ]
      } catch {
        runtime.log.error(error.description)
      }
      state.withLock { state in state.sinks = state.sinks.flatMap { $0.name == sink.name ? reopened : [$0] } }
    }
  }

  /// Nil if the sink is no server, or is not to listen.
  private func startServer(_ sink: SinkDefinition, in configuration: Configuration) throws(SinkError)
    -> (any ServerPlugin)?
  {
    guard !runtime.isOnce, let plugin = sink.plugin, let type = sink.serverType else { return nil }
    var context = ServerContext(sink: sink.name, store: runtime.store, engine: runtime.engine, log: runtime.log) {
      [weak self] head in self?.status(head: head) ?? [:]
    }
    context.storedName = sink.storedName
    do {
      return try type.start(plugin, names: sink.from, configuration: configuration, context: context)
    } catch {
      throw SinkError("the sink \(sink.name): \(error)")
    }
  }

  /// Stores the new sinks' cursors and the list of sinks, and then changes `state`.
  private func replaceSinks(
    staying: [String: RunningSink], leaving: [RunningSink], arriving: inout [RunningSink],
    in configuration: Configuration
  ) throws(StoreError) {
    let before = state.current
    let names = Set(configuration.sinks.map(\.storedName))
    let uptime = scheduler.uptime
    let gone = leaving.filter { !names.contains($0.definition.storedName) }
    var setAside =
      before.isStarted ? before.setAside : try sinkList.setAsideEarlier(at: scheduler.now, uptime: uptime)
    setAside.removeAll { names.contains($0.name) }
    setAside += gone.map {
      SetAsideSink(
        name: $0.definition.storedName, from: $0.definition.journalNames, since: uptime,
        seq: $0.worker?.cursor.trimmableThrough)
    }
    let orders = try SinkOrders(in: runtime.store)
    for index in arriving.indices {
      arriving[index].worker = try SinkWorker(arriving[index].definition, runtime: runtime)
      arriving[index].worker?.obey(orders)
    }
    try sinkList.update(configuration.sinks, setAside: setAside, at: scheduler.now)
    for sink in gone where sink.worker != nil {
      runtime.log.info("this sink has left the configuration; its records are kept for an hour", about: sink.name)
    }
    let byName = staying.merging(arriving.map { ($0.name, $0) }) { $1 }
    let sinks = configuration.sinks.map {
      RunningSink(definition: $0, worker: byName[$0.name]?.worker, server: byName[$0.name]?.server)
    }
    let stopping = before.stopping.filter { $0.stage != .ended } + leaving.compactMap(\.worker)
    state.withLock { $0 = State(sinks: sinks, stopping: stopping, setAside: setAside, isStarted: true) }
  }

  // MARK: Pausing and resending

  /// Has the sinks act on what `pause`, `resume` or `resend` has just stored. Each trim does so too.
  package func reloadOrders() { scheduler.schedule { [self] in _ = try? passOnOrders() } }

  private func passOnOrders() throws(StoreError) -> SinkOrders {
    try orderLock.withLock { _ throws(StoreError) in
      let orders = try SinkOrders(in: runtime.store)
      for worker in state.current.workers { worker.obey(orders) }
      return orders
    }
  }

  // MARK: Ending

  /// Calls back when every sink has reached the head or is broken. A broken one gets one more try.
  /// - Parameter done: hears false if a sink is broken or has given up a record.
  package func drain(then done: @escaping @Sendable (_ isDelivered: Bool) -> Void) {
    let workers = state.current.workers
    scheduler.schedule { [self] in
      drain(workers, rounds: Self.mostDrainRounds) {
        done(workers.map(\.status.current).allSatisfy { $0.fault == nil && $0.refusal == nil && $0.skipped == 0 })
      }
    }
  }

  private func drain(_ workers: [SinkWorker], rounds: Int, then done: @escaping @Sendable () -> Void) {
    let head = try? runtime.store.head()
    let countdown = Countdown(workers.count) { [self] in
      guard rounds > 1, head != (try? runtime.store.head()) else { return done() }
      drain(workers.filter { $0.status.current.fault == nil }, rounds: rounds - 1, then: done)
    }
    for worker in workers { worker.drain(then: countdown.finishOne) }
  }

  /// Lets the sinks write for a moment more, closes them, trims once more, and calls back.
  package func stop(then done: @escaping @Sendable () -> Void) {
    guard !state.withLock({ exchange(&$0.isStopped, with: true) }) else { return done() }
    let current = state.current
    let workers = current.workers + current.stopping
    for worker in workers { worker.stop() }
    for sink in current.sinks { sink.server?.stop() }
    let countdown = Countdown(workers.count) { [self] in trimmer.stop { withExtendedLifetime(self, done) } }
    for worker in workers { worker.when(.stuck, countdown.finishOne) }
  }

  /// Each sink's entry in `scheduler status`, given the journal's newest `seq`.
  package func status(head: Int) -> JSON {
    .object(JSONObject(state.current.sinks.map { ($0.name, $0.status(head: head)) }))
  }

  // MARK: Keeping records

  /// The sinks whose unwritten records must be kept.
  private func readers() throws(StoreError) -> [Retention.Reader] {
    let current = state.current
    // The orders come first: once one is carried out, its cursor keeps the records.
    let orders = try passOnOrders()
    let rewinding = current.workers.compactMap { worker -> Retention.Reader? in
      orders[worker.cursor].rewind.map { (worker.name, $0.after) }
    }
    guard sinkList.isShared else {
      let writing = current.workers.map { worker -> Retention.Reader in (worker.name, worker.cursor.trimmableThrough) }
      let setAside = current.setAside.compactMap { sink -> Retention.Reader? in sink.seq.map { (sink.name, $0) } }
      return rewinding + writing + setAside
    }
    for worker in current.workers { try worker.cursor.renew(at: scheduler.now) }
    return try rewinding + sinkList.liveCursors(at: scheduler.now)
  }

  /// - Parameter blocking: the sink whose records keep the state over `maxSize`.
  private func forgetSetAsideSinks(blocking: String?) throws(StoreError) {
    let current = state.current
    for sink in current.setAside {
      let lifetime = sink.name == blocking ? Self.setAsideWhenFull : SetAsideSink.lifetime
      guard scheduler.uptime - sink.since >= lifetime else { continue }
      for worker in current.stopping where worker.cursor.sink == sink.name { worker.markReplaced() }
      try sinkList.forget(sink, at: scheduler.now)
      state.withLock { $0.setAside.removeAll { $0.name == sink.name } }
    }
  }
}

extension SinkSet {
  /// Stops the sinks and blocks until they have ended, or for a few seconds if the store does not answer.
  package func stop() {
    let hasEnded = Locked(false)
    stop { hasEnded.withLock { $0 = true } }
    hasEnded.wait(atMost: SinkWorker.grace * 2 + .seconds(1)) { $0 ? true : nil }
  }
}
