import Platform

/// The parts of a date as someone wrote it, in whatever order they came.
struct WrittenDate {
  private struct Number {
    let value: Int
    let digits: Int
  }

  /// The year, month and day, as far as they were written in digits.
  private var numbers: [Number] = []
  private var hasOnlyDots = true
  private var month: Int?
  private var isoWeek: Int?
  private var time: (hour: Int, minute: Int, second: Int)?
  private var microseconds = 0
  private var isAfternoon: Bool?
  /// Minutes east of UTC.
  private var offset: Int?
  private var namedOffset: Int?
  /// Whether there is a zone such as `IST`, which has several meanings. The date then needs an offset too.
  private var hasUnknownZone = false
  private var placeZone: PlaceZone?
  private var hasColonsInDay = false
  private var corrections: Corrections

  /// Reads all of the text. Returns nil if it is no date, or if it can mean several times.
  static func instant(_ cursor: inout TextCursor, _ corrections: inout Corrections) -> Instant? {
    var date = WrittenDate(corrections)
    defer { corrections = date.corrections }
    while !cursor.isAtEnd {
      guard date.takePart(&cursor) else { return nil }
    }
    return date.instant()
  }

  private init(_ corrections: Corrections) {
    self.corrections = corrections
    numbers.reserveCapacity(3)
  }

  private mutating func instant() -> Instant? {
    guard var civil = day(), offset != nil || !hasUnknownZone else { return nil }
    (civil.hour, civil.minute, civil.second) = time ?? (0, 0, 0)
    if let isAfternoon, civil.hour <= 12 { civil.hour = civil.hour % 12 + (isAfternoon ? 12 : 0) }
    let isEndOfDay = (civil.hour, civil.minute, civil.second) == (24, 0, 0)
    if isEndOfDay { civil.hour = 0 }
    guard civil.isValid else { return nil }
    let clockTime = civil.unixSeconds + (isEndOfDay ? 86_400 : 0)
    let seconds =
      (offset ?? namedOffset).map { clockTime - $0 * 60 } ?? placeZone?.unixSeconds(of: clockTime) ?? clockTime
    return Instant(unixMicroseconds: seconds * 1_000_000 + microseconds)
  }

  private mutating func day() -> CivilTime? {
    if numbers.count == 2 { return dayOfTwoNumbers(numbers[0], numbers[1]) }
    guard numbers.count == 3, month == nil, isoWeek == nil else { return nil }
    let first = numbers[0].value
    let second = numbers[1].value
    let third = numbers[2].value
    if numbers[0].digits == 4 { return CivilTime(year: first, month: second, day: third) }
    guard numbers[2].digits == 4 else {
      // Only `3/30/26` and `30.03.26` are certain. In `26/03/30` the year can be at either end.
      let isDayFirst = hasOnlyDots && numbers.allSatisfy { $0.digits == 2 }
      guard numbers[2].digits == 2, isDayFirst || (second > 12 && !hasOnlyDots), corrections.apply() else { return nil }
      return CivilTime(
        year: Self.year(ofTwoDigits: third), month: isDayFirst ? second : first, day: isDayFirst ? first : second)
    }
    if second > 12 { return CivilTime(year: third, month: first, day: second) }
    // Wherever dates are written with dots, the day comes first.
    return first > 12 || first == second || hasOnlyDots ? CivilTime(year: third, month: second, day: first) : nil
  }

  private func dayOfTwoNumbers(_ first: Number, _ second: Number) -> CivilTime? {
    if let month {
      if first.digits == 4 { return CivilTime(year: first.value, month: month, day: second.value) }
      guard second.digits == 2 || second.digits == 4 else { return nil }
      let year = second.digits == 4 ? second.value : Self.year(ofTwoDigits: second.value)
      return CivilTime(year: year, month: month, day: first.value)
    }
    // ISO 8601's `2026-W09-7` and `2026-060`.
    guard first.digits == 4 else { return nil }
    let newYear = CivilTime(year: first.value, month: 1, day: 1)
    if let isoWeek {
      guard (1...53).contains(isoWeek), (1...7).contains(second.value) else { return nil }
      let firstMonday = 3 - (newYear.weekday + 2) % 7
      return CivilTime(unixSeconds: newYear.unixSeconds + (firstMonday + isoWeek * 7 + second.value - 8) * 86_400)
    }
    guard second.digits == 3 else { return nil }
    let day = CivilTime(unixSeconds: newYear.unixSeconds + (second.value - 1) * 86_400)
    return day.year == first.value ? day : nil
  }

