import Configuration
import Streams
import Testing

@Suite struct StepTests {
  @Test func plainStepsDoWhatTheySay() throws {
    let cases: [(steps: String, values: [JSON], look: String, wanted: [JSON])] = [
      ("filter: .data.n > 1", [1, 2, 3], ".data.n", [2, 3]),
      ("map: {title: .data.n + 1, data.m: .title}", [1], "[.title, .data]", [["2", ["n": 1, "m": .null]]]),
      ("split: '.data.n, {v: 5}'", [7], "[.id, .data]", [["7#0", ["value": 7]], ["7#1", ["v": 5]]]),
      ("removeDuplicates", [1, 1, 2, 1], ".data.n", [1, 2, 1]),
      ("removeDuplicates: .data.n % 2", [1, 3, 2, 1], ".data.n", [1, 2, 1]),
      ("distinct: {by: .data.n}", [1, 1, 2, 1, .null, .null], ".data.n", [1, 2, .null, .null]),
      ("dropFirst: 1, prefix: 2", [1, 2, 3, 4], ".data.n", [2, 3]),
      (
        "scan: {initial: 10, next: $state + .data.n}", [1, 2], ".data",
        [["n": 1, "state": 11], ["n": 2, "state": 13]]
      ),
      ("collect: {count: 2}", [1, 2, 3], "[.kind, .data.items[].id]", [["batch", "1", "2"]]),
    ]
    for (steps, values, look, wanted) in cases {
      let bench = try Bench(steps: steps)
      bench.send(values)
      try bench.expect(look, wanted)
    }
  }

  @Test func aFailingExpressionCostsOneRecordAndNoState() throws {
    let bench = try Bench(steps: "scan: {initial: 0, next: $state + .data.n}")
    bench.send(1, "x", 2)
    try bench.expect(".data.state", [1, 3])
    same(bench.errors, ["s x expression"])
  }

