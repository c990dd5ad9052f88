import Configuration
import Control
import Engine
import Platform
import Testing

/// An edit during a run costs only what it changes.
@Suite struct EditTests {
  private let minute = Duration.seconds(60)
  private let otherFeed = "feeds: {b: {plugin: values, with: {items: []}}}"

  @Test(arguments: ["", "\nbudgets: {http: {quota: 10000/day}}"])
  func aLiftedQuotaRestoresThePeriod(newBudgets: String) throws {
    let rig = try Rig(every: "1m", more: "budgets: {http: {quota: 4/day}}").run(for: minute * 10)
    try rig.edit(Rig.feed(every: "1m") + newBudgets)
    #expect(try rig.run(for: minute * 2).times() == [0, 600, 660, 720])
  }

  @Test func aNewScheduleLeavesThePollUnderWayAlone() throws {
    let rig = try Rig()
    rig.service.inTurn(.ok(items(1), delay: .seconds(20)))
    try rig.run(for: .seconds(10)).edit(Rig.feed(keys: "remember: 1d, expect: {record: 1d}", every: "5m"))
    #expect(try rig.run(for: minute * 6).times() == [0, 300])
    #expect(try rig.take().column("id") == ["1"] && rig.service.state.withLock { $0.cancelled } == 0)
  }

  @Test func aNewPeriodAndANewExpectCountFromTheLastPoll() throws {
    let rig = try Rig().run(for: minute * 2)
    try rig.edit(Rig.feed(keys: "expect: {record: 3m}", every: "5m"))
    #expect(try rig.run(for: minute * 4).times() == [0, 300])
    #expect(try rig.take(of: ["health"]).column("data.state", "fetchedAt") == ["silent 2026-03-01T00:03:00.000Z"])
  }

  @Test(arguments: [(1, "7"), (90, "0")])
  func aCursorThatAnEditDropsComesBackWithinAnHour(minutesAway: Int, since: String) throws {
    let whole = Rig.feed(with: #"cursor: {value: .id, initial: 0}, query: {since: "{{ $cursor }}"}"#)
    let rig = try Rig(whole)
    rig.service.inTurn(bodies: items(7))
    try rig.run(for: minute).edit(Rig.feed())
    try rig.run(for: minute * minutesAway).edit(whole)
    #expect(rig.service.requests.last?.query["since"] == since)
  }

  @Test func aFetchThatAnEditInterruptsIsMadeAgain() throws {
    let rig = try Rig().run(for: minute)
    rig.service.inTurn(.ok(items(1, 2), delay: .seconds(20)))
    _ = try rig.refusalMessage(of: FetchRequest(feed: "a", each: nil))
    try rig.edit(Rig.feed(keys: #"filter: .id == "2""#))
    #expect(try rig.run(for: minute).take().column("id") == ["2"])
  }

  @Test(arguments: [(30, [String]()), (90, ["1"])])
  func aFeedThatLeavesIsKeptForAnHourWhateverItsRemember(minutesAway: Int, repeated: [String]) throws {
    let feed = Rig.feed(keys: "remember: 1m")
    let rig = try Rig(feed)
    rig.service.inTurn(bodies: items(1))
    #expect(try rig.run(for: minute * 40).take().column("id") == ["1"])
    try rig.edit(otherFeed)
    try rig.run(for: minute * minutesAway).edit(otherFeed)
    try rig.edit(feed)
    #expect(try rig.run(for: minute * 60).take().column("id") == repeated)
  }

  @Test(arguments: [false, true]) func aStreamThatComesBackGetsOnlyTheInputThatItMissed(isSetMeanwhile: Bool) throws {
    let head = "inputs: {x: 1}\nstreams:\n  t: {from: x}"
    let rig = try Rig(head + "\n  s: {from: x}").run()
    #expect(try rig.take(of: ["s"]).column("data.x") == ["1"])
    try rig.edit(head)
    if isSetMeanwhile { _ = try rig.refusalMessage(of: SetRequest(input: "x", value: 2)) }
    try rig.edit(head + "\n  s: {from: x}")
    #expect(try rig.take(of: ["s"]).column("data.x") == (isSetMeanwhile ? ["2"] : []))
  }
}
