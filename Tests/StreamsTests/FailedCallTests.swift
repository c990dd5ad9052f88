import Streams
import Testing

/// `retry.for` on a `flatMap`.
@Suite struct FailedCallTests {
  private let outage = FetchError(.http, "down", status: 503)

  private func makeBench(maxConcurrent: Int = 1) throws -> Bench {
    try Bench(
      steps: "flatMap: {plugin: service, maxConcurrent: \(maxConcurrent), retry: {attempts: 2, backoff: 1s, for: 20s}}")
  }

  @Test func aCallIsTriedWithTheBackoffUntilItsTimeIsOver() throws {
    let bench = try makeBench()
    bench.send(1)
    var times: [Int] = []
    for second in 0...30 {
      if !bench.openCalls.isEmpty {
        times.append(second)
        try bench.restart()
        bench.answer(with: ["partial"], failure: outage)
        try bench.restart()
      }
      same(bench.errors, second < 20 ? [] : ["s 1 http"])
      bench.advance(1)
    }
    same(times, [0, 2, 6, 14, 20])
    try bench.expect(".id", ["partial"])
  }

  @Test func aFailureThatWillNotPassIsReportedAtOnce() throws {
    let bench = try makeBench()
    bench.send(1)
    bench.answer(with: [], failure: FetchError(.http, "gone", status: 404))
    same(bench.errors, ["s 1 http"])
    same(bench.graph.nextDeadline, nil)
  }

  @Test func failingCallsLeaveRoomForNewOnes() throws {
    let bench = try makeBench(maxConcurrent: 2)
    bench.send(1, 2, 3)
    for _ in 1...3 { bench.answer(with: [], failure: outage) }
    same(bench.graph.isCalling, false)
    bench.advance(5)
    same(bench.graph.status["s"]["steps"], [["step": "flatMap", "holds": 3, "failing": 3]])
    bench.send(4, 5)
    while let call = bench.openCalls.first { bench.answer(call, with: ["r" + call.record.id]) }
    try bench.expect(".id", ["r1", "r4", "r5", "r2", "r3"])
    same(bench.graph.status["s"]["steps"], [["step": "flatMap", "holds": 0, "failing": 0]])
  }

  @Test func aSingleRunTriesOnlyWhatWasDueAtItsStart() throws {
    let bench = try makeBench()
    bench.isOnce = true
    try bench.restart()
    bench.send(1)
    bench.answer(with: [], failure: outage)
    bench.advance(10)
    same(bench.graph.flushDeadlines(limit: 10), false)
    same(bench.openCalls.count, 0)
    try bench.restart()
    bench.fireDueTimers()
    bench.answer(with: ["r"])
    try bench.expect(".id", ["r"])
  }
}
