import Glibc
import Platform
import PluginKit

/// The threads on which polls parse, map and hash.
///
/// Each poll gets a worker: a scheduler that runs its actions in order, on whichever thread is free. Two rules keep a
/// feed with a slow expression from delaying the others. The workers of one feed use at most `size` threads at once,
/// and when no thread has become free for a moment, the pool adds one.
package final class WorkerPool: Sendable {
  private typealias Action = @Sendable () -> Void

  /// The workers of one feed that have something to do.
  private struct Group {
    /// How many of them are running, or are in `State.ready`.
    var admitted = 0
    var waiting = Deque<Worker>()
  }

  private struct State {
    var ready = Deque<Worker>()
    var groups: [Int: Group] = [:]
    var threads = 0
    /// Setting one of these flags wakes the idle thread that waits for it.
    var idleThreads: [Locked<Bool>] = []
    /// Whether a thread has been woken and has not yet looked for work.
    var isThreadWaking = false
    var actionsStarted = 0
    var isWatchingForStall = false
    var isStopped = false
  }

  private static let stallTime = Duration.milliseconds(25)
  private static let mostExtraThreads = 32
  /// A thread beyond `size` ends after it has been idle for this long.
  private static let idleTime = Duration.seconds(10)

  private let size: Int
  private let state = Locked(State())
  private let timers = ThreadScheduler(name: "worker timers")

  /// - Parameter size: the usual number of threads. They start when they are first needed.
  package init(size: Int) { self.size = size }

  /// - Parameter name: the feed or stream for which the worker works.
  @Sendable package func makeWorker(for name: String) -> any Scheduler { Worker(in: self, group: name.hashValue) }

  /// Ends each thread as soon as it is idle. Alarms are dropped.
  package func stop() {
    timers.stop()
    let idleThreads = state.withLock { state in
      state.isStopped = true
      return exchange(&state.idleThreads, with: [])
    }
    for thread in idleThreads { thread.withLock { $0 = true } }
  }

  private func add(_ action: @escaping Action, to worker: Worker) {
    let idleThread = state.withLock { state -> Locked<Bool>? in
      worker.actions.append(action)
      guard !worker.isActive else { return nil }
      worker.isActive = true
      guard state.groups[worker.group]?.admitted ?? 0 < size else {
        state.groups[worker.group]?.waiting.append(worker)
        return nil
      }
      state.groups[worker.group, default: Group()].admitted += 1
      state.ready.append(worker)
      return findThread(&state)
    }
    idleThread?.withLock { $0 = true }
  }

  /// Sees to it that a thread will come for the ready workers. Returns an idle one that the caller must wake.
  ///
  /// Waking takes longer than most actions do. So one thread is woken at a time, and it wakes the next if work is left.
  private func findThread(_ state: inout State) -> Locked<Bool>? {
    guard !state.isThreadWaking else { return nil }
    if let idle = state.idleThreads.popLast() {
      state.isThreadWaking = true
      return idle
    }
    if state.threads < size { startThread(&state) }
    watchForStall(&state)
    return nil
  }

  private func startThread(_ state: inout State) {
    state.threads += 1
    SystemThread(name: "worker \(state.threads)") { [self] in
      let isWoken = Locked(false)
      while runUntilIdle(isWoken), waitForWork(isWoken) {}
    }
  }

  private func watchForStall(_ state: inout State) {
    guard !state.isWatchingForStall else { return }
    state.isWatchingForStall = true
    timers.schedule(after: Self.stallTime) { [self, started = state.actionsStarted] in
      self.state.withLock { state in
        state.isWatchingForStall = false
        guard !state.ready.isEmpty else { return }
        if state.actionsStarted == started && state.threads < size + Self.mostExtraThreads { startThread(&state) }
        watchForStall(&state)
      }
    }
  }

  /// Returns false if the thread is to end.
  private func runUntilIdle(_ isWoken: Locked<Bool>) -> Bool {
    var last: Worker?
    var isStopped = false
    while true {
      var idleThread: Locked<Bool>?
      let next = state.withLock { state -> (worker: Worker, action: Action)? in
        if let last { finishAction(of: last, &state) } else { state.isThreadWaking = false }
        guard let worker = state.ready.popFirst(), let action = worker.actions.popFirst() else {
          isStopped = state.isStopped
          if isStopped { state.threads -= 1 } else { state.idleThreads.append(isWoken) }
          return nil
        }
        state.actionsStarted += 1
        worker.thread = pthread_self()
        if !state.ready.isEmpty { idleThread = findThread(&state) }
        return (worker, action)
      }
      idleThread?.withLock { $0 = true }
      guard let next else { return !isStopped }
      next.action()
      last = next.worker
    }
  }

  /// Gives the worker's place to the next one of its group, which may be the same worker again.
  private func finishAction(of worker: Worker, _ state: inout State) {
    worker.thread = nil
    worker.isActive = !worker.actions.isEmpty
    if worker.isActive { state.groups[worker.group]?.waiting.append(worker) }
    if let next = state.groups[worker.group]?.waiting.popFirst() {
      state.ready.append(next)
    } else if state.groups[worker.group]?.admitted == 1 {
      state.groups[worker.group] = nil
    } else {
      state.groups[worker.group]?.admitted -= 1
    }
  }

  /// Returns false if the thread is to end.
  private func waitForWork(_ isWoken: Locked<Bool>) -> Bool {
    while isWoken.wait(atMost: Self.idleTime, for: { exchange(&$0, with: false) ? true : nil }) == nil {
      let isSpare = state.withLock { state in
        guard state.threads > size, let place = state.idleThreads.firstIndex(where: { $0 === isWoken }) else {
          return false
        }
        state.idleThreads.remove(at: place)
        state.threads -= 1
        return true
      }
      if isSpare { return false }
    }
    return true
  }

  /// Its variables are guarded by the pool's lock.
  private final class Worker: Scheduler, @unchecked Sendable {
    let group: Int
    var actions = Deque<Action>()
    /// Whether it is running, or waits for a thread.
    var isActive = false
    var thread: pthread_t?
    private let pool: WorkerPool

    init(in pool: WorkerPool, group: Int) {
      self.pool = pool
      self.group = group
    }

    var now: Instant { pool.timers.now }
    var uptime: Duration { pool.timers.uptime }

    func schedule(_ action: @escaping @Sendable () -> Void) { pool.add(action, to: self) }

    func schedule(after delay: Duration, _ action: @escaping @Sendable () -> Void) -> Alarm {
      // The alarm can still be cancelled after its time has come, while the action waits for a thread.
      let pending = Locked<Action?>(action)
      let timer = pool.timers.schedule(after: delay) { [self] in schedule { pending.withLock { $0.take() }?() } }
      return Alarm {
        timer.cancel()
        _ = pending.withLock { $0.take() }
      }
    }

    func assertIsCurrent() {
      #if CHECK_THREADS
        precondition(pool.state.withLock { _ in thread == pthread_self() }, "this code must run on its poll's worker")
      #endif
    }
  }
}
