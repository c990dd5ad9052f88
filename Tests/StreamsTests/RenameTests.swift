import Streams
import Testing

/// `was` on a stream.
@Suite struct RenameTests {
  private let steps = "steps: [scan: {initial: 0, next: $state + .data.n}, delay: 1m]"

  @Test(arguments: [false, true]) func itCarriesOverTheStateAndWhatWaits(isReload: Bool) throws {
    let bench = try Bench("s: {from: a, \(steps)}")
    bench.send(1)
    bench.hasReloaded = isReload
    try bench.edit("t: {from: a, was: s, \(steps)}")
    bench.send(2)
    try bench.restart()
    try bench.edit("u: {from: a, was: t, \(steps)}")
    bench.send(4)
    bench.advance(7200)
    try bench.expect("[.stream, .data.state]", [["u", 1], ["u", 3], ["u", 7]])
    same(bench.notices.current.filter { $0.contains("warning") }, [])
  }

  @Test func aNewStreamWithTheOldNameSharesNothing() throws {
    let bench = try Bench("s: {from: a, \(steps)}")
    bench.send(1)
    try bench.edit("t: {from: a, was: s, \(steps)}")
    try bench.edit("t: {from: a, \(steps)}, s: {from: b, \(steps)}")
    bench.send(10, from: "b")
    bench.advance(60)
    StreamGraph.forget(stream: "s", in: bench.bufferedStore)
    try bench.restart()
    bench.send(2)
    bench.advance(60)
    StreamGraph.forget(stream: "t", in: bench.bufferedStore)
    try bench.restart()
    bench.send(4)
    bench.advance(60)
    try bench.expect("[.stream, .data.state]", [["t", 1], ["s", 10], ["t", 3], ["t", 4]])
  }

  @Test func itCanBeAddedAfterTheRenameWasSaved() throws {
    let bench = try Bench("s: {from: a, steps: [collect: {count: 2}]}")
    bench.send(1)
    try bench.reload("t: {from: a}")
    try bench.reload("t: {from: a, was: s, steps: [collect: {count: 2}]}")
    bench.send(2)
    try bench.expect("[.data.items[].id]", [["1", "2"]])
  }

  @Test func aRenamedSourceKeepsItsSideOfAJoin() throws {
    let bench = try Bench("s: {from: b}, j: {zip: [a, s]}")
    bench.send(1, 2, from: "b")
    try bench.edit("t: {from: b, was: s}, j: {zip: [a, t]}")
    bench.send(3)
    try bench.restart()
    bench.send(4)
    try bench.expect(".data.t.id", [.null, .null, "1", "2"])
  }

  @Test func aBacklogGoesThroughTheRenamedStream() throws {
    let bench = try Bench("s: {from: a}")
    bench.costs = ["s": .seconds(1)]
    bench.deliver([1, 2, 3])
    try bench.edit("t: {from: a, was: s}")
    bench.fireDueTimers()
    try bench.expect(".stream + .id", ["s1", "t2", "t3"])
  }
}
