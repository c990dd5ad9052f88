import Configuration
import Streams
import Testing

/// What happens to new records while a half-saved file lacks a stream.
@Suite struct MissingStreamTests {
  @Test(arguments: [false, true]) func theyGoThroughTheStreamInOrderWhenItComesBack(restarts: Bool) throws {
    let whole = "s: {combineLatest: [a, b]}, t: {from: s, steps: [filter: .data.a.id != \"3\"]}"
    let bench = try Bench(whole)
    bench.send(1)
    try bench.reload("")
    bench.send(2, from: "b")
    if restarts { try bench.restart() }
    bench.send(3)
    bench.send(4)
    bench.send(5, from: "b")
    same([bench.graph.hasBacklog, bench.graph.isBehind(feed: "a", each: nil)], [false, false])
    try bench.edit(whole)
    bench.send(6)
    try bench.expect(
      ".stream + .data.a.id + .data.b.id", ["s12", "t12", "s32", "s42", "t42", "s45", "t45", "s65", "t65"])
    same(bench.graph.nextDeadline, nil)
  }

  @Test func aSourceThatLeavesAMergeIsKeptButNotPassedOn() throws {
    let bench = try Bench("s: {merge: [a, b]}")
    try bench.reload("s: {merge: [a]}")
    same(bench.graph.namesRead, ["a", "b"])
    bench.send(1, from: "b")
    try bench.reload("s: {from: a}")
    bench.send(2)
    try bench.reload("s: {merge: [a, b]}")
    bench.send(3, from: "b")
    try bench.expect(".id", ["2", "1", "3"])
  }

  @Test(arguments: ["an hour has passed", "they are too many"]) func theyAreDroppedWithANoticeWhen(_ why: String) throws
  {
    let bench = try Bench("s: {from: a}")
    if why == "they are too many" { bench.maxStateSize = 2000 }
    try bench.reload("")
    bench.send(1, 2, 3, 4)
    if why == "an hour has passed" {
      bench.stepClock(by: .seconds(7200))
      bench.advance(3599)
      same(bench.notices.current, [])
      bench.advance(1)
    }
    same(bench.notices.current.map { $0.contains("kept for it are dropped") }, [true])
    try bench.reload("s: {from: a}")
    bench.send(5)
    try bench.expect(".id", ["5"])
  }

  @Test func noneIsKeptForAStreamThatWasRemovedBetweenRuns() throws {
    let bench = try Bench("s: {from: a}")
    try bench.edit("")
    bench.send(1)
    try bench.edit("s: {from: a}")
    bench.send(2)
    try bench.expect(".id", ["2"])
  }
}
