import JSONValue
import Platform

/// The builtins of text, and the conversions to and from it.
extension Builtin {
  static var strings: Table {
    [
      ("tostring/0", unary { .string(try $1.text($0)) }),
      ("tojson/0", unary { .string(try $1.json($0)) }),
      ("fromjson/0", unary(fromJSON)),
      ("css/1", .node { arguments, offset in try Selecting(arguments[0], at: offset) }),
      ("tonumber/0", unary(toNumber)),
      (
        "toboolean/0",
        unary { input, _ in
          guard input.bool != nil || input == "true" || input == "false" else {
            throw Failure(input, "cannot be parsed as a boolean")
          }
          return .bool(input.bool ?? (input == "true"))
        }
      ),
      (
        "format/1",
        binary { input, name, run in
          guard let format = name.string.flatMap(TextFormat.init) else { throw Failure(name, "is not a valid format") }
          return .string(try format.apply(to: input, run))
        }
      ),
      (
        "utf8bytelength/0",
        unary { input, _ in
          guard let text = input.string else { throw Failure(input, "only strings have UTF-8 byte length") }
          return JSON(text.utf8.count)
        }
      ),
      ("startswith/1", binary { .bool(try affix($1, of: $0, atStart: true, $2) != nil) }),
      ("endswith/1", binary { .bool(try affix($1, of: $0, atStart: false, $2) != nil) }),
      ("ltrimstr/1", binary { try removing($1, from: $0, atStart: true, $2) }),
      ("rtrimstr/1", binary { try removing($1, from: $0, atStart: false, $2) }),
      ("trimstr/1", binary { try removing($1, from: removing($1, from: $0, atStart: true, $2), atStart: false, $2) }),
      ("trim/0", unary { try trim($0, start: true, end: true, $1) }),
      ("ltrim/0", unary { try trim($0, start: true, end: false, $1) }),
      ("rtrim/0", unary { try trim($0, start: false, end: true, $1) }),
      ("ascii_downcase/0", unary { try flipCase(of: $0, from: "A", as: "ascii_downcase", $1) }),
      ("ascii_upcase/0", unary { try flipCase(of: $0, from: "a", as: "ascii_upcase", $1) }),
      (
        "explode/0",
        unary { input, run in
          guard let text = input.string else { throw Failure("explode input must be a string") }
          try run.allocate(bytes: text.utf8.count * MemoryLayout<JSON>.stride)
          return .array(text.unicodeScalars.map { JSON(Int($0.value)) })
        }
      ),
      ("implode/0", unary(implode)),
      (
        "split/1",
        binary { input, separator, run in
          guard let text = input.string, let separator = separator.string else {
            throw Failure("split input and separator must be strings")
          }
          return try run.split(text, at: separator)
        }
      ),
      ("join/1", binary(join)),
    ]
  }

  private static func fromJSON(_ input: JSON, _ run: Run) throws -> JSON {
    guard let text = input.string else { throw Failure(input, "only strings can be parsed") }
    try run.allocate(bytes: text.utf8.count * 12)
    try run.spend(4 + text.utf8.count >> 3)
    do throws(JSONError) {
      return try JSON(parsing: text)
    } catch {
      if let number = number(spelled: text) { return .number(number) }
      throw Failure("\(error) (while parsing '\(text.shortened(to: 60))')")
    }
  }

  private static func toNumber(_ input: JSON, _ run: Run) throws -> JSON {
    if input.number != nil { return input }
    try run.spend(2 + (input.string?.utf8.count ?? 0) >> 1)
    guard let number = input.string.flatMap(number) else { throw Failure(input, "cannot be parsed as a number") }
    return .number(number)
  }

  private static func number(spelled text: String) -> JSONNumber? {
    if let number = JSONNumber(spelled: text) { return number }
    guard text.utf8.count < 10 else { return nil }
    let special: [String: Double] = [
      "nan": .nan, "inf": .infinity, "-inf": -.infinity, "infinity": .infinity, "-infinity": -.infinity,
    ]
    return special[text.lowercased()].map(JSONNumber.double)
  }

  /// The bytes of `input` that are left without the affix; nil if it is not there.
  private static func affix(_ affix: JSON, of input: JSON, atStart: Bool, _ run: Run) throws -> Range<Int>? {
    guard let text = input.string, let affix = affix.string else {
      throw Failure("\(atStart ? "startswith" : "endswith")() requires string inputs")
    }
    let count = affix.utf8.count
    let spare = text.utf8.count - affix.utf8.count
    guard spare >= 0 else { return nil }
    try run.scan(bytes: count)
    let isThere = text.withBytes { bytes in
      affix.withBytes { $0.elementsEqual(atStart ? bytes[..<count] : bytes[spare...]) }
    }
    return !isThere ? nil : atStart ? count..<count + spare : 0..<spare
  }

  private static func removing(_ part: JSON, from input: JSON, atStart: Bool, _ run: Run) throws -> JSON {
    guard let rest = try affix(part, of: input, atStart: atStart, run), let text = input.string else { return input }
    return try text.withBytes { try run.string($0, rest) }
  }

  private static func trim(_ input: JSON, start: Bool, end: Bool, _ run: Run) throws -> JSON {
    guard let text = input.string else { throw Failure("trim input must be a string") }
    var rest = text.unicodeScalars[...]
    while start, rest.first?.properties.isWhitespace == true { rest.removeFirst() }
    while end, rest.last?.properties.isWhitespace == true { rest.removeLast() }
    let trimmed = String(rest)
    try run.allocate(bytes: trimmed.utf8.count)
    try run.spend(text.utf8.count - trimmed.utf8.count)
    return .string(trimmed)
  }

  private static func flipCase(of input: JSON, from first: Unicode.Scalar, as name: String, _ run: Run) throws -> JSON {
    guard let text = input.string else { throw Failure("\(name) input must be a string") }
    try run.allocate(bytes: text.utf8.count)
    try run.scan(bytes: text.utf8.count)
    let first = UInt8(ascii: first)
    return text.withBytes { bytes in
      let flipped = String(unsafeUninitializedCapacity: bytes.count) { output in
        for place in 0..<bytes.count { output[place] = bytes[place] &- first < 26 ? bytes[place] ^ 0x20 : bytes[place] }
        return bytes.count
      }
      return .string(flipped)
    }
  }

  private static func implode(_ input: JSON, _ run: Run) throws -> JSON {
    guard input.array != nil else { throw Failure("implode input must be an array") }
    var text = String.UnicodeScalarView()
    for element in try input.elements(run) {
      guard let code = element.double, !code.isNaN else {
        throw Failure(element, "can't be imploded, unicode codepoint needs to be numeric")
      }
      text.append(UInt32(exactly: code.rounded(.towardZero)).flatMap { Unicode.Scalar($0) } ?? "\u{FFFD}")
    }
    return .string(String(text))
  }

  private static func join(_ input: JSON, _ separator: JSON, _ run: Run) throws -> JSON {
    var joined: JSON = ""
    for (place, element) in try input.elements(run).enumerated() {
      if place > 0 { try Operator.add.apply(to: &joined, separator, run) }
      let part = element.isContainer || element.isNull ? element : .string(try run.text(element))
      try Operator.add.apply(to: &joined, part, run)
    }
    return joined
  }
}
