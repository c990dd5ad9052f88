import Configuration
import Control
import Glibc
import Hashing
import Platform
import Store

/// The running sinks of a configuration, and the trimming of the journal that they read.
///
/// `configure`, `drain` and `stop` block, and one thread calls them in turn; `stop` may also cut a `drain` short.
package final class SinkSet: Sendable {
  private struct Member {
    var definition: SinkDefinition
    var worker: SinkWorker?
    var listener: (any ListeningSink)?
  }

  private struct State {
    var members: [Member] = []
    var limits: StateDefinition?
    var isStopped = false
  }

  /// How long the sinks may go on writing after a stop.
  private static let grace = Duration.seconds(3)
  /// Errors that sinks cause are records for other sinks, but not without end.
  private static let mostDrainRounds = 8

  private let context: SinkContext
  private let roster: StoredSinkList
  private let isOnce: Bool
  private let node: String?
  private let makeWebSink: WebSinkMaker
  private let onClosedOutput: @Sendable () -> Void
  private let output: Int32
  private let state: Locked<State>
  private let retention: Locked<Retention>
  private let trimmer: SystemThread

  /// - Parameters:
  ///   - isOnce: `socket` and `web` sinks do not listen.
  ///   - node: this node's name, the same after a restart, where several share the store.
  ///   - output: what `stdout` sinks write to.
  ///   - onClosedOutput: called on a sink's thread when the reader of `output` has gone.
  package init(
    store: any Store, control: any EngineControl, log: Log, isOnce: Bool, node: String?,
    makeWebSink: @escaping WebSinkMaker, output: Int32 = STDOUT_FILENO,
    onClosedOutput: @escaping @Sendable () -> Void = {}
  ) {
    let state = Locked(State())
    let roster = StoredSinkList(store: store, log: log, isShared: node != nil)
    (self.state, self.roster, self.isOnce, self.node) = (state, roster, isOnce, node)
    (self.makeWebSink, self.output, self.onClosedOutput) = (makeWebSink, output, onClosedOutput)
    context = SinkContext(store: store, control: control, log: log) { head in
      .object(JSONObject(state.current.members.map { ($0.definition.name, Self.describe($0, head: head)) }))
    }
    retention = Locked(Retention(store: store, control: control, log: log))
    trimmer = SystemThread(name: "trim") { [retention] in
      var isLast = false
      while !isLast {
        // A pause ends a single round, so there a sink that is a moment behind must not cause one.
        let pause = isOnce ? Retention.longestPause : Retention.pause(maxSize: state.current.limits?.maxSize ?? 0)
        isLast = state.wait(atMost: pause) { $0.isStopped ? true : nil } ?? false
        Self.trim(retention, roster: roster, state: state)
      }
    }
  }

  /// Starts the sinks that are new or changed and stops those that are gone; the others keep their clients.
  /// A new sink gets the records that are committed from now on. After a throw, the earlier sinks run on.
  package func configure(_ configuration: Configuration) throws(SinkError) {
    let before = state.current.members
    let (staying, leaving) = Self.divide(before, by: configuration.sinks)
    let arriving = configuration.sinks.filter { staying[$0.name] == nil }
    var started: [String: Member] = [:]
    var hasRetired = false
    do throws(SinkError) {
      // What can fail comes first, except where a sink needs the address of one that leaves.
      let taken = Set(leaving.compactMap(\.definition.address))
      for sink in arriving where sink.address.map({ !taken.contains($0) }) ?? false {
        started[sink.name] = try start(sink, in: configuration)
      }
      Self.stop(leaving)
      hasRetired = true
      for sink in arriving where started[sink.name] == nil { started[sink.name] = try start(sink, in: configuration) }
      try SinkError.wrapping { try roster.enrol(configuration.sinks, at: .now) }
    } catch {
      Self.stop(Array(started.values))
      if hasRetired { restore(before, staying: staying, in: configuration) }
      throw error
    }
    let members = configuration.sinks.compactMap { sink -> Member? in
      guard var member = staying[sink.name] else { return started[sink.name] }
      member.definition = sink
      member.worker?.cursor.follow(sink.from)
      member.listener?.update(from: sink.from, in: configuration)
      return member
    }
    state.withLock { ($0.members, $0.limits) = (members, configuration.state) }
    // Otherwise short runs beside a broken sink would each add records before the limit was looked at.
    if before.isEmpty, members.contains(where: { $0.worker?.hasBacklog == true }) {
      Self.trim(retention, roster: roster, state: state)
    }
  }

  /// Blocks until every sink has reached the head or is broken. A broken one gets one more round of tries.
  /// - Returns: false if a sink is broken or has given up on a record.
  package func drain() -> Bool {
    let all = state.current.members.compactMap(\.worker)
    var workers = all
    for _ in 0..<Self.mostDrainRounds {
      let head = try? context.store.head()
      for worker in workers { worker.beginDrain() }
      for worker in workers { worker.finishDrain() }
      workers.removeAll { $0.fault != nil }
      if head == (try? context.store.head()) { break }
    }
    return all.allSatisfy { $0.fault == nil && $0.rejected == 0 }
  }

  /// Lets the sinks write for a moment more, closes them, and trims once more.
  package func stop() {
    guard !state.current.isStopped else { return }
    Self.stop(state.current.members)
    state.withLock { $0.isStopped = true }
    trimmer.join(atMost: Self.grace)
  }

  private static func divide(_ members: [Member], by sinks: [SinkDefinition]) -> (
    staying: [String: Member], leaving: [Member]
  ) {
    var result: (staying: [String: Member], leaving: [Member]) = ([:], [])
    for member in members {
      let old = member.definition
      if sinks.contains(where: { $0.name == old.name && $0.fingerprint == old.fingerprint }) {
        result.staying[old.name] = member
      } else {
        result.leaving.append(member)
      }
    }
    return result
  }

  private func restore(_ members: [Member], staying: [String: Member], in configuration: Configuration) {
    let restored = members.compactMap { member -> Member? in
      do throws(SinkError) {
        if let kept = staying[member.definition.name] { return kept }
        return try start(member.definition, in: configuration)
      } catch {
        context.log.error(error.description)
        // A writer that has stopped still holds its records for the next reload.
        return member.worker == nil ? nil : member
      }
    }
    state.withLock { $0.members = restored }
  }

  private func start(_ sink: SinkDefinition, in configuration: Configuration) throws(SinkError) -> Member {
    var member = Member(definition: sink)
    do {
      switch sink.kind {
      case .socket(let path, let mode):
        if !isOnce { member.listener = try SocketSink(sink, path: path, mode: mode, context: context) }
      case .web:
        if !isOnce { member.listener = try makeWebSink(sink, configuration, context) }
      case .stdout(let layout):
        member.worker = try startPrinting(sink, layout, to: output)
      case .file(let path, let layout, let rotate):
        if let descriptor = StandardOutputSink.descriptor(named: path) {
          member.worker = try startPrinting(sink, layout, to: descriptor == STDOUT_FILENO ? output : descriptor)
          break
        }
        member.worker = try startWorker(sink) { [context] cursor, _, reject in
          FileSink(path: path, layout: layout, rotate: rotate, cursor: cursor, reject: reject) {
            context.log.warning($0, about: sink.name)
          }
        }
      case .webhook(let setting, let timeout):
        member.worker = try startWorker(sink) { [context] cursor, waiter, reject in
          let webhook = Webhook(name: sink.name, setting: setting, timeout: timeout, context: context, waiter: waiter)
          return CourierSink(webhook, cursor: cursor, reject: reject)
        }
      case .exec(let setting, let folder, let timeout):
        member.worker = try startWorker(sink) { cursor, waiter, reject in
          let command = Command(setting: setting, folder: folder, timeout: timeout, waiter: waiter)
          return CourierSink(command, cursor: cursor, reject: reject)
        }
      }
    } catch {
      throw SinkError("the sink \(sink.name): \(error)")
    }
    return member
  }

  private func startPrinting(_ sink: SinkDefinition, _ layout: SinkDefinition.Layout, to descriptor: Int32) throws
    -> SinkWorker
  {
    try startWorker(sink) { [onClosedOutput] cursor, _, reject in
      StandardOutputSink(
        descriptor: descriptor, layout: layout, cursor: cursor, reject: reject, onClosed: onClosedOutput)
    }
  }

  private func startWorker(
    _ sink: SinkDefinition, _ makeSink: @escaping @Sendable (Cursor, Waiter, @escaping Rejection) -> any WritingSink
  ) throws -> SinkWorker {
    let worker = try SinkWorker(sink, context: context, node: node)
    worker.start(makeSink)
    return worker
  }

  private static func stop(_ members: [Member]) {
    let deadline = SystemClock.monotonic.now + grace
    for member in members { member.worker?.beginStop() }
    for member in members { member.listener?.stop() }
    for member in members { member.worker?.finishStop(by: deadline) }
  }

  private static func describe(_ member: Member, head: Int) -> JSON {
    var status: JSONObject = [
      "type": .string(member.definition.typeName), "from": .array(member.definition.from.map(JSON.string)),
    ]
    if let worker = member.worker {
      let seq = worker.seq
      (status["seq"], status["lag"]) = (JSON(seq), JSON(max(head - seq, 0)))
      (status["skipped"], status["error"]) = (JSON(worker.rejected), JSON(worker.fault))
    }
    if let listener = member.listener { status["clients"] = JSON(listener.clientCount) }
    return .object(status)
  }

  private static func trim(_ retention: Locked<Retention>, roster: StoredSinkList, state: Locked<State>) {
    guard let limits = state.current.limits else { return }
    func cursors() throws(StoreError) -> [(sink: String, seq: Int)] {
      let members = state.current.members
      guard roster.isShared else {
        return members.compactMap { member in member.worker.map { (member.definition.name, $0.seq) } }
      }
      for member in members { try member.worker?.cursor.renew(at: .now) }
      return try roster.liveCursors(at: .now)
    }
    retention.withLock { $0.trim(to: limits, at: .now, cursors: cursors) }
  }
}
