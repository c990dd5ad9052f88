import Configuration
import Engine
import Platform
import Testing

/// Someone sets the wall clock while the engine runs.
@Suite struct ClockTests {
  private static let steps = [-86_400, -1800, -5, 5, 1800, 86_400]
  private let minute = Duration.seconds(60)

  /// Has the service note the uptime of each request, in seconds.
  private func noteUptimes(in rig: Rig, delay: Duration = .zero) throws -> Locked<[Int]> {
    let uptimes = Locked<[Int]>([])
    rig.service.answer { [service = rig.service] _ in
      let uptime = service.state.withLock { $0.clock.uptime }
      uptimes.withLock { $0.append(Int(uptime.components.seconds)) }
      return .ok(items(1), delay: delay)
    }
    return uptimes
  }

  @Test(arguments: steps, [10, 60]) func aPeriodKeepsItsLength(step: Int, secondsBeforeStep: Int) throws {
    let rig = try Rig(every: "10m")
    let uptimes = try noteUptimes(in: rig, delay: .seconds(20))
    try rig.run(for: .seconds(secondsBeforeStep)).clock.stepWallClock(by: .seconds(step))
    try rig.run(for: minute * 30)
    #expect(uptimes.current == [0, 600, 1200, 1800])
  }

  @Test(arguments: steps) func aRestartAfterAStepKeepsTheTurn(step: Int) throws {
    let rig = try Rig(every: "10m")
    let uptimes = try noteUptimes(in: rig)
    try rig.run(for: minute).clock.stepWallClock(by: .seconds(step))
    try rig.run(for: minute).stop()
    try rig.run(for: minute * 10)
    #expect(uptimes.current == [0, 480])
  }

  @Test(arguments: steps) func expectKeepsItsLength(step: Int) throws {
    let rig = try Rig(keys: "expect: {success: 25m, record: 15m}", every: "10m")
    rig.service.inTurn(.ok(items(1)), .status(500))
    try rig.run(for: minute).clock.stepWallClock(by: .seconds(step))
    let states = try [13, 2, 8, 2].map { try rig.run(for: minute * $0).take(of: ["health"]).column("data.state") }
    #expect(states == [[], ["silent"], [], ["failing"]])
  }

  @Test(arguments: steps) func aDelayKeepsItsLength(step: Int) throws {
    let rig = try Rig("inputs: {q: 1}\nstreams: {s: {from: q, steps: [{delay: 10m}]}}")
    try rig.run(for: minute).clock.stepWallClock(by: .seconds(step))
    #expect(try rig.run(for: minute * 9 - .seconds(1)).take() == [])
    #expect(try rig.run(for: .seconds(1)).take().column("data.q") == ["1"])
  }

  /// The second step comes while there is no session, except after `.after`, where the store works again at once.
  @Test(arguments: [-14_400, 14_400], [FaultyStore.Fault.before(.unavailable), .after])
  func stepsThatCannotBeStoredCountOnceWhenTheStoreIsBack(step: Int, fault: FaultyStore.Fault) throws {
    let rig = try Rig(every: "10m", more: "inputs: {q: 1}\nstreams: {s: {from: q, steps: [{delay: 10m}]}}")
    let uptimes = try noteUptimes(in: rig)
    try rig.run(for: minute).store.fault.withLock { $0 = fault }
    for _ in 0..<2 {
      rig.clock.stepWallClock(by: .seconds(step))
      try rig.run(for: minute)
    }
    rig.store.fault.withLock { $0 = nil }
    #expect(try rig.run(for: minute * 7 - .seconds(1)).take(of: ["s"]) == [])
    #expect(try rig.run(for: .seconds(1)).take(of: ["s"]).column("data.q") == ["1"])
    #expect(uptimes.current == [0, 600])
  }

  @Test(arguments: [(-3600, "2026-02-28T23:00:00Z"), (3600, "2026-03-01T00:00:00Z")], [10, 60])
  func lastSuccessNeverSkipsItems(step: (seconds: Int, since: String), secondsBeforeStep: Int) throws {
    let rig = try Rig(with: #"query: {since: "{{ $lastSuccess }}"}"#, every: "10m")
    rig.service.inTurn(.ok(items(1), delay: .seconds(20)))
    try rig.run(for: .seconds(secondsBeforeStep)).clock.stepWallClock(by: .seconds(step.seconds))
    #expect(try rig.run(for: minute * 10).service.requests.last?.query["since"] == step.since)
  }

  @Test(arguments: [
    ("*/10 * * * *", -3600, [600, 1200, 1800]), ("10 0 * * *", -1200, [600]), ("20 0 * * *", 3600, [675]),
  ])
  func cronFollowsTheClockAsVixieCronDoes(cron: String, step: Int, expected: [Int]) throws {
    let rig = try Rig(#"feeds: {a: {plugin: http, cron: "\#(cron)", timeZone: UTC, with: {url: "$URL/a"}}}"#)
    let uptimes = try noteUptimes(in: rig)
    try rig.run(for: minute * 11).clock.stepWallClock(by: .seconds(step))
    try rig.run(for: minute * 25)
    #expect(uptimes.current == expected)
  }
}
