import JSONValue
import Platform

extension JSON {
  @inline(__always) var isContainer: Bool {
    switch self {
    case .array, .object: true
    default: false
    }
  }

  /// The same null or boolean, or an array or object in the same storage.
  func isIdentical(to other: JSON) -> Bool {
    switch (self, other) {
    case (.array(let left), .array(let right)):
      left.withUnsafeBufferPointer { $0.baseAddress } == right.withUnsafeBufferPointer { $0.baseAddress }
    case (.object(let left), .object(let right)): left.storageAddress == right.storageAddress
    case (.null, _), (.bool, _): self == other
    default: false
    }
  }

  /// Moves the value out and leaves null, so that its storage can be changed without a copy.
  @inline(__always) mutating func take() -> JSON {
    var taken = JSON.null
    swap(&self, &taken)
    return taken
  }

  /// The elements of an array, or the values of an object.
  func elements(_ run: Run) throws -> [JSON] {
    guard let elements = array ?? object?.values else { throw Failure(notIterable: self) }
    try run.spend(elements.count)
    return elements
  }

  func requireNumber() throws -> Double {
    guard let double else { throw Failure(self, "number required") }
    return double
  }

  /// The type and the start of the value, as jq's messages have them: `number (1)`.
  var described: String { "\(typeName) (\(brief()))" }

  /// The start of the value as JSON. It costs no more for a huge value than for a small one.
  func brief(limit: Int = 29) -> String {
    var text = ""
    appendStart(to: &text, limit: limit)
    guard text.utf8.count > limit else { return text }
    let closing = string != nil ? "\"" : array != nil ? "]" : object != nil ? "}" : ""
    return text.shortened(to: limit - 3 - closing.utf8.count) + closing
  }

  private func appendStart(to text: inout String, limit: Int) {
    switch self {
    case .string(let string): text += JSON.string(string.shortened(to: limit + 4)).description
    case .array(let elements):
      text += "["
      for (place, element) in elements.prefix(limit).enumerated() where text.utf8.count <= limit {
        if place > 0 { text += "," }
        element.appendStart(to: &text, limit: limit)
      }
      text += "]"
    case .object(let object):
      text += "{"
      for (place, member) in object.prefix(limit).enumerated() where text.utf8.count <= limit {
        if place > 0 { text += "," }
        JSON.string(member.key).appendStart(to: &text, limit: limit)
        text += ":"
        member.value.appendStart(to: &text, limit: limit)
      }
      text += "}"
    case .number(let number): text += number.description.shortened(to: limit + 4)
    default: text += description
    }
  }
}

extension Run {
  /// The value as JSON.
  func json(_ value: JSON) throws -> String {
    let weight = try weigh(value)
    try allocate(bytes: weight)
    try spend(4 + weight >> 3)
    return value.number?.description ?? value.description
  }

  /// Text as it is, and any other value as JSON.
  func text(_ value: JSON) throws -> String { try value.string ?? json(value) }

  /// Text made of bytes that are known to be whole characters.
  func string(_ bytes: UnsafeRawBufferPointer, _ range: Range<Int>) throws -> JSON {
    try allocate(bytes: range.count + 32)
    return .string(String(decoding: UnsafeRawBufferPointer(rebasing: bytes[range]), as: UTF8.self))
  }
}

extension String {
  @inline(__always) func withBytes<Result>(_ body: (UnsafeRawBufferPointer) throws -> Result) rethrows -> Result {
    var text = self
    return try text.withUTF8 { try body(UnsafeRawBufferPointer($0)) }
  }

  /// At most `limit` bytes of whole characters, and `...` if there were more.
  func shortened(to limit: Int) -> String {
    guard utf8.count > limit else { return self }
    return withBytes { bytes in
      var end = limit
      while end > 0, bytes[end].isContinuation { end -= 1 }
      return String(decoding: bytes[..<end], as: UTF8.self) + "..."
    }
  }
}

extension UnsafeRawBufferPointer {
  /// How many code points start within the range.
  func codePoints(in range: Range<Int>) -> Int {
    var count = 0
    var place = range.lowerBound
    while place < range.upperBound {
      if !self[place].isContinuation { count &+= 1 }
      place &+= 1
    }
    return count
  }

  /// The place that lies so many code points after `start`, or the end.
  func place(_ codePoints: Int, after start: Int) -> Int {
    var place = start
    var left = codePoints
    while left > 0, place < count {
      repeat { place += 1 } while place < count && self[place].isContinuation
      left -= 1
    }
    return place
  }

  func firstIndex(ofRun wanted: Bytes, from start: Int) -> Int? {
    UnsafeRawBufferPointer(rebasing: self[start...]).firstIndex(ofRun: wanted).map { $0 + start }
  }
}

extension UInt8 {
  @inline(__always) var isContinuation: Bool { self & 0xC0 == 0x80 }
  @inline(__always) var isNameStart: Bool { isASCIILetter || self == UInt8(ascii: "_") }
}