  @Test func printLogsEachRecord() throws {
    let bench = try Bench(steps: "print: seen")
    bench.send(41)
    try bench.expect(".id", ["41"])
    same(bench.notices.current.map { $0.contains("seen: {") && $0.contains(#""n":41"#) }, [true])
  }

  @Test func recordsGoDepthFirstInTheOrderOfTheFile() throws {
    let bench = try Bench("x: {from: a}, y: {from: a}, z: {from: x}")
    bench.send(1, 2)
    try bench.expect(".stream + .id", ["x1", "z1", "y1", "x2", "z2", "y2"])
  }

  @Test func distinctForgetsAValueAfterItsWindow() throws {
    let bench = try Bench(steps: "distinct: {by: .id, within: 10s}")
    for _ in 0..<4 {
      bench.send(1)
      bench.advance(5)
    }
    try bench.expect(".fetchedAt[17:19]", ["00", "10"])
  }

  @Test func timedStepsEmitAtTheirDeadlines() throws {
    // The record n comes at second n; each list is what comes out in one second.
    let cases: [(steps: String, wanted: [[JSON]])] = [
      ("debounce: 2s", [[], [], [], [2], [], []]),
      ("throttle: 3s", [[0], [], [2], [], [], []]),
      ("delay: 2s", [[], [0], [1], [2], [], []]),
      ("collect: {within: 2s}", [[], [[0, 1]], [], [[2]], [], []]),
    ]
    for (steps, wanted) in cases {
      let bench = try Bench(steps: steps)
      for (second, wanted) in wanted.enumerated() {
        if second < 3 { bench.send(JSON(second)) }
        bench.advance(1)
        try bench.expect(".data.n // [.data.items[].data.n]", wanted)
      }
      same(bench.graph.nextDeadline, nil)
    }
  }

  @Test func groupsKeepTheirStateApartThroughAMap() throws {
    let bench = try Bench("s: {from: a, groupBy: .data.n % 2, steps: [map: {data: '{}'}, throttle: 5s, delay: 1s]}")
    bench.send(1, 2, 3, 4, 5)
    bench.advance(10)
    try bench.expect(".id", ["1", "2", "5", "4"])
  }

  @Test func aLateRecordDoesNotDisplaceOneWhoseTimeHadCome() throws {
    let bench = try Bench(steps: "debounce: 2s")
    bench.send(1)
    try bench.restart()
    bench.now += .seconds(60)
    bench.send(2)
    try bench.expect(".id", ["1"])
  }

  @Test func flushingFiresTimersAsIfTheirTimeHadCome() throws {
    let bench = try Bench(steps: "delay: 1h, debounce: 1s")
    bench.send((1...300).map { JSON($0) })
    while bench.graph.flushDeadlines(limit: 1) {}
    try bench.expect(".id", ["300"])
  }

  @Test func aLongQueueComesOutInSeveralEvents() throws {
    let bench = try Bench(steps: "delay: 1s")
    bench.send((1...300).map { JSON(String(repeating: "x", count: 10_000) + String($0)) })
    try bench.commit()
    bench.now += .seconds(1)
    bench.graph.fireDeadlines(limit: 1000)
    #expect(bench.graph.nextDeadline != nil)
    while bench.graph.nextDeadline != nil { bench.graph.fireDeadlines(limit: 1000) }
    try bench.expect(".id[10000:] | tonumber", (1...300).map { JSON($0) })
  }

  @Test(arguments: [0, 3]) func aLargeBatchLeavesOtherGroupsAndTheNextBatchWhole(_ others: Int) throws {
    let bench = try Bench("s: {from: a, groupBy: .data.n < 0, steps: [collect: {count: 1100, within: 1s}]}")
    bench.send((0..<others).map { JSON(-1 - $0) })
    bench.send((0..<600).map { JSON($0) })
    try bench.commit()
    bench.send((600..<1102).map { JSON($0) })
    try bench.expect("[.data.items[].data.n] == [range(1100)]", [true])
    try bench.restart()
    bench.advance(1)
    try bench.expect("[.data.items[].data.n]", (others > 0 ? [[-1, -2, -3]] : []) + [[1100, 1101]])
  }

  @Test func aCronBatchWaitsForItsTurnEvenWhenFlushed() throws {
    let bench = try Bench(steps: "delay: 2h, collect: {cron: '0 * * * *', timeZone: UTC}")
    bench.send(1, 2)
    while bench.graph.flushDeadlines(limit: 10) {}
    try bench.expect(".id", [])
    bench.advance(3600)
    try bench.expect("[.fetchedAt, .data.items[].id]", [["2026-03-01T01:00:00.000Z", "1", "2"]])
  }
}

@Suite struct JoinTests {
  @Test func combineLatestTakesTheFieldsOfTheRecordThatSetItOff() throws {
    let bench = try Bench("s: {combineLatest: [a, q]}")
    bench.send(1, 2)
    bench.send("es", from: "q")
    try bench.restart()
    bench.send(3)
    try bench.expect(
      "[.kind, .feed, .data.a.id, .data.q]", [["combined", "q", "2", "es"], ["combined", "a", "3", "es"]])
  }

  @Test func zipPairsAcrossRestarts() throws {
    let bench = try Bench("s: {zip: [a, b]}")
    bench.send(1, 2, 3)
    try bench.restart()
    bench.send(7, 8, 9, 10, from: "b")
    try bench.expect(".id + .data.b.id", ["17", "28", "39"])
  }

  @Test func withLatestFromLetsALongQueueOutInOrder() throws {
    let bench = try Bench("s: {withLatestFrom: [a, b]}")
    bench.send((1...300).map { JSON($0) })
    try bench.restart()
    bench.send("x", from: "b")
    bench.send("y", from: "b")
    bench.send(301)
    try bench.expect("[.data.a.data.n, .data.b.id]", (1...301).map { [JSON($0), $0 < 301 ? "x" : "y"] })
  }
}
