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

  private unowned let host: any StreamHost
  private unowned let flow: FlowControl
  /// The stage that follows each checkpoint.
  private var checkpoints: [Checkpoint: Stage] = [:]
  private var entranceForAnySource: Stage?

  /// - Parameter slots: where the states of the stream's `stateIDs` are stored.
  init(
    _ definition: StreamDefinition, inputs: Set<String>, slots: [String], clock: StreamClock, flow: FlowControl,
    host: any StreamHost, emit: @escaping (Record) -> Void
  ) {
    self.definition = definition
    self.inputs = inputs
    self.clock = clock
    self.flow = flow
    self.host = host
    var slots = slots[...]
    let joinSlots = definition.joinStateIDs.compactMap { _ in slots.popFirst() }
    let join = context(named: definition.joining.rawValue, slot: nil)
    let sources = sourceStages(storage: joinSlots.map(storage), in: join)
    entrances = zip(definition.sources, sources).map { checkpoint(.entrance(source: $0), before: $1) }
    let steps = grouping(before: stepStages(slots: slots) { record, _ in if !definition.isSuspended { emit(record) } })
    join.emit = joinSlots.isEmpty ? steps : checkpoint(.exit(step: "the join"), before: steps)
    if joinSlots.isEmpty { entranceForAnySource = steps }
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

  private func sourceStages(storage: [StepStorage], in context: StepContext) -> [Stage] {
    func join<Rule: Machine<Record, Joined<Record>>>(_ machine: Rule) -> [Stage] where Rule.Held: Storable {
      let runner = MachineRunner(machine, in: context, ports: storage) { [definition, inputs] joined, group in
        context.emit(Record(combining: joined, sources: definition.sources, inputs: inputs), group)
      }
      return storage.indices.map { port in { runner.receive($0, port: port, group: $1) } }
    }
    switch definition.joining {
    case .combineLatest: return join(CombineLatest(ports: storage.count))
    case .withLatestFrom: return join(WithLatestFrom(ports: storage.count))
    case .zip: return join(Zip(ports: storage.count))
    case .from, .merge: return definition.sources.map { _ in { context.emit($0, $1) } }
    }
  }

  private func grouping(before next: @escaping Stage) -> Stage {
    guard let groupBy = definition.groupBy else { return next }
    let context = context(named: "groupBy", slot: nil)
    return { record, _ in
      if let value = context.value(of: groupBy, for: record) { next(record, RecordGroup(of: value)) }
    }
  }

  /// Makes the steps' stages and links them. Returns the first.
  private func stepStages(slots: ArraySlice<String>, last: @escaping Stage) -> Stage {
    var slots = slots
    var counts: [String: Int] = [:]
    let steps = definition.steps.map { step in
      counts[step.name, default: 0] += 1
      let slot = definition.stateID(of: step) == nil ? nil : slots.popFirst()
      let context = context(named: step.name, slot: slot)
      context.calledPlugin = step.call.map { calledPlugin($0.source) }
      let partsBefore = timers.count + callQueues.count
      let stage = step.kind.makeStage(in: context)
      let emitsLater = timers.count + callQueues.count > partsBefore
      let name = slot ?? StoredSteps.name(of: step.name, number: counts[step.name] ?? 1)
      return (stage: stage, context: context, checkpoint: emitsLater || type(of: step.kind).emitsMany ? name : nil)
    }
    return steps.reversed().reduce(last) { next, step in
      step.context.emit = step.checkpoint.map { checkpoint(.exit(step: $0), before: next) } ?? next
      return step.stage
    }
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

  private func context(named name: String, slot: String?) -> StepContext {
    StepContext(name: name, storage: storage(slot ?? ""), host: self)
  }

  private func storage(_ slot: String) -> StepStorage { StepStorage(stream: streamName, slot: slot, in: bufferedStore) }

  private func calledPlugin(_ source: PluginUse) -> CalledPlugin {
    CalledPlugin(name: source.name, fingerprint: source.fingerprint, placeholder: source.replaceError) {
      [unowned self] record, memory, finish in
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
