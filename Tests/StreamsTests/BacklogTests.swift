import Configuration
import Streams
import TestSupport
import Testing

/// Each record that leaves the stream `s` takes a second here.
@Suite struct BacklogTests {
  private func slowBench(_ streams: String) throws -> Bench {
    let bench = try Bench(streams)
    bench.costs = ["s": .seconds(1)]
    return bench
  }

  @Test func aSlowStreamStopsAfterOneRecordAndDelaysNoOtherFeed() throws {
    let bench = try slowBench("s: {from: a}, t: {from: b}")
    bench.deliver([1, 2, 3])
    bench.deliver([4], from: "b")
    bench.deliver([5])
    try bench.expect(".id", ["1", "4"])
    bench.takeTurn()
    try bench.expect(".id", ["2"])
    bench.fireDueTimers()
    try bench.expect(".id", ["3", "5"])
    try bench.restart()
    same(bench.graph.nextDeadline, nil)
  }

  @Test func aBacklogGoesOnAtItsDeadlineThoughItsRestIsNoWholeMicrosecond() throws {
    let bench = try slowBench("s: {from: a}")
    bench.costs = ["s": .microseconds(1_000_001)]
    bench.deliver([1, 2, 3])
    bench.takeTurn()
    try bench.expect(".id", ["1", "2"])
    bench.uptimeClock.skip(by: try #require(bench.graph.nextDeadline) - bench.now)
    bench.graph.fireDeadlines(limit: 0)
    try bench.expect(".id", ["3"])
  }

  @Test func quickStepsNeverUseABacklogHoweverLargeThePage() throws {
    let bench = try Bench("s: {from: a}")
    bench.costs = ["s": .microseconds(150)]
    bench.deliver((1...2000).map { JSON($0) })
    same(bench.graph.hasBacklog, false)
  }

  @Test func aRecordThatIsOnItsWayIsNotStored() throws {
    let bench = try slowBench("s: {from: a}, t: {from: s, steps: [collect: {count: 1}]}")
    bench.deliver([1])
    try bench.expect(".stream", ["s", "t"])
    same(bench.graph.hasBacklog, false)
  }

  @Test func aBacklogGetsAsMuchTimeAsOtherWorkHasTaken() throws {
    let bench = try slowBench("s: {from: a}")
    bench.deliver((0...500).map { JSON($0) })
    try bench.expect(".id", ["0"])
    bench.costs = ["s": .milliseconds(1)]
    bench.uptimeClock.skip(by: .milliseconds(100))
    bench.graph.fireDeadlines(limit: 0)
    try bench.expect(".data.n", (1...100).map { JSON($0) })
    bench.graph.fireDeadlines(limit: 0)
    try bench.expect(".data.n", (101...110).map { JSON($0) })
  }

  @Test func slowFeedsTakeTurns() throws {
    let bench = try slowBench("s: {merge: [a, b]}")
    bench.deliver([1, 2, 3])
    bench.deliver([4, 5, 6], from: "b")
    bench.fireDueTimers()
    try bench.expect(".id", ["1", "4", "2", "5", "3", "6"])
  }

  @Test func feedsThatMeetInAStreamWithStateKeepTheirOrder() throws {
    let bench = try slowBench(
      "sum: {merge: [a, b], steps: [scan: {initial: 0, next: $state + .data.n}]}, s: {from: sum}")
    bench.deliver([1, 2, 3])
    bench.deliver([4], from: "b")
    bench.fireDueTimers()
    try bench.expect(".data.state", [1, 1, 3, 3, 6, 6, 10, 10])
  }

  @Test func theResultsOfASplitAreInterruptedAndStayInOrderThroughCrashes() throws {
    let bench = try slowBench("s: {from: a, steps: [split: '1, 2', split: '1, 2']}")
    bench.deliver([1, 2])
    try bench.expect(".id", ["1#0#0"])
    for id in ["1#0#1", "1#1#0", "1#1#1", "2#0#0", "2#0#1", "2#1#0", "2#1#1"] {
      try bench.restart()
      bench.takeTurn()
      try bench.expect(".id", [.string(id)])
    }
  }

  @Test func aWaitCountsFromWhenItsRecordCame() throws {
    let bench = try slowBench("s: {from: a}, last: {from: a, steps: [debounce: 2s]}")
    bench.deliver([1, 2, 3])
    while bench.graph.hasBacklog {
      bench.now += .seconds(5)
      bench.takeTurn()
      bench.graph.fireDeadlines(limit: 10)
    }
    bench.fireDueTimers()
    try bench.expect(".stream + .id", ["s1", "s2", "s3", "last3"])
  }

  @Test func aSingleRunEmptiesTheBacklogBeforeItFiresTimers() throws {
    let bench = try slowBench("s: {from: a}, all: {from: s, steps: [collect: {within: 1h}]}")
    bench.deliver([1, 2, 3])
    while bench.graph.flushDeadlines(limit: 10) {}
    try bench.expect(".data.items | length", [0, 0, 0, 3])
  }

  @Test func aFeedWithALongBacklogWaitsUntilItIsEmpty() throws {
    let bench = try slowBench("s: {from: a}, t: {from: b}")
    bench.deliver([1, 2, 3])
    same(bench.graph.isBehind(feed: "a", each: nil), false)
    bench.takeTurn()
    same(["a", "b"].map { bench.graph.isBehind(feed: $0, each: nil) }, [true, false])
    var calls = 0
    bench.graph.whenReady(forFeed: "a", each: nil) { calls += 1 }
    try bench.reload("s: {from: a}")
    same(calls, 0)
    bench.fireDueTimers()
    same(calls, 1)
  }

  @Test(arguments: [3599, 3600]) func aBacklogWaitsAnHourForAStreamThatHasLeftTheFile(_ seconds: Int) throws {
    let bench = try slowBench("s: {from: a}")
    bench.deliver([1, 2, 3])
    try bench.reload("t: {from: a}")
    bench.send(4)
    same(bench.notices.current.map { $0.contains("kept for an hour") }, [true])
    try bench.restart()
    bench.advance(seconds)
    try bench.reload(seconds < 3600 ? "s: {from: a}" : "t: {from: a}")
    bench.fireDueTimers()
    try bench.reload("s: {from: a}")
    bench.fireDueTimers()
    try bench.expect(".stream + .id", ["s1", "t4"] + (seconds < 3600 ? ["s2", "s3", "s4"] : []))
  }

  @Test func waitingRecordsGoOnAfterTheirStreamsSourceIsEdited() throws {
    let bench = try slowBench("s: {from: a}")
    bench.deliver([1, 2, 3])
    try bench.edit("t: {from: a}, s: {from: t}")
    bench.fireDueTimers()
    try bench.expect(".stream + .id", ["s1", "s2", "s3"])
  }

  @Test(arguments: ["a", "b"]) func newRecordsWaitForAllBacklogsThatAnEditHasJoined(_ feed: String) throws {
    let bench = try slowBench("s: {merge: [a, b]}")
    bench.deliver([1, 2, 3, 4, 5], from: feed)
    bench.deliver([11, 12], from: feed == "a" ? "b" : "a")
    try bench.reload("s: {merge: [a, b], steps: [dropFirst: 0]}")
    for value in 6...9 {
      bench.deliver([JSON(value)], from: feed)
      bench.takeTurn()
    }
    bench.fireDueTimers()
    try bench.commit()
    let ids = try bench.journal().compactMap { $0.firstMatch(of: /"n":(\d+)/).flatMap { Int($0.1) } }
    same(ids.filter { $0 < 10 }, Array(1...9))
    same(ids.filter { $0 > 10 }, [11, 12])
  }

  @Test func aBacklogGoesWithItsFeedsLease() throws {
    let bench = try slowBench("s: {from: a}")
    bench.deliver([1, 2])
    bench.ownsFeeds = false
    try bench.restart()
    bench.deliver([3, 4])
    same(bench.graph.hasBacklog, false)
    bench.ownsFeeds = true
    try bench.restart()
    bench.fireDueTimers()
    try bench.expect(".id", ["1", "3", "4", "2"])
  }
}

/// Each read of the store is a round trip when the state is in PostgreSQL.
@Suite struct RoundTripTests {
  private func reads(of bench: Bench, during work: () -> Void) -> Int {
    let before = bench.store.reads.current
    work()
    return bench.store.reads.current - before
  }

