import Platform

/// A sheet keeps a date as a number of days. Only the cell's format says that it is a date.
enum DateStyle {
  case day
  case dayAndTime
  case time

  /// Returns nil for a format that shows a number or a duration.
  init?(builtInFormat id: Int) {
    switch id {
    case 14...17, 27...31, 34...36, 50...58: self = .day
    case 18...21, 32, 33, 45, 47: self = .time
    case 22: self = .dayAndTime
    default: return nil
    }
  }

  /// Reads a format such as `yyyy\-mm\-dd hh:mm`. Returns nil for one that shows a number or a duration.
  init?(formatCode: String) {
    let letters: Bytes? = TextCursor.reading(formatCode.lowercased()) { cursor in
      var letters = Bytes()
      while !cursor.isAtEnd {
        if cursor.take("\"") {
          cursor.take(through: "\"")
        } else if cursor.take("[") {
          // `[h]` counts hours past 24. Other brackets hold a colour, a condition or a currency.
          if cursor.take(through: "]")?.allSatisfy("hms".utf8.contains) == true { return nil }
        } else if "\\_*".utf8.contains(cursor.byte) {
          cursor.place += 2
        } else {
          letters.append(cursor.byte)
          cursor.place += 1
        }
      }
      return letters
    }
    guard let letters, !letters.contains(UInt8(ascii: "#")) else { return nil }
    let hasTime = letters.contains(where: "hs".utf8.contains)
    // An `m` is a minute beside an hour or a second, and a month otherwise.
    let hasDay = letters.contains(where: (hasTime ? "yd" : "ymd").utf8.contains)
    guard hasDay || hasTime else { return nil }
    self = !hasTime ? .day : hasDay ? .dayAndTime : .time
  }

  /// `2026-03-01`, `2026-03-01T08:12:00` or `08:12:00`. There is no zone, since a sheet has none.
  /// Returns nil for a number that is no date.
  func iso8601(days: Double, startsIn1904: Bool) -> String? {
    guard (0..<2_957_000).contains(days) else { return nil }
    let seconds = Int((days * 86_400).rounded())
    // Excel takes 1900 for a leap year, so its days before March 1900 are one off.
    let daysTo1970 = startsIn1904 ? 24_107 : days < 60 ? 25_568 : 25_569
    let text = CivilTime(unixSeconds: seconds - daysTo1970 * 86_400).iso8601().dropLast()
    if self == .time, days < 1 { return String(text.suffix(8)) }
    return String(self == .day && seconds % 86_400 == 0 ? text.prefix(10) : text)
  }
}
