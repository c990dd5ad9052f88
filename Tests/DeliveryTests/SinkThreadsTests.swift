import Configuration
import Platform
import Testing

@testable import Delivery

struct SinkThreadsTests {
  @Test func eachSchedulerRunsItsActionsInOrder() {
    let threads = SinkThreads()
    let seen = Locked([[Int]](repeating: [], count: 20))
    let schedulers = (0..<20).map { _ in threads.makeScheduler() }
    for action in 0..<200 {
      for (index, scheduler) in schedulers.enumerated() {
        scheduler.schedule { seen.withLock { $0[index].append(action) } }
      }
    }
    seen.wait(atMost: patience) { $0.allSatisfy { $0.count == 200 } ? true : nil }
    #expect(seen.current.allSatisfy { $0 == Array(0..<200) })
  }

  @Test func stuckSchedulersHoldUpNoOtherAndThreadsAreBounded() {
    let threads = SinkThreads()
    let state = Locked((started: 0, isReleased: false))
    func block(_ count: Int) {
      for _ in 0..<count {
        threads.makeScheduler().schedule {
          state.withLock { $0.started += 1 }
          state.wait { $0.isReleased ? true : nil }
        }
      }
    }
    func hasStarted(_ count: Int) -> Bool { state.wait(atMost: patience) { $0.started >= count ? true : nil } ?? false }
    block(SinkThreads.mostThreads + 10)
    #expect(hasStarted(SinkThreads.mostThreads))
    // An alarm's action waits for a thread too, and can be cancelled until it has one.
    let alarm = threads.makeScheduler().schedule(after: .zero) { Issue.record("a cancelled alarm ran") }
    #expect(state.wait(atMost: .milliseconds(200)) { $0.started > SinkThreads.mostThreads ? true : nil } == nil)
    alarm.cancel()
    state.withLock { $0.isReleased = true }
    #expect(hasStarted(SinkThreads.mostThreads + 10) && threads.threadCount == SinkThreads.mostThreads)
  }
}
