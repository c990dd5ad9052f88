import Foundation
import ReactiveFoundation
import Testing

/// A generic function as Combine's users write it.
private func settled<Context: Scheduler>(
  _ source: Just<Int>, after pause: Context.SchedulerTimeType.Stride, on scheduler: Context,
  options: Context.SchedulerOptions? = nil
) -> AnyPublisher<Int, Never> {
  source.debounce(for: pause, scheduler: scheduler, options: options).eraseToAnyPublisher()
}

@Suite(.timeLimit(.minutes(10))) struct SpellingTests {
  @Test func intervalsAndSchedulersAreTakenInEachSpelling() async throws {
    try await withRunLoop { runLoop async throws in
      let one = Just(1)
      let queue = DispatchQueue(label: "test")
      let seconds: TimeInterval = 0.001
      let loopStride: RunLoop.SchedulerTimeType.Stride = .milliseconds(1)
      let queueStride: DispatchQueue.SchedulerTimeType.Stride = .seconds(seconds)
      var chains = [
        settled(one, after: queueStride, on: queue), settled(one, after: loopStride, on: runLoop.scheduler),
      ]
      chains.append(one.collect(.byTime(runLoop, .seconds(1))).map(\.count))
      chains.append(one.collect(.byTimeOrCount(runLoop, 0.5, 3), options: nil).map(\.count))
      chains.append(one.collect(.byTimeOrCount(queue, 1, 3)).map(\.count))
      chains.append(one.delay(for: seconds, tolerance: 0, scheduler: runLoop, options: .none))
      chains.append(one.delay(for: .zero, tolerance: .milliseconds(1), scheduler: runLoop))
      chains.append(one.throttle(for: 1, scheduler: runLoop, latest: false))
      chains.append(one.timeout(600, scheduler: runLoop, options: nil, customError: nil))
      chains.append(one.measureInterval(using: runLoop).map { $0.timeInterval >= 0 ? 1 : 0 })
      chains.append(
        one.subscribe(on: runLoop).receive(on: queue, options: DispatchQueue.SchedulerOptions(qos: .utility)))
      for chain in chains { #expect(try await chain.all() == [1]) }
    }
  }
}
