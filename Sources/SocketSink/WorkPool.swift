import Platform

/// Runs jobs that may block. It starts a thread when all are busy, up to a limit, and ends those that stay idle.
final class WorkPool: Sendable {
  private struct State {
    var jobs = Deque<@Sendable () -> Void>()
    var threads = 0
    var busy = 0
    var isReleased = false
  }

  private let name: String
  private let maxThreads: Int
  private let state = Locked(State())

  init(name: String, maxThreads: Int) {
    self.name = name
    self.maxThreads = maxThreads
  }

  deinit { state.withLock { $0.isReleased = true } }

  func run(_ job: @escaping @Sendable () -> Void) {
    let needsThread = state.withLock { state in
      state.jobs.append(job)
      guard state.threads < min(state.busy + state.jobs.count, maxThreads) else { return false }
      state.threads += 1
      return true
    }
    if needsThread { SystemThread(name: name) { [state] in Self.work(state) } }
  }

  private static func work(_ state: Locked<State>) {
    while true {
      var job: (@Sendable () -> Void)?
      state.wait(atMost: .seconds(10)) { state -> Bool? in
        job = state.jobs.popFirst()
        if job != nil { state.busy += 1 }
        return job != nil || state.isReleased ? true : nil
      }
      job?()
      let hasEnded = state.withLock { state in
        if job != nil { state.busy -= 1 }
        guard job == nil, state.jobs.isEmpty else { return false }
        state.threads -= 1
        return true
      }
      if hasEnded { return }
    }
  }
}
