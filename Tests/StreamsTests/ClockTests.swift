import Configuration
import Streams
import Testing

@Suite struct ClockTests {
  @Test(
    arguments: ["delay: 10s", "debounce: 10s", "collect: {within: 10s}", "throttle: 10s, dropFirst: 1"], [-3600, 3600])
  func settingTheClockDoesNotChangeTheLengthOfAWait(_ step: String, _ seconds: Int) throws {
    for restarts in [false, true] {
      let bench = try Bench(steps: step)
      bench.send(step.hasPrefix("throttle") ? [0, 1] : [1])
      bench.advance(4)
      bench.stepClock(by: .seconds(seconds))
      if restarts { try bench.restart() }
      bench.advance(5)
      try bench.expect(".id", [])
      bench.advance(1)
      try bench.expect(".id", ["1"])
    }
  }

  @Test(arguments: [-3600, 3600]) func settingTheClockDoesNotMoveARepeatedCall(_ seconds: Int) throws {
    let bench = try Bench(steps: "switchToLatest: {plugin: service, every: 10s}")
    bench.send(1)
    bench.stepClock(by: .seconds(seconds))
    bench.answer(with: [])
    bench.advance(9)
    same(bench.calls.count, 1)
    bench.advance(1)
    same(bench.calls.count, 2)
  }

  /// The batch begins at midnight, and the clock is set a second later.
  @Test(arguments: [(-7200, "02-28T22:30"), (600, "03-01T00:30"), (7200, "03-01T02:00")])
  func aCronBatchFollowsTheNewTimeAndIsNotSkipped(_ seconds: Int, _ time: String) throws {
    let bench = try Bench(steps: "collect: {cron: '30 * * * *', timeZone: UTC}")
    bench.send(1)
    bench.advance(1)
    bench.stepClock(by: .seconds(seconds))
    bench.advance(3600)
    try bench.expect(".fetchedAt[5:16]", [.string(time)])
  }

  @Test func settingTheClockForwardDoesNotDropStateThatIsSetAside() throws {
    let streams = "s: {from: a, steps: [delay: 10s]}"
    let bench = try Bench(streams)
    bench.send(1)
    try bench.reload("")
    bench.stepClock(by: .seconds(7200))
    bench.advance(9)
    try bench.reload(streams)
    bench.advance(0)
    try bench.expect(".id", [])
    bench.advance(1)
    try bench.expect(".id", ["1"])
  }

  @Test func manyGroupsComeOutInTheOrderOfTheirDeadlines() throws {
    let bench = try Bench("s: {from: a, groupBy: .id, steps: [debounce: 5s]}")
    bench.send((0..<300).map { JSON($0) })
    try bench.commit()
    bench.advance(1)
    bench.send(stride(from: 0, to: 300, by: 2).map { JSON($0) })
    bench.advance(5)
    try bench.expect(
      ".data.n", (Array(stride(from: 1, to: 300, by: 2)) + stride(from: 0, to: 300, by: 2)).map { JSON($0) })
  }
}
