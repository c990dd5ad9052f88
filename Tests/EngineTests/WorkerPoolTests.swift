import Engine
import Platform
import PluginKit
import Testing

@Suite struct WorkerPoolTests {
  private let pool = WorkerPool(size: 2)

  @Test func eachWorkerRunsItsActionsInOrder() {
    let done = Locked([[Int]](repeating: [], count: 20))
    let workers = (0..<20).map { pool.makeWorker(for: "feed \($0 % 3)") }
    for number in 0..<200 {
      for (place, worker) in workers.enumerated() {
        worker.schedule {
          worker.assertIsCurrent()
          done.withLock { $0[place].append(number) }
        }
      }
    }
    let all = done.wait(atMost: .seconds(60)) { $0.allSatisfy { $0.count == 200 } ? $0 : nil }
    #expect(all?.allSatisfy { $0 == Array(0..<200) } == true)
  }

  @Test func feedsThatNeverFinishDelayNoOtherHoweverManyPollsTheyHave() {
    let isReleased = Locked(false)
    defer { isReleased.withLock { $0 = true } }
    let started = Locked(0)
    for number in 0..<200 {
      pool.makeWorker(for: "slow \(number % 2)").schedule {
        started.withLock { $0 += 1 }
        isReleased.wait { $0 ? () : nil }
      }
    }
    let startedBeforeQuickOne = Locked<Int?>(nil)
    pool.makeWorker(for: "quick").schedule { startedBeforeQuickOne.withLock { $0 = started.current } }
    #expect(startedBeforeQuickOne.wait(atMost: .seconds(60)) { $0 }.map { $0 <= 4 } == true)
  }

  @Test func anAlarmCanBeCancelledUntilItsActionBegins() {
    let worker = pool.makeWorker(for: "a")
    let ran = Locked<[String]>([])
    worker.schedule {
      let alarm = worker.schedule(after: .zero) { ran.withLock { $0.append("cancelled") } }
      // Once a later alarm has rung, the first one's action is waiting behind this one.
      let hasRung = Locked(false)
      pool.makeWorker(for: "b").schedule(after: .milliseconds(1)) { hasRung.withLock { $0 = true } }
      hasRung.wait { $0 ? () : nil }
      alarm.cancel()
      worker.schedule(after: .zero) { ran.withLock { $0.append("kept") } }
    }
    #expect(ran.wait(atMost: .seconds(60)) { $0.isEmpty ? nil : $0 } == ["kept"])
  }
}
