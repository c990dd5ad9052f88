import Platform

extension Instant {
  /// Reads ISO 8601, RFC 822 and its dialects, any other spelling that can mean only one time, or Unix time in digits.
  ///
  /// A time without a zone is UTC. `03/04/2026` is nil, since it is March in one country and April in another.
  public init?(parsing text: String) { self.init(.string(text)) }

  /// Reads text as `init(parsing:)` does, and a number as Unix seconds or, if it is too large for that, a finer unit.
  public init?(_ value: JSON) {
    var corrections = Corrections()
    self.init(value, &corrections)
  }

  package init?(_ value: JSON, _ corrections: inout Corrections) {
    let instant: Instant? =
      switch value {
      case .string(let text) where text.utf8.count <= 120: TextCursor.reading(text) { Self.read(&$0, &corrections) }
      case .number(let number): Self.read(number: number, &corrections)
      default: nil
      }
    guard let instant else { return nil }
    self = instant
  }

  private static func read(_ cursor: inout TextCursor, _ corrections: inout Corrections) -> Instant? {
    if let instant = StandardDate.instant(cursor.bytes) { return instant }
    cursor = TextCursor(cursor.bytes.withoutOuterSpace)
    var ahead = cursor
    // As .NET writes it: `/Date(1772352720000+0100)/`.
    if ahead.take(word: "/Date(") {
      return Int(ahead.take { $0.isASCIIDigit }.text).flatMap { bounded(microseconds: Double($0) * 1000) }
    }
    let digits = ahead.take { $0.isASCIIDigit }.count
    if ahead.take(".") { ahead.take { $0.isASCIIDigit } }
    guard ahead.isAtEnd else { return WrittenDate.instant(&cursor, &corrections) }
    guard digits >= 8, let number = (try? JSON(parsing: cursor.bytes))?.number else { return nil }
    return read(number: number, &corrections)
  }

  private static func read(number: JSONNumber, _ corrections: inout Corrections) -> Instant? {
    guard let whole = number.int else {
      return bounded(microseconds: number.double * (abs(number.double) < 1e11 ? 1e6 : 1e3))
    }
    func asWrittenDate() -> Instant? { TextCursor.reading(String(whole)) { WrittenDate.instant(&$0, &corrections) } }
    // These are a year, `20260301`, `20260301081200` and `202603010812`, not Unix times of 1970, 2612 or 1976.
    switch whole {
    case 1000...2999: return nil
    case 19_000_101...21_001_231, 19_000_101_000_000...21_001_231_235_959: return asWrittenDate()
    case 190_001_010_000...210_012_312_359: return asWrittenDate() ?? read(unixTime: whole)
    default: return read(unixTime: whole)
    }
  }

  /// The size of the number tells seconds from milli-, micro- and nanoseconds.
  private static func read(unixTime: Int) -> Instant? {
    let size = unixTime.magnitude
    let scale = size < 100_000_000_000 ? 1_000_000 : size < 100_000_000_000_000 ? 1000 : 1
    return bounded(size < 100_000_000_000_000_000 ? unixTime * scale : unixTime / 1000)
  }

  private static func bounded(microseconds: Double) -> Instant? {
    Int(exactly: microseconds.rounded()).flatMap(bounded)
  }

  /// Nil outside the years 1 to 9999.
  private static func bounded(_ microseconds: Int) -> Instant? {
    (-62_135_596_800_000_000..<253_402_300_800_000_000).contains(microseconds)
      ? Instant(unixMicroseconds: microseconds) : nil
  }
}
