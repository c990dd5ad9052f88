import Streams
import Testing

@Suite struct AlertTests {
  private let shown = #""\(.data.alert.state) \(.id)""#

  @Test func itFiresOnceAndResolvesOnlyWhenClear() throws {
    let bench = try Bench(steps: "alert: {when: .data.n > 10, clear: .data.n < 5}")
    bench.send(1, 11, 12, 7)
    try bench.restart()
    bench.send(13, 4, 3, 7, 14)
    try bench.expect(shown, ["firing 11", "resolved 4", "firing 14"])
  }

  @Test func itFiresWithTheLatestRecordOnceTheConditionHasLasted() throws {
    let bench = try Bench(steps: "alert: {when: .data.n > 10, for: 1m, repeat: 5m}")
    bench.send(11)
    bench.advance(59)
    bench.send(1)
    bench.advance(1)
    bench.send(12)
    bench.advance(59)
    bench.send(13)
    try bench.restart()
    try bench.expect(shown, [])
    bench.advance(1)
    bench.send(14)
    bench.advance(600)
    bench.send(2)
    bench.advance(3600)
    let since: JSON = "2026-03-01T00:01:00.000Z"
    try bench.expect(
      "[.kind, \(shown), .data.alert.since]",
      ["firing 13", "firing 14", "firing 14", "resolved 2"].map { ["alert", .string($0), since] })
    same(bench.graph.nextDeadline, nil)
  }

  @Test func anOverdueAlertFiresBeforeTheRecordThatResolvesIt() throws {
    let bench = try Bench(steps: "alert: {when: .data.n > 10, for: 1m}")
    bench.send(11)
    bench.now += .seconds(90)
    bench.send(1)
    try bench.expect(shown, ["firing 11", "resolved 1"])
  }

  @Test func groupsAreApartAndASingleRunFiresNothingEarly() throws {
    let bench = try Bench("s: {merge: [a, b], groupBy: .feed, steps: [alert: {when: .data.n > 10, for: 1m}]}")
    bench.send(11)
    bench.send(1, from: "b")
    same(bench.graph.flushDeadlines(limit: 10), false)
    bench.advance(60)
    try bench.expect(shown, ["firing 11"])
  }

  @Test func aFailedExpressionChangesNothingAndANewRepeatAppliesAtOnce() throws {
    let bench = try Bench(steps: "alert: {when: .data.n + 0 > 10}")
    bench.send(11, "x")
    same(bench.errors, ["s x expression"])
    try bench.edit("s: {from: a, steps: [alert: {when: .data.n + 0 > 10, repeat: 1m}]}")
    bench.advance(60)
    try bench.expect(shown, ["firing 11", "firing 11"])
  }
}
