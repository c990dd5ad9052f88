import Expressions
import Platform
import PluginKit

/// The option `cursor`.
struct CursorOptions: PluginOptions {
  @Option("An expression over each item. The highest result so far is the cursor.") var value: Expression?
  @Option("An expression over the last page's body that gives the cursor. Null keeps the old one.")
  var next: Expression?
  @Option("The cursor before the first complete poll.") var initial: JSON?

  func validate() throws(OptionError) {
    guard (value == nil) != (next == nil) else { throw OptionError("give one of value and next") }
  }
}

/// A result of `cursor.value`. It is compared as a number or a date if it is one, and else as text.
struct CursorValue {
  let value: JSON
  private let number: JSONNumber?
  private let time: Instant?

  /// Nil unless the value is a number or text.
  init?(_ value: JSON) {
    guard let text = value.filledText else { return nil }
    self.value = value
    // Large ids come as text, where "1000" would sort before "999".
    let isDigits = text.utf8.allSatisfy { $0.isASCIIDigit || $0 == UInt8(ascii: ".") }
    number = value.number ?? (isDigits ? (try? JSON(parsing: text))?.number : nil)
    time = number == nil && !isDigits ? Instant(value) : nil
  }

  /// Whether it is a date in the future. As a cursor, it would hide every item until then.
  func isAfter(_ now: Instant) -> Bool { time.map { $0 > now } ?? false }

  /// Whether both are numbers, or both dates.
  func isComparable(to other: CursorValue) -> Bool {
    (number != nil && other.number != nil) || (time != nil && other.time != nil)
  }

  func isAbove(_ other: CursorValue) -> Bool {
    if let number, let lower = other.number { return number > lower }
    // Among dates, a text such as "unknown" never wins.
    if time != other.time { return (time ?? .distantPast) > (other.time ?? .distantPast) }
    return ByteKey(value.text ?? "") > ByteKey(other.value.text ?? "")
  }
}
