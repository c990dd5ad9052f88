import Platform

/// Reads the two spellings that nearly all services use, by the fixed places of their digits. `WrittenDate` reads
/// them too, but takes much longer.
enum StandardDate {
  private static let monthNames = Bytes("JanFebMarAprMayJunJulAugSepOctNovDec".utf8)

  /// Returns nil for any other spelling, and for a date that needs a closer look.
  static func instant(_ text: UnsafeBufferPointer<UInt8>) -> Instant? {
    var cursor = TextCursor(text)
    guard var time = cursor.byte.isASCIIDigit ? takeISODay(&cursor) : takeRFC822Day(&cursor),
      let hour = cursor.takeDigits(2), cursor.take(":"), let minute = cursor.takeDigits(2), cursor.take(":"),
      let second = cursor.takeDigits(2)
    else { return nil }
    time.hour = hour
    time.minute = minute
    time.second = second
    var microseconds = 0
    if cursor.take(".") {
      guard let milliseconds = cursor.takeDigits(3) else { return nil }
      microseconds = milliseconds * 1000 + (cursor.takeDigits(3) ?? 0)
    }
    guard let offset = takeZone(&cursor), cursor.isAtEnd, time.isValid else { return nil }
    return Instant(unixMicroseconds: (time.unixSeconds - offset) * 1_000_000 + microseconds)
  }

  /// Takes `2026-03-01T`.
  private static func takeISODay(_ cursor: inout TextCursor) -> CivilTime? {
    guard let year = cursor.takeDigits(4), cursor.take("-"), let month = cursor.takeDigits(2), cursor.take("-"),
      let day = cursor.takeDigits(2), cursor.take("T")
    else { return nil }
    return CivilTime(year: year, month: month, day: day)
  }

  /// Takes `Sun, 01 Mar 2026 `.
  private static func takeRFC822Day(_ cursor: inout TextCursor) -> CivilTime? {
    guard cursor.take(while: { $0.isASCIILetter }).count == 3, cursor.take(word: ", "), let day = cursor.takeDigits(2),
      cursor.take(" "), case let name = cursor.take(while: { $0.isASCIILetter }), name.count == 3, cursor.take(" "),
      let year = cursor.takeDigits(4), cursor.take(" ")
    else { return nil }
    let names = monthNames
    let month = (0..<12).first {
      names[$0 * 3] == name[0] && names[$0 * 3 + 1] == name[1] && names[$0 * 3 + 2] == name[2]
    }
    return month.map { CivilTime(year: year, month: $0 + 1, day: day) }
  }

  /// Takes `Z`, ` GMT`, `+01:00` or ` +0100`, and returns the seconds east of UTC.
  private static func takeZone(_ cursor: inout TextCursor) -> Int? {
    if cursor.take("Z") || cursor.take(word: " GMT") { return 0 }
    cursor.take(" ")
    let sign = cursor.isAt("-") ? -1 : 1
    guard cursor.take("+") || cursor.take("-"), let hours = cursor.takeDigits(2), hours < 24 else { return nil }
    cursor.take(":")
    guard let minutes = cursor.takeDigits(2), minutes < 60 else { return nil }
    return sign * (hours * 3600 + minutes * 60)
  }
}

extension TextCursor {
  /// Takes a number of exactly that many digits. If there is none, the cursor stays.
  @inline(__always) fileprivate mutating func takeDigits(_ count: Int) -> Int? {
    var value = 0
    for offset in 0..<count {
      guard peek(offset).isASCIIDigit else { return nil }
      value = value * 10 + Int(peek(offset) - 0x30)
    }
    place += count
    return value
  }
}
