import Configuration
import Expressions
import Hashing
import Platform
import Store

/// One running stream: its source and its steps, each passing records straight to the next.
final class Pipeline: StepHost {
  let definition: StreamDefinition
  /// The sources that are inputs.
  let inputs: Set<String>
  var clock: StreamClock
  /// The lane in which its timers and calls run. The graph sets it at every reload.
  var lane: Lane?
  /// The stage that takes the records of each source, in the order of the sources.
  private(set) var entrances: [Stage] = []
  /// In the order of the steps.
  private(set) var timers: [StepTimer] = []
  private(set) var callQueues: [CallQueue] = []
  private(set) var prefetchers: [any Prefetcher] = []

  /// In the order in which a record meets them.
  private(set) var operators: [RunningOperator] = []
  /// Those of the definition's `operatorNames`.
  private(set) var listedOperators: [RunningOperator] = []
  var emittedCount = 0

  private let isTraced: Bool
  private unowned let host: any StreamHost
  private unowned let flow: FlowControl
  /// The stage that follows each checkpoint.
  private var checkpoints: [Checkpoint: Stage] = [:]
  private var entranceForAnySource: Stage?

  /// - Parameter slots: where the states of the stream's `stateIDs` are stored.
  init(
    _ definition: StreamDefinition, inputs: Set<String>, slots: [StepStateIndex.Slot], clock: StreamClock,
    flow: FlowControl,
    host: any StreamHost, isTraced: Bool, emit: @escaping (Record) -> Void
  ) {
    self.definition = definition
    self.inputs = inputs
    self.clock = clock
    self.flow = flow
    self.host = host
    self.isTraced = isTraced
    let joinSlots = slots.prefix(definition.joinStateIDs.count)
    let sides = joinSlots.prefix(definition.sources.count).map(\.storage)
    let join = context(named: definition.joining.rawValue, slot: joinSlots.dropFirst(sides.count).first)
    let source = RunningOperator(name: definition.joining.rawValue, tally: join.tally) {
      sides.reduce(0) { $0 + $1.queuedRecords }
    }
    add(source, isListed: definition.joining != .from)
    entrances = zip(definition.sources, sourceStages(sides: sides, in: join)).map {
      checkpoint(.entrance(source: $0), before: isTraced ? source.tracing(input: $1) : $1)
    }
    let steps = stepStages(slots: slots.dropFirst(joinSlots.count)) { [unowned self] record, _ in
      guard !definition.isSuspended else { return }
      emittedCount += 1
      emit(record)
    }
    let exit = sides.isEmpty ? steps : checkpoint(.exit(step: "the join"), before: steps)
    join.emit = isTraced ? source.tracing(output: exit) : exit
    if sides.isEmpty { entranceForAnySource = steps }
  }

  /// Where a record that waited at this checkpoint goes on. Nil if the stream no longer has the checkpoint.
  func stage(after checkpoint: Checkpoint) -> Stage? {
    guard !definition.isSuspended else { return nil }
    return switch checkpoint {
    // Without a join all sources lead to the first step, so the record goes on even if its source was edited away.
    case .entrance: checkpoints[checkpoint] ?? entranceForAnySource
    case .missedEntrance(let source): checkpoints[.entrance(source: source)]
    case .exit: checkpoints[checkpoint]
    }
  }

  /// Tells the steps that prefetch of a record that is about to come.
  func expect(_ record: Record) {
    let value = try? definition.groupBy?.first(record.json, in: Scope(now: now))
    let group = value.map { RecordGroup(of: $0) } ?? .ungrouped
    for prefetcher in prefetchers { prefetcher.expect(record, group: group) }
  }

  // MARK: Building

  private func sourceStages(sides: [StepStorage], in context: StepContext) -> [Stage] {
    let sources = definition.sources
    func join<Rule: Machine<Record, Joined<Record>>>(_ machine: Rule, portsWithLatest: Range<Int>) -> [Stage]
    where Rule.Held == Record {
      let emit = { [inputs] (joined: Joined<Record>) in
        context.emit(Record(combining: joined, sources: sources, inputs: inputs), .ungrouped)
      }
      guard let keys = definition.keys else {
        let runner = MachineRunner(machine, in: context, ports: sides) { joined, _ in emit(joined) }
        return sides.indices.map { port in { runner.receive($0, port: port, group: $1) } }
      }
      let keyed = KeyedJoin(
        machine, keys: keys, sources: sources, portsWithLatest: portsWithLatest, ports: sides, in: context, emit: emit)
      return sides.indices.map { port in { record, _ in keyed.receive(record, port: port) } }
    }
    switch definition.joining {
    case .combineLatest: return join(CombineLatest<Record>(ports: sides.count), portsWithLatest: sides.indices)
    case .withLatestFrom:
      return join(WithLatestFrom<Record>(ports: sides.count), portsWithLatest: sides.indices.dropFirst())
    case .zip: return join(Zip<Record>(ports: sides.count), portsWithLatest: 0..<0)
    case .from, .merge: return sources.map { _ in { context.emit($0, $1) } }
    }
  }

