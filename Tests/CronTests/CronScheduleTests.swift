import Cron
import Platform
import Reactive
import Testing

struct CronScheduleTests {
  /// The next turns after a time, all written as `2026-03-01 08:12` in UTC.
  private func turns(_ text: String, in zone: String = "UTC", after start: String, count: Int) throws -> [String] {
    let parts = start.split { !$0.isNumber }.compactMap { Int($0) }
    let time = CivilTime(year: parts[0], month: parts[1], day: parts[2], hour: parts[3], minute: parts[4])
    let schedule = try CronSchedule(text, timeZone: zone)
    return sequence(first: Instant(unixSeconds: time.unixSeconds), next: schedule.next).dropFirst().prefix(count)
      .map { "\($0.iso8601.prefix(10)) \($0.iso8601.dropFirst(11).prefix(5))" }
  }

  @Test func fieldsFollowVixieCron() throws {
    let cases: KeyValuePairs = [
      "*/25 * * * *": ["2026-03-01 00:25", "2026-03-01 00:50", "2026-03-01 01:00"],
      "5,10-30/20 9 * * *": ["2026-03-01 09:05", "2026-03-01 09:10", "2026-03-01 09:30"],
      "0 8 * * FRI-sun": ["2026-03-01 08:00", "2026-03-06 08:00", "2026-03-07 08:00"],
      "0 0 * * 7": ["2026-03-08 00:00"],
      "0 0 4 * fri": ["2026-03-04 00:00", "2026-03-06 00:00", "2026-03-13 00:00"],
      "0 0 */2 * fri": ["2026-03-13 00:00", "2026-03-27 00:00"],
      "0 0 29 feb *": ["2028-02-29 00:00", "2032-02-29 00:00"],
      "0 0 31 * *": ["2026-03-31 00:00", "2026-05-31 00:00"],
      "@monthly": ["2026-04-01 00:00"],
    ]
    for (text, expected) in cases {
      #expect(try turns(text, after: "2026-03-01 00:00", count: expected.count) == expected, "\(text)")
    }
  }

  @Test func skippedTimesRunOnceRightAfterTheChange() throws {
    let found = try turns("15,45 2 * * *", in: "Europe/Madrid", after: "2026-03-28 12:00", count: 2)
    #expect(found == ["2026-03-29 01:00", "2026-03-30 00:15"])
  }

  @Test func aRepeatedTimeRunsTheFirstTime() throws {
    let found = try turns("30 2 * * *", in: "Europe/Madrid", after: "2026-10-24 12:00", count: 2)
    #expect(found == ["2026-10-25 00:30", "2026-10-26 01:30"])
    #expect(try turns("30 2 * * *", in: "Europe/Madrid", after: "2026-10-25 01:10", count: 1) == [found[1]])
  }

  @Test func theEndsOfTimeHaveNoTurn() throws {
    let schedule = try CronSchedule("@hourly", timeZone: nil)
    #expect(schedule.next(after: .distantFuture) == nil && schedule.next(after: .distantPast) == nil)
  }

  @Test func aMistakeIsNamed() {
    let cases = [
      ("* * * *", "UTC", "cron takes five fields (minute, hour, day, month, weekday), not 4"),
      ("60 * * * *", "UTC", "cron's minute '60' is not a number from 0 to 59"),
      ("*/0 * * * *", "UTC", "cron's minute '*/0' needs a step from 1 to 60"),
      ("0 9-5 * * *", "UTC", "cron's hour '9-5' runs backwards"),
      ("0 0 * * mo", "UTC", "cron's weekday 'mo' is not a number from 0 to 7 or a name such as sun"),
      ("0 0 30 2 *", "UTC", "cron '0 0 30 2 *' never fires: none of those months has such a day"),
      ("@daily", "Mars/Olympus", "unknown time zone 'Mars/Olympus'; write it as Europe/Madrid or UTC"),
      ("@daily", "/etc/localtime", "unknown time zone '/etc/localtime'; write it as Europe/Madrid or UTC"),
    ]
    for (text, zone, message) in cases {
      let error = #expect(throws: CronError.self) { try CronSchedule(text, timeZone: zone) }
      #expect(error?.description == message)
    }
  }

  @Test(arguments: [
    ("*/30 * * * *", ["00:00", "00:30", "01:00", "01:30", "02:00"]),
    ("15 * * * *", ["00:15", "01:15", "02:15"]),
    ("*/30 2 * * *", ["00:00", "00:30", "01:00", "01:30", "01:00"]),
    ("15 0-23 * * *", ["00:15", "02:15"]),
  ])
  func aWildcardTimeGoesOnThroughTheRepeatedHour(text: String, expected: [String]) throws {
    let found = try turns(text, in: "Europe/Madrid", after: "2026-10-24 23:45", count: expected.count)
    #expect(found.map { String($0.suffix(5)) } == expected)
  }
}
