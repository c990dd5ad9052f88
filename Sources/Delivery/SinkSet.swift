import Configuration
import Hashing
import Platform
import Store

/// The running sinks of a configuration, and the trimming of the journal that they read.
///
/// One thread calls `configure`, and `stop` last. None of its methods waits for a scheduler.
package final class SinkSet: Sendable {
  private struct Member {
    var definition: SinkDefinition
    var worker: SinkWorker?
    var server: (any ServerPlugin)?

    var name: String { definition.name }
  }

  private struct State {
    var members: [Member] = []
    /// Workers that a reload has stopped, and that may still be finishing a write.
    var stopping: [SinkWorker] = []
    var setAside: [SetAsideSink] = []
    /// Nil before the first `configure`.
    var limits: StateDefinition?
    var isStopped = false

    var workers: [SinkWorker] { members.compactMap(\.worker) }
  }

  /// Errors that sinks cause are records for other sinks, but not without end.
  private static let mostDrainRounds = 8
  /// How long a sink that is set aside may keep the state over `maxSize`. Removing a broken sink must let polling go on.
  private static let setAsideWhenFull = Duration.seconds(5)

  private let runtime: SinkRuntime
  private let sinkList: StoredSinkList
  private let trimScheduler: any Scheduler
  private let state = Locked(State())
  /// The count of committed bytes at which the journal is trimmed ahead of its time, and what watches for that.
  private let growth = Locked<(nextTrimAt: Int, observation: (any AnyObject & Sendable)?)>((0, nil))
  /// Its lock is also held while the sinks change, so that no trim overlooks a new cursor.
  private let retention: Locked<Retention>

  package init(_ runtime: SinkRuntime) {
    self.runtime = runtime
    sinkList = StoredSinkList(store: runtime.store, log: runtime.log, isShared: runtime.node != nil)
    trimScheduler = runtime.makeScheduler()
    retention = Locked(Retention(store: runtime.store, engine: runtime.engine, log: runtime.log))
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
    let fingerprints = Dictionary(configuration.sinks.map { ($0.name, $0.fingerprint) }) { $1 }
    let leaving = before.members.filter { fingerprints[$0.name] != $0.definition.fingerprint }
    let staying = before.members.filter { fingerprints[$0.name] == $0.definition.fingerprint }
    let stayingByName = Dictionary(staying.map { ($0.name, $0) }) { $1 }
    var arriving = configuration.sinks.filter { stayingByName[$0.name] == nil }.map { Member(definition: $0) }

    var closed: [Member] = []
    do throws(SinkError) {
      try replaceServers(of: leaving, by: &arriving, in: configuration, closed: &closed)
      try SinkError.wrapping {
        try retention.withLock { _ in
          try replaceMembers(staying: stayingByName, leaving: leaving, arriving: &arriving, in: configuration)
        }
      }
    } catch {
      for member in arriving { member.server?.stop() }
      reopenServers(of: closed, in: configuration)
      throw error
    }

    let after = state.current
    for member in after.members where stayingByName[member.name] != nil {
      member.worker?.follow(member.definition.from)
      member.server?.update(names: member.definition.from, configuration: configuration)
    }
    for member in leaving { member.worker?.stop() }
    if before.limits == nil {
      startTrimming(atOnce: after.workers.contains(where: \.hasBacklog))
    }
    var forEngine = configuration
    forEngine.sinks += after.setAside.map { SinkDefinition(name: $0.name, from: $0.from) }
    configureEngine(forEngine)
    for member in arriving { member.worker?.start(after: after.stopping) }
  }

  /// Servers start before the old ones stop, in case they cannot, unless they need the address of an old one.
  private func replaceServers(
    of leaving: [Member], by arriving: inout [Member], in configuration: Configuration, closed: inout [Member]
  ) throws(SinkError) {
    let old = leaving.filter { $0.server != nil }
    for (index, sink) in arriving.map(\.definition).enumerated() {
      guard !old.contains(where: { sink.needsAddress(of: $0.definition) }) else { continue }
      arriving[index].server = try startServer(sink, in: configuration)
    }
    for member in old { member.server?.stop() }
    closed = old
    for index in arriving.indices where arriving[index].server == nil {
      arriving[index].server = try startServer(arriving[index].definition, in: configuration)
    }
  }

  private func reopenServers(of closed: [Member], in configuration: Configuration) {
    for member in closed {
      var reopened: [Member] = []
      do throws(SinkError) {
        reopened = [
          Member(definition: member.definition, server: try startServer(member.definition, in: configuration))
        ]
      } catch {
        runtime.log.error(error.description)
      }
      state.withLock { state in state.members = state.members.flatMap { $0.name == member.name ? reopened : [$0] } }
    }
  }

  /// Nil if the sink is no server, or is not to listen.
  private func startServer(_ sink: SinkDefinition, in configuration: Configuration) throws(SinkError)
    -> (any ServerPlugin)?
  {
    guard !runtime.isOnce, let plugin = sink.plugin, let type = sink.serverType else { return nil }
    let context = ServerContext(sink: sink.name, store: runtime.store, engine: runtime.engine, log: runtime.log) {
      [state] head in .object(JSONObject(state.current.members.map { ($0.name, Self.describe($0, head: head)) }))
    }
    do {
      return try type.start(plugin, names: sink.from, configuration: configuration, context: context)
    } catch {
      throw SinkError("the sink \(sink.name): \(error)")
    }
  }

  /// Stores the new sinks' cursors and the list of sinks, and then changes `state`.
  private func replaceMembers(
    staying: [String: Member], leaving: [Member], arriving: inout [Member], in configuration: Configuration
  ) throws(StoreError) {
    let before = state.current
    let names = Set(configuration.sinks.map(\.name))
    let uptime = trimScheduler.uptime
    let gone = leaving.filter { !names.contains($0.name) }
    var setAside =
      before.limits == nil ? try sinkList.setAsideEarlier(at: trimScheduler.now, uptime: uptime) : before.setAside
    setAside.removeAll { names.contains($0.name) }
    setAside += gone.map {
      SetAsideSink(name: $0.name, from: $0.definition.from, since: uptime, seq: $0.worker?.cursor.trimmableThrough)
    }
    for index in arriving.indices {
      arriving[index].worker = try SinkWorker(arriving[index].definition, runtime: runtime)
    }
    try sinkList.update(configuration.sinks, setAside: setAside, at: trimScheduler.now)
    for member in gone where member.worker != nil {
      runtime.log.info("this sink has left the configuration; its records are kept for an hour", about: member.name)
    }
    let byName = staying.merging(arriving.map { ($0.name, $0) }) { $1 }
    let members = configuration.sinks.map {
      Member(definition: $0, worker: byName[$0.name]?.worker, server: byName[$0.name]?.server)
    }
    let stopping = before.stopping.filter { $0.stage != .ended } + leaving.compactMap(\.worker)
    state.withLock { $0 = State(members: members, stopping: stopping, setAside: setAside, limits: configuration.state) }
  }

  // MARK: Ending

  /// Calls back when every sink has reached the head or is broken. A broken one gets one more try.
  /// - Parameter done: hears false if a sink is broken or has given up a record.
  package func drain(then done: @escaping @Sendable (_ isDelivered: Bool) -> Void) {
    let workers = state.current.workers
    trimScheduler.schedule { [self] in
      drain(workers, rounds: Self.mostDrainRounds) {
        done(workers.map(\.status.current).allSatisfy { $0.fault == nil && $0.skipped == 0 })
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
    for member in current.members { member.server?.stop() }
    let countdown = Countdown(workers.count) { [self] in
      trimScheduler.schedule { [self] in
        trim()
        done()
      }
    }
    for worker in workers { worker.when(.stuck, countdown.finishOne) }
  }

  private static func describe(_ member: Member, head: Int) -> JSON {
    var status: JSONObject = [
      "type": JSON(member.definition.plugin?.declaration.name), "from": .array(member.definition.from.map(JSON.string)),
    ]
    if let worker = member.worker {
      let seq = worker.seq
      status["seq"] = JSON(seq)
      status["lag"] = JSON(max(head - seq, 0))
      status["skipped"] = JSON(worker.status.current.skipped)
      status["error"] = JSON(worker.status.current.fault)
    }
    if let server = member.server { status["clients"] = JSON(server.clientCount) }
    return .object(status)
  }

  // MARK: Trimming

  /// - Parameter atOnce: trims before the first poll. Otherwise short runs beside a broken sink would each add records
  ///   before the limit was looked at.
  private func startTrimming(atOnce: Bool) {
    if atOnce { trim() }
    scheduleTrim()
    guard !runtime.isOnce else { return }
    let observation = runtime.store.observe { [weak self] in self?.trimIfGrown() }
    growth.withLock { $0.observation = observation }
  }

  /// A fast feed can fill a small state many times over between two of the regular trims.
  private func trimIfGrown() {
    let bytes = runtime.store.bytesCommitted
    let isDue = growth.withLock { growth in
      guard bytes >= growth.nextTrimAt else { return false }
      growth.nextTrimAt = .max
      return true
    }
    if isDue { trimScheduler.schedule { [weak self] in if self?.state.current.isStopped == false { self?.trim() } } }
  }

  private func scheduleTrim() {
    // Pausing ends `run --once`, so there a sink that is a moment behind must not cause a pause.
    let interval =
      runtime.isOnce ? Retention.longestInterval : Retention.interval(maxSize: state.current.limits?.maxSize ?? 0)
    trimScheduler.schedule(after: interval) { [weak self] in
      guard let self, !state.current.isStopped else { return }
      trim()
      scheduleTrim()
    }
  }

  private func trim() {
    retention.withLock { retention in
      guard let limits = state.current.limits else { return }
      let nextTrimAt = runtime.store.bytesCommitted + Retention.growthBetweenTrims(maxSize: limits.maxSize)
      growth.withLock { $0.nextTrimAt = nextTrimAt }
      retention.trim(to: limits, at: trimScheduler.now) { [blocking = retention.blockingSink] () throws(StoreError) in
        try forgetSetAsideSinks(blocking: blocking)
        return try readers()
      }
    }
  }

  /// The sinks whose unwritten records must be kept.
  private func readers() throws(StoreError) -> [Retention.Reader] {
    let current = state.current
    guard sinkList.isShared else {
      return current.workers.map { ($0.name, $0.cursor.trimmableThrough) }
        + current.setAside.compactMap { sink in sink.seq.map { (sink.name, $0) } }
    }
    for worker in current.workers { try worker.cursor.renew(at: trimScheduler.now) }
    return try sinkList.liveCursors(at: trimScheduler.now)
  }

  /// - Parameter blocking: the sink whose records keep the state over `maxSize`.
  private func forgetSetAsideSinks(blocking: String?) throws(StoreError) {
    let current = state.current
    for sink in current.setAside {
      let lifetime = sink.name == blocking ? Self.setAsideWhenFull : SetAsideSink.lifetime
      guard trimScheduler.uptime - sink.since >= lifetime else { continue }
      for worker in current.stopping where worker.name == sink.name { worker.markReplaced() }
      try sinkList.forget(sink, at: trimScheduler.now)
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

extension SinkDefinition {
  /// Whether this sink cannot listen while the other does.
  fileprivate func needsAddress(of other: SinkDefinition) -> Bool {
    switch (plugin?.destination, other.plugin?.destination) {
    case (.address(_, let port), .address(_, let otherPort)): port == otherPort
    case (let destination, let otherDestination): destination == otherDestination
    }
  }
}
