import Configuration
import Streams
import Testing

@Suite struct EditTests {
  private let sum = "scan: {initial: 0, next: $state + .data.n}"

  @Test func editingAnExpressionResetsThatStepAloneWithANotice() throws {
    let bench = try Bench("s: {from: a, steps: [dropFirst: 1, \(sum)]}, t: {from: a, steps: [\(sum)]}")
    bench.send(1, 2)
    try bench.expect(".stream + (.data.state | tostring)", ["t1", "s2", "t3"])
    try bench.edit(
      "s: {from: a, steps: [dropFirst: 1, scan: {initial: 0, next: $state - .data.n}]}, t: {from: a, steps: [filter: .id, \(sum)]}"
    )
    bench.send(4)
    try bench.expect(".data.state", [-4, 7])
    same(bench.notices.current.map { $0.contains("scan was edited") }, [true])
  }

  @Test func anEditedDurationAppliesToWhatAlreadyWaits() throws {
    let bench = try Bench(steps: "delay: 1h")
    bench.send(1)
    try bench.edit("s: {from: a, steps: [delay: 5s]}")
    bench.advance(5)
    try bench.expect(".id", ["1"])
    same(bench.notices.current, [])
  }

  @Test func aLongerWindowAppliesToValuesThatHavePassed() throws {
    let bench = try Bench(steps: "distinct: {by: .id, within: 5s}")
    bench.send(1)
    try bench.edit("s: {from: a, steps: [distinct: {by: .id, within: 1h}]}")
    bench.advance(10)
    try bench.sweep()
    bench.send(1, 2)
    try bench.expect(".id", ["1", "2"])
  }

  @Test func aStreamThatWasMissingAtAStartBeginsAfresh() throws {
    let bench = try Bench(steps: sum)
    bench.send(1)
    try bench.restart()
    try bench.edit("t: {from: a}")
    try bench.edit("s: {from: a, steps: [\(sum)]}")
    bench.send(2)
    try bench.expect(".data.state", [1, 2])
    same(bench.notices.current.map { $0.contains("scan is gone") }, [true])
  }

  @Test func aStepKeepsItsStateWhenOthersOfItsKindComeMoveAndGo() throws {
    let product = "scan: {initial: 1, next: $state * 2}"
    let bench = try Bench(steps: sum)
    bench.send(5)
    for steps in ["\(product), \(sum)", "\(sum), \(product)", "\(product), \(sum)", sum] {
      try bench.edit("s: {from: a, steps: [\(steps)]}")
      try bench.restart()
      bench.send(5)
    }
    try bench.expect(".data.state", [5, 10, 4, 20, 25])
    same(bench.notices.current.map { $0.contains("s: scan is gone") }, [true])
  }

  @Test func ofStepsThatDifferOnlyInTheirOptionsEachKeepsItsOwnRecords() throws {
    let bench = try Bench(steps: "flatMap: {plugin: service, into: old}")
    bench.send(1)
    try bench.edit(
      "s: {from: a, steps: [flatMap: {plugin: service, into: new}, flatMap: {plugin: service, into: old}]}")
    bench.answer(with: ["x"])
    try bench.expect(".data | keys", [["n", "old"]])
  }

  @Test(arguments: [
    "", "s: {from: a}", "s: {from: a, steps: [delay: 5s]}", "s: {from: b, groupBy: .id, steps: [debounce: 1s]}",
  ])
  func whatLeavesTheFileDuringARunComesBackWithItsState(_ halfSaved: String) throws {
    let whole = "s: {from: a, steps: [debounce: 1s, delay: 10s, flatMap: {plugin: service}]}"
    let bench = try Bench(whole)
    for (value, seconds) in [(1, 11), (2, 1), (3, 0)] {
      bench.send(JSON(value))
      bench.advance(seconds)
    }
    try bench.reload(halfSaved)
    try bench.restart()
    same(bench.openCalls.count, 0)
    bench.now += .seconds(3599)
    try bench.edit(whole)
    bench.advance(10)
    same(bench.openCalls.map(\.record.id), ["1", "2", "3"])
  }