  private static func year(ofTwoDigits value: Int) -> Int { value + (value < 69 ? 2000 : 1900) }

  private var isDayWhole: Bool { numbers.count + (month == nil && isoWeek == nil ? 0 : 1) >= 3 }

  private mutating func takePart(_ cursor: inout TextCursor) -> Bool {
    if cursor.byte.isASCIIDigit { return takeNumber(&cursor) }
    if cursor.take(word: "\u{A0}") || cursor.take(word: "\u{202F}") || cursor.take(word: "–") { return true }
    if cursor.take(word: "−") { return takeOffset(&cursor, sign: -1) }
    if cursor.byte.isASCIILetter || cursor.byte >= 0x80 { return takeWord(&cursor) }
    if cursor.take("+") { return takeOffset(&cursor, sign: 1) }
    if cursor.take("-") {
      // A minus starts an offset after a time, and after a bare date as in `2026-03-01-05:00`.
      let isOffset = time != nil ? cursor.byte.isASCIIDigit : isDayWhole && cursor.bytes.count - cursor.place == 5
      if isOffset { return takeOffset(&cursor, sign: -1) }
      hasOnlyDots = hasOnlyDots && isDayWhole
      return cursor.place > 1
    }
    if cursor.take("(") { return takeComment(&cursor, through: ")") }
    if cursor.take("[") { return takeComment(&cursor, through: "]") }
    if cursor.isAt("_"), isDayWhole, corrections.apply() { return cursor.take("_") }
    if cursor.isAt("/") { hasOnlyDots = false }
    guard cursor.byte.isASCIISpace || ",./@|".utf8.contains(cursor.byte) else { return false }
    if !isDayWhole, cursor.byte.isASCIISpace, !numbers.isEmpty, cursor.bytes[cursor.place - 1].isASCIIDigit {
      hasOnlyDots = false
    }
    cursor.place += 1
    return true
  }

  /// `(CET)`, `(Mon)` or `[Europe/Madrid]`.
  private mutating func takeComment(_ cursor: inout TextCursor, through end: StaticString) -> Bool {
    guard let comment = cursor.take(through: end) else { return false }
    if case .zone(let minutes)? = DateWord(comment) {
      namedOffset = namedOffset ?? minutes
    } else if time != nil, namedOffset == nil {
      var inside = TextCursor(comment)
      if !takePlaceZone(&inside) || !inside.isAtEnd { hasUnknownZone = true }
    }
    return true
  }

  private mutating func takeNumber(_ cursor: inout TextCursor) -> Bool {
    guard let number = Self.number(&cursor) else { return false }
    // Web servers write `30/Mar/2026:09:12:00`, and cameras `2026:03:30 09:12:00`.
    if cursor.isAt(":"), !isDayWhole, number.digits >= 4 || hasColonsInDay, corrections.apply() {
      cursor.place += 1
      hasColonsInDay = true
    } else if cursor.isAt(":") || (isDayWhole && cursor.isAt(".")) {
      return takeTime(&cursor, hour: number)
    }
    if isDayWhole { return takeTime(compact: number) && takeFraction(&cursor) }
    guard numbers.isEmpty, number.digits >= 8 else {
      numbers.append(number)
      return number.digits <= 4
    }
    guard number.digits == 8 || number.digits == 14 || (number.digits == 12 && corrections.apply()) else {
      return false
    }
    let clockScale = number.digits == 8 ? 1 : number.digits == 12 ? 10_000 : 1_000_000
    let date = number.value / clockScale
    numbers = [(date / 10_000, 4), (date / 100 % 100, 2), (date % 100, 2)].map(Number.init)
    return number.digits == 8 || takeTime(compact: Number(value: number.value % clockScale, digits: number.digits - 8))
  }

