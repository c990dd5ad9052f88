import Platform

/// Runs actions on a scheduler, one at a time and in order, even if that scheduler is a concurrent queue.
final class Courier: @unchecked Sendable {
  private struct State {
    var actions = Deque<() -> Void>()
    /// How many of the actions the scheduler has called for.
    var due = 0
    var isRunning = false

    mutating func takeDue() -> (() -> Void)? {
      isRunning = due > 0
      guard isRunning else { return nil }
      due -= 1
      return actions.popFirst()
    }
  }

  private let scheduler: any Scheduler
  private let state = Locked(State())

  init(to scheduler: any Scheduler) { self.scheduler = scheduler }

  /// Each action is scheduled by itself, so that it keeps its place among the scheduler's other work.
  func post(_ action: @escaping () -> Void) {
    state.withLock { $0.actions.append(action) }
    scheduler.schedule { self.runNext() }
  }

  /// Like `post`, but a caller that is on the scheduler runs the action at once, unless earlier ones still wait for it.
  func runOrPost(_ action: @escaping () -> Void) {
    let isNext = state.withLock { state in
      state.actions.append(action)
      return state.actions.count == state.due + 1
    }
    if isNext, scheduler.isCurrent { runNext() } else { scheduler.schedule { self.runNext() } }
  }

  private func runNext() {
    var next = state.withLock { state -> (() -> Void)? in
      state.due += 1
      return state.isRunning ? nil : state.takeDue()
    }
    while let action = next {
      action()
      next = state.withLock { $0.takeDue() }
    }
  }
}
