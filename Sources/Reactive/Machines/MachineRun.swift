import Platform

/// Runs a machine for one subscription to a library operator, with its state in memory.
final class MachineRun<Rule: Machine, Failure: Error> {
  let memory: VolatileMemory<Rule.Held>
  private let machine: Rule
  private let outlet: Outlet<Rule.Output, Failure>
  private let alarm: ChainAlarm?
  /// The deadline of the last alarm that rang. The time is taken to be at least this, even if the scheduler was early.
  private var lastRung = Instant.distantPast

  init(_ machine: Rule, ports: Int = 1, into outlet: Outlet<Rule.Output, Failure>, scheduler: (any Scheduler)? = nil) {
    self.machine = machine
    self.outlet = outlet
    memory = VolatileMemory(ports: ports)
    alarm = scheduler.map(outlet.makeAlarm)
  }

  func receive(_ input: Rule.Input, port: Int = 0) {
    let overdue = wakeIfDue()
    outlet.sendAll(overdue + machine.receive(input, port: port, at: now, memory))
  }

  /// Ends the wait if it is over, or else sets an alarm for it. The outlet calls this whenever anything changes.
  ///
  /// While there is no demand the wait is not ended, so a slow subscriber gets the latest value and nothing piles up.
  func keepTime() {
    guard let deadline, outlet.room > .none else { return }
    if deadline <= now { return outlet.sendAll(machine.wake(at: now, memory)) }
    // A deadline only moves later, so an alarm that is already set is early enough.
    guard let alarm, !alarm.isSet else { return }
    alarm.set(after: deadline - now) { [self] in
      lastRung = deadline
      outlet.settle()
    }
  }

  /// Emits what still waits, then completes.
  func flush(then completion: Completion<Failure>) {
    while memory.waitingSince != nil, outlet.isOpen { outlet.sendAll(machine.wake(at: now, memory)) }
    outlet.complete(completion)
  }

  private var now: Instant { max(alarm?.scheduler.steadyNow ?? .distantPast, lastRung) }
  private var deadline: Instant? { memory.waitingSince.flatMap(machine.deadline) }

  private func wakeIfDue() -> [Rule.Output] {
    guard let deadline, deadline <= now, outlet.room > .none else { return [] }
    return machine.wake(at: now, memory)
  }
}

/// A machine's memory for as long as its subscription lasts.
final class VolatileMemory<Held>: Memory {
  var count = 0
  var waitingSince: Instant?
  private var cells: [Held?]
  private var queues: [Deque<Held>]

  init(ports: Int) {
    cells = Array(repeating: nil, count: ports)
    queues = Array(repeating: Deque(), count: ports)
  }

  subscript(cell port: Int) -> Held? {
    get { cells[port] }
    set { cells[port] = newValue }
  }

  func length(ofQueue port: Int) -> Int { queues[port].count }
  func first(inQueue port: Int) -> Held? { queues[port].first }
  func append(_ value: Held, toQueue port: Int) { queues[port].append(value) }
  func removeFirst(fromQueue port: Int) { queues[port].popFirst() }
  func popAll(fromQueue port: Int) -> [Held] { (0..<queues[port].count).compactMap { _ in queues[port].popFirst() } }
}

extension Scheduler {
  /// The uptime as an instant, so that a step of the wall clock moves no operator's deadline.
  var steadyNow: Instant { Instant(unixMicroseconds: uptime.inMicroseconds) }
}

extension Publisher {
  /// Makes an operator from a machine with one upstream. When that finishes, what the machine holds is emitted first.
  ///
  /// - Parameter demand: what to ask of the upstream, given the room downstream (never none) and the machine's memory.
  func run<Rule: Machine>(
    _ machine: @autoclosure @escaping () -> Rule, scheduler: (any Scheduler)? = nil,
    demand: @escaping (Demand, VolatileMemory<Rule.Held>) -> Demand = { room, _ in room }
  ) -> AnyPublisher<Rule.Output, Failure> where Rule.Input == Output {
    AnyPublisher { outlet in
      let run = MachineRun(machine(), into: outlet, scheduler: scheduler)
      outlet.attach(self, value: { run.receive($0) }, completion: outlet.onFinish { run.flush(then: .finished) }) {
        run.keepTime()
        return outlet.room > .none ? demand(outlet.room, run.memory) : .none
      }
    }
  }

  /// The same for a machine that waits. It emits on the scheduler, and by default asks for everything.
  func run<Rule: Machine>(
    _ machine: @autoclosure @escaping () -> Rule, on scheduler: any Scheduler,
    demand: @escaping (Demand, VolatileMemory<Rule.Held>) -> Demand = { _, _ in .unlimited }
  ) -> AnyPublisher<Rule.Output, Failure> where Rule.Input == Output {
    run(machine(), scheduler: scheduler, demand: demand).staying(on: scheduler)
  }
}
