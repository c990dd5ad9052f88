import Configuration
import Expressions
import Hashing

/// One stream at work: its source and steps, each handing records straight to the next.
final class Pipeline {
  let definition: StreamDefinition
  /// Those of its sources that are inputs.
  let inputs: Set<String>
  /// In the order of the file.
  private(set) var timedStages: [any TimedStage] = []
  private(set) var callQueues: [CallQueue] = []
  /// Takes a record of the source with this number.
  private(set) var receive: (Record, _ port: Int) -> Void = { _, _ in }

  private let context: StreamContext

  init(_ definition: StreamDefinition, inputs: Set<String>, context: StreamContext, emit: @escaping (Record) -> Void) {
    (self.definition, self.inputs, self.context) = (definition, inputs, context)
    let holdings = StepStateID.all(of: definition)
    var steps: Downstream = { record, _ in emit(record) }
    if definition.isSuspended { steps = { _, _ in } }
    for (step, holding) in zip(definition.steps, holdings.steps).reversed() {
      steps = stage(step, at: StepStorage(context: context, holding: holding), steps)
    }
    receive = source(at: holdings.sources.map { StepStorage(context: context, holding: $0) }, grouping(steps))
    timedStages.reverse()
    callQueues.reverse()
  }

  private func source(at places: [StepStorage], _ next: @escaping (Record) -> Void) -> (Record, Int) -> Void {
    func join<Rule: Machine<Record, Joined<Record>>>(_ machine: Rule) -> (Record, Int) -> Void
    where Rule.Held: Storable {
      let stage = MachineStage(machine, at: places) { [sources = definition.sources, inputs] joined, _ in
        next(Record(combining: joined, sources: sources, inputs: inputs))
      }
      timedStages.append(stage)
      return { stage.receive($0, port: $1, group: .whole) }
    }
    switch definition.joining {
    case .combineLatest where !places.isEmpty: return join(CombineLatest(ports: places.count))
    case .withLatestFrom where !places.isEmpty: return join(WithLatestFrom(ports: places.count))
    case .zip where !places.isEmpty: return join(Zip(ports: places.count))
    default: return { record, _ in next(record) }
    }
  }

  private func grouping(_ next: @escaping Downstream) -> (Record) -> Void {
    guard let groupBy = definition.groupBy else { return { next($0, .whole) } }
    return { [context] record in
      if let value = context.value(of: groupBy, for: record, step: "groupBy") { next(record, Group(of: value)) }
    }
  }

  private func stage(_ step: Step, at place: StepStorage, _ next: @escaping Downstream) -> Downstream {
    let context = context
    switch step {
    case .filter(let condition):
      return { if context.value(of: condition, for: $0, step: "filter")?.isTruthy == true { next($0, $1) } }
    case .map(let fields):
      let steps = fields.map { "map \($0.path)" }
      return { record, group in
        var mapped = record
        for (field, step) in zip(fields, steps) {
          guard let value = context.value(of: field.value, for: record, step: step) else { return }
          mapped.set(field.path, to: value)
        }
        next(mapped, group)
      }
    case .split(let parts):
      return { record, group in
        for (number, data) in context.values(of: parts, for: record, step: "split").enumerated() {
          next(record.part(number, data: data), group)
        }
      }
    case .print(let label):
      return { record, group in
        context.host.log.info("\(label): \(record.json)", about: context.name)
        next(record, group)
      }
    case .removeDuplicates(let expression):
      let memory = StoredMemory<Digest>([place])
      let machine = RemoveDuplicates<Digest>(by: ==)
      return { record, group in
        let compared = expression.map { context.value(of: $0, for: record, step: "removeDuplicates") }
        guard let value = compared ?? record.content else { return }
        memory.select(group)
        for _ in machine.receive(Digest(of: value), port: 0, at: context.clock.now, memory) { next(record, group) }
      }
    case .scan(let initial, let expression):
      let memory = StoredMemory<JSON>([place])
      let machine = Scan(initial) { context.value(of: expression, for: $1, step: "scan", variables: ["state": $0]) }
      return { record, group in
        memory.select(group)
        for state in machine.receive(record, port: 0, at: context.clock.now, memory) {
          next(record.adding(state, as: "state"), group)
        }
      }
    case .distinct(let expression, let window):
      let distinct = Distinct(at: place, within: window)
      return { record, group in
        guard let value = context.value(of: expression, for: record, step: "distinct") else { return }
        if distinct.admits(value, group: group) { next(record, group) }
      }
    case .dropFirst(let count): return run(DropFirst(count), at: place, next)
    case .prefix(let count): return run(Prefix(count), at: place, next)
    case .debounce(let quiet): return run(Debounce(for: quiet), at: place, next)
    case .throttle(let interval): return run(Throttle(for: interval), at: place, next)
    case .delay(let interval):
      // One queue for all groups keeps the records in the order in which they came.
      let delay = run(Delay<Grouped>(for: interval), at: place) { held, _ in next(held.record, held.group) }
      return { delay(Grouped(record: $0, group: $1), .whole) }
    case .collect(let count, let within, let cron):
      let machine = Collect<Record>(count: count) { start in
        [within.map { start + $0 }, cron?.next(after: start)].compactMap { $0 }.min()
      }
      return run(machine, at: place, firesEarly: within != nil) { batch, group in
        if let record = Record(batch: batch, at: context.host.now) { next(record, group) }
      }
    case .flatMap(let call, let maxConcurrent):
      let stage = FlatMap(call, maxConcurrent: maxConcurrent, at: place, next)
      callQueues.append(stage.queue)
      return stage.receive
    case .switchToLatest(let call, let every):
      let stage = SwitchToLatest(call, every: every, at: place, next)
      callQueues.append(stage.queue)
      timedStages.append(stage)
      return stage.receive
    }
  }

  private func run<Rule: Machine>(
    _ machine: Rule, at place: StepStorage, firesEarly: Bool = true, _ emit: @escaping (Rule.Output, Group) -> Void
  ) -> (Rule.Input, Group) -> Void where Rule.Held: Storable {
    let stage = MachineStage(machine, at: [place], firesEarly: firesEarly, emit: emit)
    timedStages.append(stage)
    return { stage.receive($0, group: $1) }
  }
}