  /// A stage before it is linked to the next.
  private struct Link {
    let stage: Stage
    let context: StepContext
    let running: RunningOperator
    /// The name of the checkpoint that follows it, if one does.
    var checkpoint: String?
  }

  private func grouping(by expression: Expression) -> Link {
    let context = context(named: "groupBy", slot: nil)
    let running = RunningOperator(name: "groupBy", tally: context.tally)
    add(running, isListed: false)
    let stage: Stage = { record, _ in
      if let value = context.value(of: expression, for: record) { context.emit(record, RecordGroup(of: value)) }
    }
    return Link(stage: stage, context: context, running: running)
  }

  /// Makes the stages of `groupBy` and the steps, and links them. Returns the first.
  private func stepStages(slots: ArraySlice<StepStateIndex.Slot>, last: @escaping Stage) -> Stage {
    var slots = slots
    var counts: [String: Int] = [:]
    var links = definition.groupBy.map { [grouping(by: $0)] } ?? []
    for step in definition.steps {
      counts[step.name, default: 0] += 1
      let kind = type(of: step.kind)
      let slot = definition.stateID(of: step) == nil ? nil : slots.popFirst()
      let context = context(named: step.name, slot: slot)
      context.isGrouped = definition.groupBy != nil
      context.calledPlugin = step.call.map(calledPlugin)
      let partsBefore = timers.count + callQueues.count
      let stage = step.kind.makeStage(in: context)
      let emitsLater = timers.count + callQueues.count > partsBefore
      let name = slot?.name ?? StoredSteps.name(of: step.name, number: counts[step.name] ?? 1)
      let running = RunningOperator(name: step.name, tally: context.tally) { kind.heldRecords(in: context.storage) }
      add(running, isListed: true)
      links.append(
        Link(stage: stage, context: context, running: running, checkpoint: emitsLater || kind.emitsMany ? name : nil))
    }
    return links.reversed().reduce(last) { next, link in
      let exit = link.checkpoint.map { checkpoint(.exit(step: $0), before: next) } ?? next
      link.context.emit = isTraced ? link.running.tracing(output: exit) : exit
      return isTraced ? link.running.tracing(input: link.stage) : link.stage
    }
  }

  private func add(_ running: RunningOperator, isListed: Bool) {
    operators.append(running)
    if isListed { listedOperators.append(running) }
  }

  /// Makes a place at which records can wait in a backlog when the streams are slow.
  ///
  /// Every record meets one as it enters a stream, or leaves a step that emits many records or emits them later.
  private func checkpoint(_ place: Checkpoint, before next: @escaping Stage) -> Stage {
    checkpoints[place] = next
    return { [unowned self] record, group in
      guard flow.isPostponing else {
        next(record, group)
        return flow.recordDidPass()
      }
      flow.postpone(
        PostponedRecord(
          stream: streamName, checkpoint: place, arrivalTime: clock.streamTime(of: arrivalTime),
          content: GroupedRecord(record: record, group: group)))
    }
  }

  private func context(named name: String, slot: StepStateIndex.Slot?) -> StepContext {
    let storage = slot?.storage ?? StepStorage(stream: streamName, slot: "", in: bufferedStore)
    return StepContext(name: name, storage: storage, host: self)
  }

  private func calledPlugin(_ call: CallDefinition) -> CalledPlugin {
    let source = call.source
    var withoutRetries = source
    withoutRetries.retry.attempts = 1
    return CalledPlugin(
      name: source.name, fingerprint: source.fingerprint, placeholder: source.replaceError, retry: source.retry,
      retryFor: call.retryFor, poll: poll(source), pollWithoutRetries: poll(withoutRetries))
  }

  private func poll(_ source: PluginUse) -> CalledPlugin.Poll {
    { [unowned self] record, memory, finish in
      host.call(source, for: record, stream: streamName, memory: memory) { [weak self] result in
        guard let self, let lane else { return }
        flow.run(in: lane) { finish(result) }
      }
    }
  }

  // MARK: StepHost

  var streamName: String { definition.name }
  var bufferedStore: BufferedStore { host.bufferedStore }
  var log: Log { host.log }
  var now: Instant { host.now }
  var arrivalTime: Instant { flow.arrivalTime ?? host.now }
  var mayStartCalls: Bool { host.hasRoom && flow.longBacklog(in: lane, each: nil) == nil }
  var isSingleRun: Bool { host.isOnce }

  func report(_ error: FetchError, record: Record) { host.report(error, stream: streamName, record: record) }
  func add(_ timer: StepTimer) { timers.append(timer) }
  func add(_ queue: CallQueue) { callQueues.append(queue) }
  func add(_ prefetcher: any Prefetcher) { prefetchers.append(prefetcher) }
}

extension Record {
  /// The record of a join. It is the leading record, whose data becomes each source's record or each input's value.
  fileprivate init(combining joined: Joined<Record>, sources: [String], inputs: Set<String>) {
    self = joined.values[joined.lead]
    self[.kind] = "combined"
    let members = zip(sources, joined.values).map { ($0, inputs.contains($0) ? $1[.data][$0] : $1.json) }
    self[.data] = .object(JSONObject(members))
  }
}
