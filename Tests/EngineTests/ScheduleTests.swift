import Configuration
import Control
import Engine
import Platform
import Testing

@Suite struct ScheduleTests {
  private let hour = Duration.seconds(3600)

  @Test func aPeriodRunsFromStartToStartAndPollsNeverOverlap() throws {
    let rig = try Rig(keys: "timeout: 10m", every: "1m")
    rig.service.inTurn(.ok([], delay: .seconds(20)), .ok([], delay: .seconds(200)), .ok([]))
    #expect(try rig.run(for: .seconds(330)).times() == [0, 60, 260, 320])
  }

  @Test func aRestartKeepsTheTurnAndMissedTurnsBecomeOne() throws {
    let rig = try Rig()
    try rig.run(for: .seconds(600)).stop()
    try rig.run(for: hour).stop()
    rig.sleep(for: hour * 10)
    #expect(try rig.run(for: hour).times() == [0, 3600, 40_200, 43_800])
  }

  @Test func aCronFeedIsPolledAtStartOnlyIfItMissedATurn() throws {
    let rig = try Rig(#"feeds: {a: {plugin: http, cron: 0 6 * * *, timeZone: UTC, with: {url: "$URL/a"}}}"#)
    try rig.run(for: hour).stop()
    rig.sleep(for: hour * 48)
    #expect(try rig.run(for: hour * 6).times() == [49 * 3600, 54 * 3600])
  }

  @Test func jitterDelaysEachPollWithoutAddingUp() throws {
    let times = try Rig(keys: "jitter: 10m").run(for: hour * 50 - .seconds(1)).times()
    let delays = times.enumerated().map { $1 - $0 * 3600 }
    #expect(times.count == 50 && delays.allSatisfy((0...600).contains) && Set(delays).count > 25)
  }

  @Test func aFeedThatIsGoneIsAskedLessAndLessOftenUntilItIsBack() throws {
    let rig = try Rig(every: "1m")
    rig.service.inTurn(.status(410))
    #expect(try rig.run(for: hour).times() == [0, 120, 360, 840, 1800])
    rig.service.inTurn(bodies: items(1))
    #expect(try rig.run(for: .seconds(240)).times().suffix(3) == [3720, 3780, 3840])
  }

  @Test func aCrowdWithOnePeriodSpreadsOverIt() throws {
    let rig = try Rig(keys: "forEach: \(Array(0..<300))").run(for: hour * 4)
    let lastHour = rig.times().filter { $0 >= 3 * 3600 && $0 < 4 * 3600 }
    let byMinute = Dictionary(grouping: lastHour) { $0 / 60 }.values.map(\.count)
    #expect(lastHour.count == 300 && byMinute.count == 60 && byMinute.allSatisfy { $0 <= 8 })
  }

  @Test func aCrowdThatIsOverdueIsPolledAtStart() throws {
    let rig = try Rig(keys: "forEach: \(Array(0..<100))")
    try rig.run().stop()
    rig.sleep(for: hour)
    #expect(try rig.run().times().count { $0 == 3600 } == 100)
  }

  @Test func aFeedThatFailsForLongBacksOffAndRecovers() throws {
    let rig = try Rig(every: "1m")
    rig.service.inTurn(.status(500))
    let failing = try rig.run(for: hour * 12).times()
    #expect(failing.prefix(10) == [0, 60, 120, 180, 240, 300, 360, 420, 480, 540] && failing.count < 45)
    rig.service.inTurn(bodies: items(1))
    let times = try rig.run(for: hour * 2).times()
    #expect(times[times.count - 1] - times[times.count - 2] == 60)
    #expect(
      rig.logged.current.map { $0.contains("no luck") ? "fault" : $0.contains("recovered") ? "recovery" : $0 } == [
        "fault", "recovery",
      ])
  }

  @Test func aLongPollIsRepeatedAtOnceButAFailingOneIsNot() throws {
    let rig = try Rig(every: "continuous")
    rig.service.inTurn(.ok(items(1), delay: .seconds(20)), .ok(items(2), delay: .seconds(5)), .status(500))
    #expect(try rig.run(for: .seconds(41)).times() == [0, 20, 25, 26, 28, 32, 40])
  }

