import JSONValue

/// What a plain scalar means in YAML 1.2's core schema, where `no` and `12:30` are text.
enum CoreSchema {
  static func value(of text: String) -> JSON {
    switch text {
    case "", "~", "null", "Null", "NULL": .null
    case "true", "True", "TRUE": true
    case "false", "False", "FALSE": false
    default: number(text).map(JSON.number) ?? .string(text)
    }
  }

  private static func number(_ text: String) -> JSONNumber? {
    guard let first = text.utf8.first, "0123456789+-.".utf8.contains(first) else { return nil }
    if let whole = Int(text) { return .integer(whole) }
    if text.hasPrefix("0x") || text.hasPrefix("0o") {
      let digits = text.dropFirst(2)
      return digits.allSatisfy(\.isHexDigit)
        ? Int(digits, radix: text.hasPrefix("0x") ? 16 : 8).map { .integer($0) } : nil
    }
    let unsigned = text.dropFirst(text.hasPrefix("-") || text.hasPrefix("+") ? 1 : 0)
    if [".inf", ".Inf", ".INF"].contains(unsigned) { return .double(text.hasPrefix("-") ? -.infinity : .infinity) }
    if [".nan", ".NaN", ".NAN"].contains(text) { return .double(.nan) }
    guard text.utf8.allSatisfy("0123456789+-.eE".utf8.contains), let approximation = Double(text) else { return nil }
    // JSON's own spelling keeps every digit.
    return (try? JSON(parsing: text))?.number ?? .double(approximation)
  }
}
