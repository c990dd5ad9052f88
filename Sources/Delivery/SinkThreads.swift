import Glibc
import Platform

/// The threads that all sinks share. Each sink has a scheduler of its own, whose actions run on any free thread.
///
/// A few threads serve any number of sinks. More are started only while all are stuck, so that a sink that blocks holds
/// up no other. A thread that has had no work for a while ends.
package final class SinkThreads: Sendable {
  package static let mostThreads = 64
  /// Up to this many threads start as soon as there is work for them.
  private static let usualThreads = 4
  /// Another thread starts when work has waited this long and no thread has come free.
  private static let longestWait = Duration.milliseconds(20)
  private static let idleTime = Duration.seconds(30)

  private struct State {
    /// The schedulers that have an action to run, and no thread.
    var waiting = Deque<SerialScheduler>()
    var threads = 0
    var idleThreads = 0
    /// How often a thread has taken a scheduler. While this stands still, all threads are stuck.
    var turns = 0
    var isWatching = false
    var isStopped = false
  }

  private let state = Locked(State())
  fileprivate let timer = ThreadScheduler(name: "sink-timer")

  package init() {}

  deinit { timer.stop() }

  package var threadCount: Int { state.withLock { $0.threads } }

  /// Ends the timer, and each thread as soon as it has no work. Call it after the sinks have stopped.
  package func stop() {
    state.withLock { $0.isStopped = true }
    timer.stop()
  }

  @Sendable package func makeScheduler() -> any Scheduler { SerialScheduler(threads: self) }

  fileprivate func enqueue(_ scheduler: SerialScheduler) {
    state.withLock { state in
      state.waiting.append(scheduler)
      guard state.waiting.count > state.idleThreads else { return }
      if state.threads < Self.usualThreads, startThread(&state) { return }
      if !state.isWatching { watch(&state) }
    }
  }

  private func watch(_ state: inout State) {
    state.isWatching = true
    timer.schedule(after: Self.longestWait) { [self, turns = state.turns] in
      self.state.withLock { state in
        state.isWatching = false
        guard !state.waiting.isEmpty, state.threads < Self.mostThreads else { return }
        if state.turns == turns, state.idleThreads == 0 { _ = startThread(&state) }
        watch(&state)
      }
    }
  }

  /// False if the system has no room for another thread. The sinks then make do with those that there are.
  private func startThread(_ state: inout State) -> Bool {
    let thread = try? SystemThread(name: "sink", stackSize: SystemThread.stackSize) { [self] in
      while let scheduler = nextScheduler() {
        while scheduler.runNext() {
          guard self.state.withLock({ $0.waiting.isEmpty }) else {
            enqueue(scheduler)
            break
          }
        }
        self.state.withLock { $0.idleThreads += 1 }
      }
    }
    guard thread != nil else { return false }
    state.threads += 1
    state.idleThreads += 1
    return true
  }

  /// Nil when the calling thread is to end.
  private func nextScheduler() -> SerialScheduler? {
    func take(_ state: inout State) -> SerialScheduler? {
      guard let scheduler = state.waiting.popFirst() else { return nil }
      state.idleThreads -= 1
      state.turns += 1
      return scheduler
    }
    let found = state.wait(atMost: Self.idleTime) { state -> SerialScheduler?? in
      if let scheduler = take(&state) { return .some(scheduler) }
      return state.isStopped ? .some(nil) : .none
    }
    if let found, let scheduler = found { return scheduler }
    return state.withLock { state in
      if let scheduler = take(&state) { return scheduler }
      state.idleThreads -= 1
      state.threads -= 1
      return nil
    }
  }
}

/// Runs its actions one at a time and in order, on the threads of a `SinkThreads`.
private final class SerialScheduler: Scheduler {
  private struct State {
    var actions = Deque<@Sendable () -> Void>()
    /// Whether it has a thread or waits for one.
    var isActive = false
    var thread: pthread_t?
  }

  private let threads: SinkThreads
  private let state = Locked(State())

  init(threads: SinkThreads) { self.threads = threads }

  var now: Instant { threads.timer.now }
  var uptime: Duration { threads.timer.uptime }

  func schedule(_ action: @escaping @Sendable () -> Void) {
    let wasActive = state.withLock { state in
      state.actions.append(action)
      return exchange(&state.isActive, with: true)
    }
    if !wasActive { threads.enqueue(self) }
  }

  func schedule(after delay: Duration, _ action: @escaping @Sendable () -> Void) -> Alarm {
    // An alarm can still be cancelled while it waits behind other actions.
    let pending = Locked<(@Sendable () -> Void)?>(action)
    let alarm = threads.timer.schedule(after: delay) { self.schedule { pending.withLock { $0.take() }?() } }
    return Alarm {
      alarm.cancel()
      _ = pending.withLock { $0.take() }
    }
  }

  func assertIsCurrent() {
    #if CHECK_THREADS
      precondition(state.withLock { $0.thread } == pthread_self(), "this code must run on its sink's scheduler")
    #endif
  }

  /// Runs one action, and says whether another is waiting.
  func runNext() -> Bool {
    let action = state.withLock { state in
      state.thread = pthread_self()
      return state.actions.popFirst()
    }
    action?()
    return state.withLock { state in
      state.thread = nil
      state.isActive = !state.actions.isEmpty
      return state.isActive
    }
  }
}