  @Test(arguments: [(2, 96), (7, 50), (30, 12)]) func aQuotaLastsItsPeriodAndIsSharedFairly(feeds: Int, quota: Int)
    throws
  {
    let rig = try Rig(
      """
      budgets: {http: {quota: \(quota)/day}}
      feeds: {a: {plugin: http, every: 1m, forEach: \(Array(0..<feeds)), with: {url: "$URL/{{ $each }}"}}}
      """
    ).run(for: hour * 24 * 10)
    let times = rig.service.requests.map(\.at)
    #expect(zip(times, times.dropFirst(quota)).allSatisfy { $1 - $0 >= hour * 24 })
    let counts = (0..<feeds).map { rig.times(of: "/\($0)").count }
    #expect(times.count > quota * 7 && counts.allSatisfy { $0 > 0 && abs($0 - times.count / feeds) <= 2 }, "\(counts)")
    if feeds <= quota { #expect(try rig.take(of: ["errors"]) == []) }
  }

  @Test func aFeedThatWantsLittleOfAQuotaKeepsItsSchedule() throws {
    let rig = try Rig(
      """
      budgets: {127.0.0.1: {quota: 100/day}}
      feeds:
        a: {plugin: http, every: 1m, with: {url: "$URL/a"}}
        b: {plugin: http, every: 6h, with: {url: "$URL/b"}}
      """
    ).run(for: hour * 24 - .seconds(1))
    #expect(rig.times(of: "/b").count == 4 && rig.times().count == 95)
  }

  @Test func healthTurnsByExpect() throws {
    let rig = try Rig(keys: "expect: {success: 25m, record: 2h}", every: "10m")
    rig.service.inTurn(.ok(items(1)), .status(500), .ok(items(1)), .status(500), .status(500), .ok(items(1)))
    #expect(
      try rig.run(for: hour * 3).take(of: ["health"]).column("data.state", "fetchedAt") == [
        "failing 2026-03-01T00:45:00.000Z", "ok 2026-03-01T00:50:00.000Z", "silent 2026-03-01T02:00:00.000Z",
      ])
    rig.service.inTurn(bodies: items(2))
    #expect(try rig.run(for: hour).take(of: ["health"]).column("data.state") == ["ok"])
  }

  @Test func aReloadLeavesUntouchedFeedsAloneAndPollsEditedOnesAtOnce() throws {
    func file(_ path: String, values: String) -> String {
      """
      feeds:
        a: {plugin: http, every: 1h, timeout: 1h, forEach: \(values), with: {url: "$URL/{{ $each }}"}}
        b: {plugin: http, every: 1h, with: {url: "$URL/\(path)"}}
      """
    }
    let rig = try Rig(file("b", values: "[x, y]"))
    rig.service.answer { .ok(items(1), delay: .seconds($0.path == "/x" ? 900 : 0)) }
    try rig.run(for: .seconds(600)).edit(file("c", values: "[x, z]"))
    try rig.run(for: hour)
    #expect(["/x", "/y", "/z", "/b", "/c"].map(rig.times) == [[0, 3600], [0], [600, 4200], [0], [600, 4200]])
    #expect(try rig.take().column("feed", "each").sorted() == ["a x", "a y", "a z", "b null"])
  }

  @Test func fetchPollsOneValueNowAndRefusesUnknownNames() throws {
    let rig = try Rig(#"feeds: {news: {plugin: http, every: 1h, forEach: [x, y], with: {url: "$URL/{{ $each }}"}}}"#)
      .run(for: .seconds(5))
    #expect(try rig.refusalMessage(of: FetchRequest(feed: "news", each: "y")) == nil)
    #expect(
      try rig.refusalMessage(of: FetchRequest(feed: "nwes", each: nil))
        == "there is no feed 'nwes'; did you mean 'news'?")
    #expect([rig.times(of: "/x"), rig.times(of: "/y")] == [[0], [0, 5]])
    let status = try #require(try rig.status()["feeds"]?["news"])
    #expect([status].column("polls", "nextAt") == ["3 2026-03-01T01:00:00.000Z"])
  }

  @Test func checkWarnsOfSchedulesBeyondAQuota() throws {
    func warnings(every: String) throws -> [String] {
      QuotaForecast.warnings(
        for: try Rig.load(Rig.feed(every: every) + "\nbudgets: {http: {quota: 96/day}}"), now: Rig.start)
    }
    #expect(try warnings(every: "15m") == [])
    #expect(
      try warnings(every: "1m") == [
        "the schedules of a ask for 1440 requests in 1d, but the quota of http is 96/1d; polls will be spaced out to fit"
      ])
  }
}