  @Test func distinctLooksUpTheValuesOfABacklogTogether() throws {
    let bench = try Bench(
      "first: {from: a}, s: {from: first, groupBy: .feed, steps: [distinct: {by: .id}]}", valuesInMemory: 0)
    bench.send((0..<200).map { JSON($0) })
    try bench.restart()
    bench.costs = ["first": .seconds(1)]
    bench.deliver((100..<400).map { JSON($0 / 2 * 2) })
    bench.costs = [:]
    try bench.commit()
    #expect(reads(of: bench, during: bench.fireDueTimers) < 15)
    try bench.commit()
    same(try bench.journal().count { $0.hasPrefix("s ") }, 300)
  }

  @Test func distinctLooksUpTheValuesOfAnnouncedRecordsTogether() throws {
    let bench = try Bench("s: {from: a, steps: [distinct: {by: .id}]}", valuesInMemory: 0)
    let records = (0..<100).map { Record(Item(kind: "item", id: "\($0)"), feed: "a", plugin: nil, fetchedAt: "") }
    let count = reads(of: bench) {
      bench.graph.prefetch(for: records.map { ("a", $0) })
      for record in records + records { bench.graph.send(record, from: "a") }
    }
    same(count, 1)
    try bench.expect(".id", (0..<100).map { .string("\($0)") })
  }

