import Configuration
import Streams
import Testing

/// What `status`, `check --state` and `why` learn about streams.
@Suite struct InspectionTests {
  private func holds(_ bench: Bench) -> [Int?] {
    (bench.graph.status["s"]["steps"].array ?? []).map { $0["holds"].int }
  }

  @Test(arguments: [
    ("debounce: 1m", 2), ("throttle: 1m", 2), ("delay: 1m", 5), ("collect: {count: 3, within: 1m}", 2),
    ("alert: {when: .id, for: 1m}", 2), ("window: {value: 1, count: 9}", 0), ("filter: .id", 0),
    ("flatMap: {plugin: service}", 5), ("switchToLatest: {plugin: service}", 2),
  ])
  func theRunningCountAgreesWithTheStore(_ step: String, _ count: Int) throws {
    let bench = try Bench("s: {from: a, groupBy: .data.n % 2, steps: [\(step)]}")
    same(holds(bench), [0])
    bench.send(1, 2, 3, 4, 5)
    same(holds(bench), [count])
    try bench.restart()
    same(holds(bench), [count])
    bench.advance(120)
    while !bench.openCalls.isEmpty { bench.answer(with: []) }
    same(holds(bench), [0])
  }

  @Test func aJoinHoldsWhatWaitsAndAnotherNodesStreamIsUnknown() throws {
    let streams = "s: {withLatestFrom: [a, b], by: .data.n % 2, steps: [print]}"
    let bench = try Bench(streams)
    bench.send(1, 2, 3)
    same(holds(bench), [3, 0])
    bench.send(5, from: "b")
    same(holds(bench), [1, 0])
    same(bench.graph.status["s"]["perHour"], 120)
    try bench.edit(streams) { _ in false }
    same(holds(bench), [nil, nil])
  }

  @Test func theEffectsOfAnEditAreFoundWithoutMakingIt() throws {
    let bench = try Bench("s: {zip: [a, b], steps: [distinct: {by: .id}]}, t: {from: a, steps: [delay: 1m]}")
    func effects(_ streams: String) throws -> [String] {
      try StoredStreams.effects(of: bench.load(streams), on: bench.store, now: bench.now)
        .map { "\($0.name) \($0.kind) \($0.records)" }
    }
    bench.send(1, 2)
    try bench.commit()
    same(try effects("s: {zip: [c, b], steps: [distinct: {by: .url}]}"), ["s reset 0", "s dropped 2", "t dropped 2"])
    same(try effects("s: {zip: [b, a], steps: [distinct: {by: .id}]}, u: {from: a, was: t, steps: [delay: 1h]}"), [])
    same(try effects("s: {zip: [a, b]}, u: {from: a, steps: [delay: 1m]}"), ["u reset 0", "t dropped 2"])
    bench.crash()
    bench.advance(60)
    try bench.expect(".id", ["1", "2"])
  }

  @Test func aRecordIsFollowedToTheStepThatStopsIt() throws {
    let bench = try Bench(
      """
      fresh: {from: a, steps: [distinct: {by: .id}]}, after: {from: fresh}, other: {from: b}, \
      late: {from: a, steps: [debounce: 1m]}, joined: {zip: [a, b]}, \
      called: {from: a, steps: [print, flatMap: {plugin: service}]}, broken: {from: a, groupBy: .id.x}, \
      firing: {from: a, steps: [alert: {when: .id}]}
      """)
    func follow(_ value: JSON) throws -> [String] {
      let later = bench.now + .seconds(90)
      return try StoredStreams.follow(
        bench.record(value), from: "a", through: bench.configuration, on: bench.store, now: later
      ).map { "\($0.stream) \($0.verdict) \($0.step ?? "-")\($0.error == nil ? "" : "!")" }
    }
    bench.send(1)
    try bench.commit()
    let rest = [
      "late held debounce", "joined held zip", "called held flatMap", "broken dropped groupBy!", "firing dropped alert",
    ]
    same(try follow(1), ["fresh dropped distinct"] + rest)
    for _ in 1...2 { same(try follow(2), ["fresh passes -", "after passes -"] + rest) }
  }
}