  @Test(arguments: [true, false]) func stateThatIsSetAsideIsDroppedAfterAnHour(isRunning: Bool) throws {
    let bench = try Bench(steps: sum)
    bench.send(1)
    try bench.reload("t: {from: a}")
    same(bench.graph.nextDeadline, bench.now + .seconds(3600))
    if isRunning { bench.advance(3600) } else { bench.now += .seconds(3600) }
    if isRunning { same(bench.graph.nextDeadline, nil) }
    try bench.reload("s: {from: a, steps: [\(sum)]}")
    bench.send(2)
    try bench.expect(".data.state", [1, 2])
  }

  @Test func aStepThatIsBackAtTheNextStartHasItsStateHoweverLongThePauseSeems() throws {
    let bench = try Bench(steps: sum)
    bench.send(1)
    try bench.reload("t: {from: a}")
    try bench.commit()
    bench.now += .seconds(7200)
    bench.crash(savingMeanwhile: try bench.load("s: {from: a, steps: [\(sum)]}"))
    bench.send(2)
    try bench.expect(".data.state", [1, 3])
  }

  @Test func aStepThatIsEditedToLookLikeARemovedOneKeepsItsOwnRecords() throws {
    let bench = try Bench(steps: "delay: 1h, delay: 5s")
    bench.send(1)
    try bench.reload("s: {from: a, steps: [delay: 1h]}")
    try bench.reload("s: {from: a, steps: [delay: 5s]}")
    bench.advance(5)
    try bench.expect(".id", ["1"])
  }

  @Test func aKeyThatIsMissingForOneRunLosesNothing() throws {
    let streams = "s: {from: keyed, steps: [\(sum), delay: 5s, flatMap: {plugin: service, into: 'x${KEY}'}]}"
    let bench = try Bench(streams)
    bench.send(1, from: "keyed")
    try bench.edit(streams, environment: [:])
    bench.advance(10)
    try bench.restart()
    same(bench.calls.count, 0)
    try bench.edit(streams)
    bench.send(2, from: "keyed")
    bench.advance(5)
    same(bench.openCalls.map { $0.record[.data]["state"] }, [1, 3])
    same(bench.notices.current, [])
  }

  @Test func aJoinKeepsTheValuesOfTheSourcesThatStay() throws {
    let bench = try Bench("s: {combineLatest: [a, b]}")
    bench.send(1)
    try bench.edit("s: {combineLatest: [c, a]}")
    bench.send(2, from: "c")
    try bench.expect(".data.a.id", ["1"])
  }

  @Test func aReloadLeavesTheCallsOfAnUnchangedStreamAlone() throws {
    let calling = "s: {from: a, steps: [flatMap: {plugin: service}]}"
    let bench = try Bench(calling)
    bench.send(1)
    try bench.edit("\(calling), t: {from: s}")
    same(bench.calls.map(\.isOpen), [true])
    try bench.edit("s: {from: a, steps: [flatMap: {plugin: service, into: more}]}")
    same(bench.calls.map(\.isOpen), [false, true])
  }

  @Test func aStreamOfAnotherNodeKeepsItsStateAndDoesNothingHere() throws {
    let streams = "s: {from: a, steps: [flatMap: {plugin: service}]}, plain: {from: a}"
    let bench = try Bench(streams)
    bench.send(1)
    try bench.edit(streams) { _ in false }
    bench.send(2)
    same(bench.openCalls.count, 0)
    try bench.expect(".stream + .id", ["plain1", "plain2"])
    try bench.edit(streams)
    same(bench.openCalls.map(\.record.id), ["1"])
  }

  @Test func forgettingAStreamClearsItsState() throws {
    let bench = try Bench(steps: sum)
    bench.send(1)
    StreamGraph.forget(stream: "s", in: bench.bufferedStore)
    try bench.restart()
    bench.send(2)
    try bench.expect(".data.state", [1, 2])
  }
}
