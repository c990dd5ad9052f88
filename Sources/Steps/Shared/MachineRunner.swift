/// Runs one of `Reactive`'s state machines with its memory in the store, apart for each group, and fires its waits.
package final class MachineRunner<Rule: Machine> where Rule.Held: Storable {
  private let machine: Rule
  let memory: StoredMemory<Rule.Held>
  private let context: StepContext
  private let firesEarly: Bool
  private let emit: (Rule.Output, RecordGroup) -> Void
  /// How many of the next waits have had their groups read ahead.
  private var waitsReadAhead = 0

  /// - Parameters:
  ///   - ports: the storage for each input of a join. By default there is one input, with the step's storage.
  ///   - firesEarly: whether `run --once` ends a wait that is not yet over.
  ///   - sharesRows: see `StoredMemory`.
  package init(
    _ machine: Rule, in context: StepContext, ports: [StepStorage]? = nil, firesEarly: Bool = true,
    sharesRows: Bool = false,
    emit: @escaping (Rule.Output, RecordGroup) -> Void
  ) {
    self.machine = machine
    self.context = context
    self.firesEarly = firesEarly
    self.emit = emit
    memory = StoredMemory(
      ports ?? [context.storage], numbersGroups: Rule.holdsValuesOnlyWhileWaiting, sharesRows: sharesRows,
      tally: context.tally)
    let timer = StepTimer(
      inSingleRun: firesEarly ? .firesEarly : .firesIfDue,
      deadline: { [unowned self] in memory.deadlines.first.flatMap { machine.deadline(since: $0.wait.since) } },
      fire: { [unowned self] in endFirstWait() })
    memory.deadlines.onChange = timer.reschedule
    context.host.add(timer)
  }

  package func receive(_ input: Rule.Input, port: Int = 0, group: RecordGroup) {
    let now = now
    memory.select(group)
    // End an overdue wait first, as after a restart. Otherwise the new record could replace the one that was held.
    if let deadline = memory.waitingSince.flatMap(machine.deadline), deadline <= now { wake(group) }
    for output in machine.receive(input, port: port, at: now, memory) { emit(output, group) }
  }

  private var now: Instant { firesEarly ? context.arrivalTime : context.realArrivalTime }

  private func endFirstWait() {
    guard let first = memory.deadlines.first else { return }
    if waitsReadAhead == 0 { readAheadForDueWaits() }
    waitsReadAhead -= 1
    memory.select(first.group)
    // After a failed read the group may not know of this wait. Remove it, or it would fire for ever.
    guard memory.waitingSince == first.wait.since else { return memory.deadlines.remove(first.wait) }
    wake(first.group)
  }

  private func readAheadForDueWaits() {
    let now = now
    let due = memory.deadlines.earliest.prefix { machine.deadline(since: $0.wait.since).map { $0 <= now } ?? false }
    waitsReadAhead = max(due.count, 1)
    if due.count > 1 { memory.readAhead(due.map(\.group), withFirstValues: true) }
  }

  private func wake(_ group: RecordGroup) {
    for output in machine.wake(at: now, memory) { emit(output, group) }
  }
}

extension StepContext {
  /// The stage for a machine that takes records and emits records, at once or after a wait.
  func run<Rule: Machine<Record, Record>>(_ machine: Rule) -> Stage where Rule.Held: Storable {
    let runner = MachineRunner(machine, in: self) { [self] in emit($0, $1) }
    prefetchGroups(of: runner.memory)
    return { runner.receive($0, group: $1) }
  }

  /// For a machine that never waits: a function that gives it a value and returns its outputs.
  func apply<Rule: Machine>(_ machine: Rule) -> (Rule.Input, RecordGroup) -> [Rule.Output] where Rule.Held: Storable {
    let memory = StoredMemory<Rule.Held>([storage])
    prefetchGroups(of: memory)
    return { [self] input, group in
      memory.select(group)
      return machine.receive(input, port: 0, at: arrivalTime, memory)
    }
  }
}
