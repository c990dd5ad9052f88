import CLinux
import Glibc
import Platform

/// A scheduler on the system's clocks, with a thread of its own that lives until `stop()`.
public final class ThreadScheduler: Scheduler {
  private struct State {
    var agenda = Agenda()
    var isAsleep = false
    var isStopped = false
  }

  private enum Step {
    case run(Agenda.Action)
    case sleep(until: Duration?)
    case end(dropping: Agenda)
  }

  private let state = Locked(State())
  private let name: String
  private let thread = Locked<pthread_t?>(nil)
  private let ended = Locked(false)
  private let bell = eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK))
  // A timeout of `poll` would stand still while the machine sleeps.
  private let timer = timerfd_create(CLOCK_BOOTTIME, Int32(TFD_CLOEXEC | TFD_NONBLOCK))

  public init(name: String) {
    precondition(bell >= 0 && timer >= 0, SystemError("start the scheduler \(name)").description)
    self.name = name
    SystemThread(name: name) { [self] in
      thread.withLock { $0 = pthread_self() }
      while step() {}
      ended.withLock { $0 = true }
    }
  }

  deinit {
    close(bell)
    close(timer)
  }

  public var now: Instant { Instant(unixMicroseconds: SystemClock.wall.now.inMicroseconds) }
  public var uptime: Duration { SystemClock.sinceBoot.now }

  public func schedule(_ action: @escaping @Sendable () -> Void) {
    change { $0.agenda.add(action) }
  }

  @discardableResult
  public func schedule(after delay: Duration, _ action: @escaping @Sendable () -> Void) -> Alarm {
    var ticket = 0
    change { ticket = $0.agenda.add(action, after: delay, uptime: uptime) }
    return Alarm { [state, ticket] in _ = state.withLock { $0.agenda.cancel(ticket) } }
  }

  public var isCurrent: Bool { thread.current == pthread_self() }

  /// Checks only in a build with `-DCHECK_THREADS`, as `make test` makes, so that no released plugin starts to trap.
  public func assertIsCurrent() {
    #if CHECK_THREADS
      precondition(isCurrent, "this code must run on the scheduler \(name)")
    #endif
  }

  /// Ends the thread once the actions that are already waiting have run. Alarms and later actions are dropped.
  public func stop() {
    change { $0.isStopped = true }
  }

  /// Blocks until the thread has ended after `stop()`. False if the time runs out first.
  @discardableResult
  package func join(atMost limit: Duration? = nil) -> Bool {
    ended.wait(atMost: limit) { $0 ? true : nil } ?? false
  }

  private func change(_ body: (inout State) -> Void) {
    let wasAsleep = state.withLock { state in
      guard !state.isStopped else { return false }
      body(&state)
      return exchange(&state.isAsleep, with: false)
    }
    if wasAsleep { eventfd_write(bell, 1) }
  }

  private func step() -> Bool {
    let step = state.withLock { state -> Step in
      if let action = state.agenda.take(uptime: uptime) {
        state.isAsleep = false
        return .run(action)
      }
      if state.isStopped { return .end(dropping: exchange(&state.agenda, with: Agenda())) }
      state.isAsleep = true
      return .sleep(until: state.agenda.nextDue())
    }
    switch step {
    case .run(let action): action()
    case .sleep(let due): sleep(until: due)
    case .end: return false
    }
    return true
  }

  private func sleep(until due: Duration?) {
    // Setting the timer also clears its last expiry, and a time of zero disarms it.
    // The time is relative because libfaketime, with which clock steps are tested, shifts every absolute one.
    let wait = due.map { max($0 - uptime, .nanoseconds(1)) } ?? .zero
    var setting = itimerspec(it_interval: timespec(), it_value: wait.asTimespec)
    timerfd_settime(timer, 0, &setting, nil)
    var watched = [bell, timer].map { pollfd(fd: $0, events: Int16(POLLIN), revents: 0) }
    poll(&watched, 2, -1)
    var rings = eventfd_t()
    if watched[0].revents != 0 { eventfd_read(bell, &rings) }
  }
}
