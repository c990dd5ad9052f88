import Foundation
import ReactiveFoundation
import Testing

@Suite struct SchedulingTests {
  @Test func aDelayAndItsToleranceMayBeSpelledDifferently() {
    let clock = VirtualScheduler()
    var values: [Int] = []
    let subscription = Just(1)
      .delay(for: .seconds(1), tolerance: 0.1, scheduler: clock)
      .delay(for: 2, tolerance: .milliseconds(1), scheduler: clock)
      .delay(for: 3, tolerance: .zero, scheduler: clock)
      .delay(for: RunLoop.SchedulerTimeType.Stride(0.5), scheduler: clock)
      .sink { values.append($0) }
    clock.advance(by: .milliseconds(6499))
    #expect(values.isEmpty)
    clock.advance(by: .milliseconds(1))
    #expect(values == [1])
    subscription.cancel()
  }

  @Test func aDispatchTimeIsAnInstant() {
    let instant = DispatchQueue.SchedulerTimeType(.now() + 3600)
    #expect(abs(instant.date.timeIntervalSinceNow - 3600) < 60)
  }

  @Test @MainActor func anActionOnTheMainQueueMayChangeAViewModel() async {
    let model = Model()
    await withCheckedContinuation { done in
      DispatchQueue.main.schedule {
        model.count = 1
        done.resume()
      }
    }
    #expect(model.count == 1)
  }

  @MainActor private final class Model {
    var count = 0
  }
}
