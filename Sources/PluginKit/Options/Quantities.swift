/// Durations, sizes and rates as users write them.
package enum Quantities {
  /// `250ms`, `1h30m`, `5 minutes`, `1.5h`. At most 1,000 years.
  package static func duration(_ text: String) throws(OptionError) -> Duration {
    let microseconds = try sum(text, of: timeUnits, called: "duration", example: "30s, 5m or 1h30m")
    guard microseconds <= 1000 * 365 * day else { throw OptionError("'\(text)' is too long a duration") }
    return .microseconds(Int(microseconds.rounded()))
  }

  /// `512KB`, `32MB`, in bytes. A KB is 1,024 of them.
  package static func size(_ text: String) throws(OptionError) -> Int {
    let bytes = try sum(text, of: sizeUnits, called: "size", example: "512KB or 32MB")
    guard bytes < 1e18 else { throw OptionError("'\(text)' is too large a size") }
    return Int(bytes.rounded())
  }

  /// `10/s`, `100/day`, `500/15m`.
  package static func rate(_ text: String) throws(OptionError) -> Rate {
    let sides = text.filter { $0 != " " }.split(separator: "/", omittingEmptySubsequences: false)
    guard sides.count == 2, let count = Int(sides[0]), count > 0, let first = sides[1].first,
      let period = try? duration((first.isNumber ? "" : "1") + sides[1]), period > .zero
    else { throw OptionError("'\(text)' is not a rate; write it as 10/s, 100/day or 500/15m") }
    return Rate(count, per: period)
  }

  private static let day = 86_400e6

  private static let timeUnits: [(names: [String], worth: Double)] = [
    (["ms", "msec", "millisecond"], 1e3), (["s", "sec", "second"], 1e6), (["m", "min", "minute"], 60e6),
    (["h", "hr", "hour"], 3600e6), (["d", "day"], day), (["w", "week"], 7 * day), (["month"], 31 * day),
    (["y", "year"], 365 * day),
  ]

  private static let sizeUnits: [(names: [String], worth: Double)] = [
    (["b", "byte"], 1), (["k", "kb", "kib"], 0x1p10), (["m", "mb", "mib"], 0x1p20), (["g", "gb", "gib"], 0x1p30),
    (["t", "tb", "tib"], 0x1p40),
  ]

  private static func sum(
    _ text: String, of units: [(names: [String], worth: Double)], called kind: String, example: String
  ) throws(OptionError) -> Double {
    var rest = text.lowercased().drop(while: \.isWhitespace)
    var total = 0.0
    repeat {
      let digits = rest.prefix { $0.isASCII && ($0.isNumber || $0 == ".") }
      rest = rest.dropFirst(digits.count).drop(while: \.isWhitespace)
      let name = String(rest.prefix(while: \.isLetter))
      rest = rest.dropFirst(name.count).drop(while: \.isWhitespace)
      if Double(digits) != nil && name.isEmpty && rest.isEmpty {
        throw OptionError("'\(text)' needs a unit, as in \(example)")
      }
      let unit = units.first { $0.names.contains { $0 == name || ($0.count > 1 && $0 + "s" == name) } }
      guard let number = Double(digits), let unit else {
        throw OptionError("'\(text.shortened(to: 60))' is not a \(kind); write it as \(example)")
      }
      total += number * unit.worth
    } while !rest.isEmpty
    return total
  }
}