  private mutating func takeTime(_ cursor: inout TextCursor, hour: Number) -> Bool {
    let separator = Unicode.Scalar(cursor.byte)
    cursor.place += 1
    guard time == nil, hour.digits <= 2, let minute = Self.number(&cursor), minute.digits <= 2 else { return false }
    time = (hour.value, minute.value, 0)
    guard cursor.peek(1).isASCIIDigit, cursor.take(separator) else { return true }
    guard let second = Self.number(&cursor), second.digits <= 2 else { return false }
    time?.second = second.value
    return takeFraction(&cursor)
  }

  /// `8` as in `8 pm`, `0812` or `081200`.
  private mutating func takeTime(compact number: Number) -> Bool {
    guard time == nil, [1, 2, 4, 6].contains(number.digits) else { return false }
    let full = number.value * (number.digits == 6 ? 1 : number.digits == 4 ? 100 : 10_000)
    time = (full / 10_000, full / 100 % 100, full % 100)
    return true
  }

  private mutating func takeFraction(_ cursor: inout TextCursor) -> Bool {
    guard cursor.peek(1).isASCIIDigit, cursor.take(".") || (isDayWhole && cursor.take(",")) else { return true }
    let digits = cursor.take { $0.isASCIIDigit }
    for place in 0..<6 { microseconds = microseconds * 10 + (place < digits.count ? Int(digits[place] - 0x30) : 0) }
    return true
  }

  private mutating func takeOffset(_ cursor: inout TextCursor, sign: Int) -> Bool {
    guard offset == nil, let number = Self.number(&cursor), number.digits <= 4 else { return false }
    let hours = number.digits > 2 ? number.value / 100 : number.value
    var minutes = number.digits > 2 ? number.value % 100 : 0
    if number.digits <= 2, cursor.take(":") { minutes = Self.number(&cursor)?.value ?? 60 }
    guard hours < 24, minutes < 60 else { return false }
    minutes += hours * 60
    offset = sign * minutes
    return true
  }

  private mutating func takeWord(_ cursor: inout TextCursor) -> Bool {
    let isFirst = cursor.place == 0
    if time != nil, cursor.isAt(word: "a.m", anyCase: true) || cursor.isAt(word: "p.m", anyCase: true) {
      isAfternoon = cursor.byte.asciiLowercased == UInt8(ascii: "p")
      cursor.place += 3
      return true
    }
    if numbers.count == 1, cursor.peek(1).isASCIIDigit, cursor.take("W") {
      isoWeek = Self.number(&cursor)?.value
      return true
    }
    if takePlaceZone(&cursor) { return true }
    let start = cursor.place
    while cursor.byte.isASCIILetter || cursor.byte >= 0x80, !cursor.isAt(word: "\u{A0}") { cursor.place += 1 }
    // A first word before a comma is the weekday, in any language. So the Italian `mar,` is not March.
    if isFirst, cursor.isAt(",") || cursor.isAt(word: ".,") || cursor.isAt(word: "-feira") {
      cursor.take(word: "-feira")
      return true
    }
    switch DateWord(cursor.passed(since: start)) {
    case .month(let number)?:
      // `mar 15 nov 2022` has a weekday too.
      guard month == nil || (month == 3 && cursor.bytes.first?.asciiLowercased == UInt8(ascii: "m")) else {
        return false
      }
      month = number
    case .zone(let minutes)?: namedOffset = minutes
    case .afternoon(let isAfternoon)?: self.isAfternoon = isAfternoon
    case .filler?: break
    case nil:
      hasUnknownZone = true
      return time != nil && cursor.place - start <= 5
    }
    return true
  }

  private mutating func takePlaceZone(_ cursor: inout TextCursor) -> Bool {
    var ahead = cursor
    guard time != nil, let zone = PlaceZone(from: &ahead), corrections.apply() else { return false }
    placeZone = zone
    cursor = ahead
    return true
  }

  private static func number(_ cursor: inout TextCursor) -> Number? {
    let digits = cursor.take { $0.isASCIIDigit }
    guard (1...14).contains(digits.count) else { return nil }
    return Number(value: digits.reduce(0) { $0 * 10 + Int($1 - 0x30) }, digits: digits.count)
  }
}
