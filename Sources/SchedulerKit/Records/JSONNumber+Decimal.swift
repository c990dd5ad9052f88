import PluginKit

extension JSONNumber {
  /// The number as Foundation's `Decimal` encodes itself, with every digit. Nil if it does not fit.
  var asEncodedDecimal: JSON? {
    let parts = description.lowercased().split(separator: "e")
    guard let digits = parts.first, var mantissa = UInt128(digits.filter(\.isNumber)),
      let power = parts.count > 1 ? Int16(parts[1]) : 0
    else { return .none }
    var exponent = mantissa == 0 ? 0 : Int(power) - digits.drop { $0 != "." }.dropFirst().count
    while mantissa != 0, mantissa.isMultiple(of: 10) {
      mantissa /= 10
      exponent += 1
    }
    guard Int8(exactly: exponent) != nil else { return .none }
    let words = (0..<8).map { Int(UInt16(truncatingIfNeeded: mantissa >> (16 * $0))) }
    let length = words.reversed().drop { $0 == 0 }.count
    // A negative zero would stand for NaN.
    let isNegative = mantissa != 0 && digits.first == "-"
    return [
      "exponent": JSON(exponent), "length": JSON(length), "isNegative": .bool(isNegative), "isCompact": true,
      "mantissa": .array(words.map { JSON($0) }),
    ]
  }
}
