import Platform

/// The sum, minimum and maximum of one or more values.
struct WindowTotals {
  private var roundedSum: Double
  /// What rounding has taken from `roundedSum` (Neumaier's compensated summation).
  private var roundingError = 0.0
  private(set) var min: JSONNumber
  private(set) var max: JSONNumber

  init(of value: JSONNumber) {
    roundedSum = value.double
    min = value
    max = value
  }

  var sum: Double { roundedSum.isFinite ? roundedSum + roundingError : roundedSum }

  func combined(with other: WindowTotals?) -> WindowTotals {
    guard let other else { return self }
    var result = self
    result.roundedSum += other.roundedSum
    let isLarger = abs(roundedSum) >= abs(other.roundedSum)
    let larger = isLarger ? roundedSum : other.roundedSum
    let smaller = isLarger ? other.roundedSum : roundedSum
    result.roundingError += other.roundingError + (larger - result.roundedSum + smaller)
    if other.min < min { result.min = other.min }
    if max < other.max { result.max = other.max }
    return result
  }

  init?(from reader: inout ByteReader) {
    guard let sum = reader.word(), let error = reader.word(), let min = reader.jsonNumber(),
      let max = reader.jsonNumber()
    else { return nil }
    roundedSum = Double(bitPattern: sum)
    roundingError = Double(bitPattern: error)
    self.min = min
    self.max = max
  }

  func write(to bytes: inout Bytes) {
    bytes.append(word: roundedSum.bitPattern)
    bytes.append(word: roundingError.bitPattern)
    bytes.append(jsonNumber: min)
    bytes.append(jsonNumber: max)
  }
}

extension Bytes {
  /// Appends a number as text, which keeps all its digits.
  mutating func append(jsonNumber: JSONNumber) { append(counted: jsonNumber.description.utf8) }
}

extension ByteReader {
  mutating func jsonNumber() -> JSONNumber? {
    guard let text = counted().map({ String(decoding: $0, as: UTF8.self) }) else { return nil }
    return Int(text).map(JSONNumber.integer) ?? .literal(text)
  }
}