  @Test(arguments: ["debounce: 1s", "collect: {within: 1s}"])
  func theGroupsOfAnnouncedRecordsAndOfDueWaitsAreReadTogether(_ step: String) throws {
    let bench = try Bench("s: {from: a, groupBy: .id, steps: [\(step)]}", valuesInMemory: 0)
    let values = (0..<640).map { JSON($0) }
    let toStore = reads(of: bench) {
      bench.graph.prefetch(for: values.map { ("a", bench.record($0)) })
      bench.deliver(values)
    }
    try bench.restart()
    let toEmit = reads(of: bench) { bench.advance(1) }
    #expect(toStore < 5 && toEmit < 200)
    try bench.commit()
    same(try bench.journal().count, 640)
  }

  @Test func aDelayReadsNothingAheadSinceAllItsGroupsShareOneQueue() throws {
    let bench = try Bench("s: {from: a, groupBy: .id, steps: [delay: 1s]}")
    bench.send(0)
    same(reads(of: bench) { bench.graph.prefetch(for: (1...9).map { ("a", bench.record(JSON($0))) }) }, 0)
  }

  @Test func aJoinReadsTheKeysOfAnnouncedRecordsTogether() throws {
    let bench = try Bench("s: {withLatestFrom: [a, b], by: .id}")
    let values = (0..<200).map { JSON($0) }
    bench.deliver(values, from: "a")
    try bench.restart()
    // The first record shows which tables the join reads.
    bench.deliver([0], from: "b")
    let count = reads(of: bench) {
      bench.graph.prefetch(for: values[1...].map { ("b", bench.record($0, from: "b")) })
      bench.deliver(Array(values[1...]), from: "b")
    }
    #expect(count < 10)
    try bench.expect(".id", (0..<200).map { .string("\($0)") })
  }

  @Test(arguments: 0..<4) func aBatchIsWholeAndInOrderHoweverItsRecordsShareRows(seed: Int) throws {
    let bench = try Bench("s: {from: a, groupBy: '.id[:1]', steps: [collect: {within: 1s}]}")
    var random = SeededRandom(seed: seed)
    var sent: [String] = []
    for _ in 0..<30 {
      let group = random.pick(["x", "x", "y"])
      let padding = String(repeating: "\n", count: random.chance(0.1) ? 20_000 : 1)
      let ids = (0..<(padding.count > 1 ? 2 : random.pick([1, 1, 3, 400]))).map {
        "\(group)\(sent.count + $0)\(padding)"
      }
      bench.send(ids.map(JSON.string))
      sent += ids
      if random.chance(0.3) { try random.chance(0.5) ? bench.commit() : bench.restart() }
    }
    bench.advance(1)
    let batches = (sent[0].hasPrefix("x") ? ["x", "y"] : ["y", "x"]).map { group in sent.filter { $0.hasPrefix(group) }
    }
    try bench.expect("[.data.items[].id]", batches.map { .array($0.map(JSON.string)) })
    // Nothing is left that could come again.
    try bench.restart()
    bench.send("x")
    bench.advance(1)
    try bench.expect("[.data.items[].id]", [["x"]])
  }

  @Test(arguments: ["delay: 1s", "collect: {within: 1s}"]) func aQueueIsReadInBatches(_ step: String) throws {
    let bench = try Bench(steps: step)
    bench.send((0..<500).map { JSON($0) })
    try bench.restart()
    #expect(reads(of: bench) { bench.advance(1) } < 20)
    try bench.commit()
    same(try bench.journal().joined().ranges(of: #""n":"#).count, 500)
  }
}
