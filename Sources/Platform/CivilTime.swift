/// A date and time of day in the proleptic Gregorian calendar, without a zone.
package struct CivilTime: Equatable, Sendable {
  package var year: Int
  package var month: Int
  package var day: Int
  package var hour: Int
  package var minute: Int
  package var second: Int

  package init(year: Int, month: Int, day: Int, hour: Int = 0, minute: Int = 0, second: Int = 0) {
    self.year = year
    self.month = month
    self.day = day
    self.hour = hour
    self.minute = minute
    self.second = second
  }

  /// The time in UTC. Years are counted from March, in eras of 400, so that a leap day comes last.
  package init(unixSeconds: Int) {
    let (days, time) = Self.divide(unixSeconds, by: 86_400)
    let (era, dayOfEra) = Self.divide(days + 719_468, by: 146_097)
    let yearOfEra = (dayOfEra - dayOfEra / 1460 + dayOfEra / 36_524 - dayOfEra / 146_096) / 365
    let dayOfYear = dayOfEra - (365 * yearOfEra + yearOfEra / 4 - yearOfEra / 100)
    let fromMarch = (5 * dayOfYear + 2) / 153
    month = fromMarch < 10 ? fromMarch + 3 : fromMarch - 9
    year = yearOfEra + era * 400 + (month <= 2 ? 1 : 0)
    day = dayOfYear - (153 * fromMarch + 2) / 5 + 1
    hour = time / 3600
    minute = time / 60 % 60
    second = time % 60
  }

  /// The time taken as UTC. The caller bounds the fields; `isValid` does.
  package var unixSeconds: Int {
    let (era, yearOfEra) = Self.divide(year - (month <= 2 ? 1 : 0), by: 400)
    let dayOfYear = (153 * (month > 2 ? month - 3 : month + 9) + 2) / 5 + day - 1
    let days = era * 146_097 + yearOfEra * 365 + yearOfEra / 4 - yearOfEra / 100 + dayOfYear - 719_468
    return days * 86_400 + hour * 3600 + minute * 60 + second
  }

  /// Sunday is 0.
  package var weekday: Int { Self.divide(Self.divide(unixSeconds, by: 86_400).quotient + 4, by: 7).remainder }

  package var daysInMonth: Int {
    guard month == 2 else { return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31 }
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28
  }

  /// Whether a calendar of the years 1 to 9999 has this time. A leap second counts.
  package var isValid: Bool {
    (1...9999).contains(year) && (1...12).contains(month) && (1...daysInMonth).contains(day)
      && (0...23).contains(hour) && (0...59).contains(minute) && (0...60).contains(second)
  }

  /// `2026-03-01T08:12:00Z`, or `2026-03-01T08:12:00.120Z` with milliseconds.
  package func iso8601(milliseconds: Int? = nil) -> String {
    String(unsafeUninitializedCapacity: 24) { text in
      var end = 0
      func put(_ number: Int, width: Int, then mark: Unicode.Scalar) {
        var rest = number.magnitude
        for place in (end..<end + width).reversed() {
          text[place] = UInt8(ascii: "0") + UInt8(rest % 10)
          rest /= 10
        }
        text[end + width] = UInt8(ascii: mark)
        end += width + 1
      }
      put(year, width: 4, then: "-")
      put(month, width: 2, then: "-")
      put(day, width: 2, then: "T")
      put(hour, width: 2, then: ":")
      put(minute, width: 2, then: ":")
      put(second, width: 2, then: milliseconds == nil ? "Z" : ".")
      if let milliseconds { put(milliseconds, width: 3, then: "Z") }
      return end
    }
  }

  private static func divide(_ number: Int, by divisor: Int) -> (quotient: Int, remainder: Int) {
    let (quotient, remainder) = number.quotientAndRemainder(dividingBy: divisor)
    return remainder < 0 ? (quotient - 1, remainder + divisor) : (quotient, remainder)
  }
}
