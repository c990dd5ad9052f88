import Configuration

/// A step that has something to do at a time of its own.
protocol TimedStage: AnyObject {
  var deadline: Instant? { get }
  /// The deadline, if `run --once` may fire it now.
  var flushableDeadline: Instant? { get }

  /// Does what the deadline was for.
  func fire()
}

/// One of `Reactive`'s machines, run over the store with a memory for each group.
final class MachineStage<Rule: Machine>: TimedStage where Rule.Held: Storable {
  private let machine: Rule
  private let memory: StoredMemory<Rule.Held>
  private let context: StreamContext
  private let firesEarly: Bool
  private let emit: (Rule.Output, Group) -> Void

  /// - Parameter firesEarly: whether `run --once` fires a deadline that is not yet due.
  init(_ machine: Rule, at places: [StepStorage], firesEarly: Bool = true, emit: @escaping (Rule.Output, Group) -> Void)
  {
    self.machine = machine
    memory = StoredMemory(places, deadline: machine.deadline)
    context = places[0].context
    self.firesEarly = firesEarly
    self.emit = emit
  }

  var deadline: Instant? { memory.timetable.first?.deadline }
  var flushableDeadline: Instant? { deadline.flatMap { firesEarly || $0 <= now ? $0 : nil } }

  func receive(_ input: Rule.Input, port: Int = 0, group: Group) {
    memory.select(group)
    // After a restart a record can overtake a deadline that is overdue. It must not displace what was held.
    if let deadline = memory.waitingSince.flatMap(machine.deadline), deadline <= now { wake(group) }
    for output in machine.receive(input, port: port, at: now, memory) { emit(output, group) }
  }

  func fire() {
    guard let first = memory.timetable.first else { return }
    memory.select(first.group)
    // Only a failed read leaves a wait that its group does not know, and firing that would never end.
    guard memory.waitingSince == first.wait.since else { return memory.timetable.remove(first.wait) }
    wake(first.group)
  }

  private var now: Instant { firesEarly ? context.clock.now : context.host.now }

  private func wake(_ group: Group) {
    for output in machine.wake(at: now, memory) { emit(output, group) }
  }
}
