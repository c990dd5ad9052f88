import Platform
import Reactive

/// Five fields as in Vixie cron, read on the clocks of a time zone.
package struct CronSchedule: Equatable, Sendable, CustomStringConvertible {
  static let shorthands: KeyValuePairs = [
    "@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
  ]

  /// The schedule as written, with its zone if it names one.
  package let description: String
  private let minutes, hours, days, months, weekdays: CronField
  private let zone: TimeZone

  /// - Parameter timeZone: a name such as `Europe/Madrid`; nil for the machine's zone.
  package init(_ text: String, timeZone: String?) throws(CronError) {
    var fields = text.split(whereSeparator: \.isWhitespace)
    let written = fields.joined(separator: " ")
    if written.hasPrefix("@") {
      guard let shorthand = Self.shorthands.first(where: { $0.key == written.lowercased() }) else {
        throw .unknownShorthand(written)
      }
      fields = shorthand.value.split(separator: " ")
    }
    guard fields.count == 5 else { throw .fieldCount(fields.count) }
    minutes = try CronField(fields[0], of: .minute)
    hours = try CronField(fields[1], of: .hour)
    days = try CronField(fields[2], of: .day)
    months = try CronField(fields[3], of: .month)
    weekdays = try CronField(fields[4], of: .weekday)
    zone = try TimeZone(timeZone)
    description = timeZone.map { "\(written) (\($0))" } ?? written
    guard firstReading(from: 0) != nil else { throw .neverFires(written) }
  }

  /// Whether the minute or the hour starts with `*`. As in Vixie cron, such a schedule names no fixed time of day, so
  /// it simply follows the clocks when they change.
  package var hasWildcardTime: Bool { minutes.startsWithStar || hours.startsWithStar }

  /// The first turn later than `instant`, or nil outside the years 1 to 9999.
  ///
  /// A time that a clock change skips comes right after the change. A time that a clock change repeats comes only the
  /// first time, unless the schedule `hasWildcardTime`.
  package func next(after instant: Instant) -> Instant? {
    let moment = instant.unixSeconds
    guard CivilTime(unixSeconds: moment).isValid else { return nil }
    var turn = firstTurn(afterReading: zone.reading(at: moment), laterThan: moment, at: zone.firstMoment)
    if hasWildcardTime {
      // If the clocks are about to go back, the repeated readings come before the present one.
      let reading = min(zone.reading(at: moment), zone.reading(at: moment + 86_400) - 86_400)
      let repeated = firstTurn(afterReading: reading, laterThan: moment, at: zone.lastMoment)
      turn = [turn, repeated].compactMap { $0 }.min()
    }
    return turn.map(Instant.init(unixSeconds:))
  }

  /// - Parameter momentOfReading: says when the clocks show a reading.
  private func firstTurn(afterReading start: Int, laterThan moment: Int, at momentOfReading: (Int) -> Int) -> Int? {
    var reading = start - CivilTime(unixSeconds: start).second
    while let match = firstReading(from: reading + 60) {
      let turn = momentOfReading(match)
      if turn > moment { return turn }
      reading = match
    }
    return nil
  }

  /// The first clock reading that matches, from a whole minute on.
  private func firstReading(from start: Int) -> Int? {
    // The longest wait is for 29 February on one weekday, across a year such as 2100.
    let lastYear = min(CivilTime(unixSeconds: start).year + 41, 9999)
    var reading = start
    while true {
      let time = CivilTime(unixSeconds: reading)
      if time.year > lastYear { return nil }
      if !matches(dateOf: time) {
        reading += 86_400 - time.hour * 3600 - time.minute * 60
      } else if !hours.contains(time.hour) {
        reading += 3600 - time.minute * 60
      } else if !minutes.contains(time.minute) {
        reading += 60
      } else {
        return reading
      }
    }
  }

  private func matches(dateOf time: CivilTime) -> Bool {
    guard months.contains(time.month) else { return false }
    let isDay = days.contains(time.day)
    let isWeekday = weekdays.contains(time.weekday) || weekdays.contains(time.weekday + 7)
    return days.startsWithStar || weekdays.startsWithStar ? isDay && isWeekday : isDay || isWeekday
  }
}
