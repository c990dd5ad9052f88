/// Why bytes are not JSON, and where.
public struct JSONError: Error, Equatable, CustomStringConvertible {
  public let reason: String
  public let line: Int
  public let column: Int
  /// The text may be JSON, but is nested deeper than allowed.
  public let isTooDeep: Bool

  public var description: String { "\(reason) at line \(line), column \(column)" }
}

extension JSON {
  /// The depth allowed in JSON that this program wrote. Steps nest records in records, so it can pass `limits.depth`.
  package static let ownDepth = 20_000

  /// Reads one value in UTF-8. A BOM is skipped, and bad UTF-8 and lone surrogates become U+FFFD.
  /// Inside a list or mapping, `NaN` reads as null and `Infinity` as the largest number.
  public init(parsing bytes: some Collection<UInt8>, maxDepth: Int = 256) throws(JSONError) {
    func parse(_ bytes: UnsafeBufferPointer<UInt8>) -> Result<JSON, JSONError> {
      Result { () throws(JSONError) in try JSON(parsing: UnsafeRawBufferPointer(bytes), maxDepth: maxDepth, packs: true)
      }
    }
    self = try (bytes.withContiguousStorageIfAvailable(parse) ?? Array(bytes).withUnsafeBufferPointer(parse)).get()
  }

  public init(parsing text: String, maxDepth: Int = 256) throws(JSONError) {
    try self.init(parsing: text.utf8, maxDepth: maxDepth)
  }

  /// The result does not refer to `bytes`.
  /// - Parameter packs: whether small mappings become `PackedJSON`. Tests turn it off to compare the two readings.
  package init(parsing bytes: UnsafeRawBufferPointer, maxDepth: Int, packs: Bool) throws(JSONError) {
    var parser = JSONParser(bytes: bytes, maxDepth: maxDepth, packs: packs)
    self = try parser.value(depth: 0)
    try parser.expectEnd()
  }

  /// Reads one value, or several lists or mappings one after another, as `jq` prints them.
  package static func values(in bytes: [UInt8], maxDepth: Int) throws(JSONError) -> [JSON] {
    try bytes.withUnsafeBufferPointer { bytes throws(JSONError) in
      try values(in: UnsafeRawBufferPointer(bytes), maxDepth: maxDepth)
    }
  }

  package static func values(in bytes: UnsafeRawBufferPointer, maxDepth: Int) throws(JSONError) -> [JSON] {
    var parser = JSONParser(bytes: bytes, maxDepth: maxDepth, packs: true)
    var values = [try parser.value(depth: 0)]
    let mayBeFollowed = values[0].object != nil || values[0].array != nil
    while mayBeFollowed, parser.isAtContainer() { values.append(try parser.value(depth: 0)) }
    try parser.expectEnd()
    return values
  }
}

/// Builds values from JSON text.
private struct JSONParser: ~Copyable {
  private var scanner: JSONScanner
  private var packer: JSONPacker?
  private let maxDepth: Int

  init(bytes: UnsafeRawBufferPointer, maxDepth: Int, packs: Bool) {
    let hasByteOrderMark = bytes.starts(with: [0xEF, 0xBB, 0xBF])
    scanner = JSONScanner(bytes: bytes, place: hasByteOrderMark ? 3 : 0)
    packer = packs ? JSONPacker(forTextOf: bytes.count) : nil
    self.maxDepth = maxDepth
  }

  deinit { packer?.deallocate() }

  mutating func isAtContainer() -> Bool {
    scanner.skipSpace()
    return scanner.byte == UInt8(ascii: "{") || scanner.byte == UInt8(ascii: "[")
  }

  mutating func expectEnd() throws(JSONError) {
    scanner.skipSpace()
    guard scanner.place == scanner.bytes.count else { throw scanner.unexpected("the end") }
  }

  mutating func value(depth: Int) throws(JSONError) -> JSON {
    scanner.skipSpace()
    switch scanner.byte {
    case UInt8(ascii: "\""): return .string(try scanner.string())
    case UInt8(ascii: "{"):
      // The packer recurses, so it too must stop well before the stack ends.
      if let packed = packer?.pack(from: &scanner, levelsLeft: min(maxDepth - depth, 64)) { return .object(packed) }
      return try object(depth: depth + 1)
    case UInt8(ascii: "["): return try array(depth: depth + 1)
    case UInt8(ascii: "-") where depth > 0 && scanner.take(word: "-Infinity"):
      return JSON(-Double.greatestFiniteMagnitude)
    case UInt8(ascii: "-"), UInt8(ascii: "0")...UInt8(ascii: "9"): return .number(try scanner.number())
    case UInt8(ascii: "t") where scanner.take(word: "true"): return .bool(true)
    case UInt8(ascii: "f") where scanner.take(word: "false"): return .bool(false)
    case UInt8(ascii: "n") where scanner.take(word: "null"): return .null
    // Python writes these for numbers that JSON lacks. On their own they are more likely a word than a number.
    case UInt8(ascii: "N") where depth > 0 && scanner.take(word: "NaN"): return .null
    case UInt8(ascii: "I") where depth > 0 && scanner.take(word: "Infinity"):
      return JSON(Double.greatestFiniteMagnitude)
    default: throw scanner.unexpected("a value")
    }
  }

  private mutating func open(depth: Int) throws(JSONError) {
    guard depth <= maxDepth else { throw scanner.error("nested deeper than \(maxDepth) levels", isTooDeep: true) }
    scanner.place += 1
  }

  private mutating func array(depth: Int) throws(JSONError) -> JSON {
    try open(depth: depth)
    var elements: [JSON] = []
    if scanner.takeAfterSpace("]") { return .array(elements) }
    repeat { elements.append(try value(depth: depth)) } while scanner.takeAfterSpace(",")
    guard scanner.take("]") else { throw scanner.unexpected("',' or ']'") }
    return .array(elements)
  }

  private mutating func object(depth: Int) throws(JSONError) -> JSON {
    try open(depth: depth)
    var object = JSONObject()
    if scanner.takeAfterSpace("}") { return .object(object) }
    repeat {
      scanner.skipSpace()
      guard scanner.byte == UInt8(ascii: "\"") else { throw scanner.unexpected("a key in quotes") }
      let key = try scanner.string()
      guard scanner.takeAfterSpace(":") else { throw scanner.unexpected("':'") }
      object[key] = try value(depth: depth)
    } while scanner.takeAfterSpace(",")
    guard scanner.take("}") else { throw scanner.unexpected("',' or '}'") }
    return .object(object)
  }
}
