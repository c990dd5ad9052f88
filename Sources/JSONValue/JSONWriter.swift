import Glibc

extension JSON: CustomStringConvertible {
  /// The value as compact JSON in UTF-8, on one line.
  public var serialized: [UInt8] {
    var writer = JSONWriter()
    writer.write(self)
    return writer.bytes
  }

  public var description: String { String(decoding: serialized, as: UTF8.self) }

  /// The value for people to read: a member a line, indented by two spaces.
  public var indented: String { indented(after: "\n") }

  private func indented(after lineBreak: String) -> String {
    let inner = lineBreak + "  "
    switch self {
    case .array(let elements) where !elements.isEmpty:
      return "[" + elements.map { inner + $0.indented(after: inner) }.joined(separator: ",") + lineBreak + "]"
    case .object(let members) where !members.isEmpty:
      let lines = members.map { "\(inner)\(JSON.string($0.key)): \($0.value.indented(after: inner))" }
      return "{" + lines.joined(separator: ",") + lineBreak + "}"
    default: return description
    }
  }
}

/// Writes compact JSON into a buffer of its own, which spares it an array's checks on every append.
package struct JSONWriter: ~Copyable {
  private var storage: UnsafeMutableRawPointer
  private var capacity: Int
  private var count = 0
  private let overflow: ((UnsafeRawBufferPointer) -> Void)?
  /// How many bytes have gone to `overflow`.
  package private(set) var overflowCount = 0

  /// The buffer grows until it holds this many bytes. From then on it is emptied into `overflow` whenever it is full.
  private static let overflowSize = 256 << 10

  /// - Parameter overflow: gets long output piece by piece, so that the buffer need not hold all of it.
  ///   The last piece stays in the buffer.
  package init(capacity: Int = 1000, overflow: ((UnsafeRawBufferPointer) -> Void)? = nil) {
    self.capacity = capacity
    self.overflow = overflow
    storage = Self.resized(nil, to: capacity)
  }

  deinit { free(storage) }

  package var bytes: [UInt8] { withBytes { Array($0) } }

  /// What has been written so far, and has not overflowed. The buffer is valid only during `body`.
  package func withBytes<Result>(_ body: (UnsafeRawBufferPointer) -> Result) -> Result {
    body(UnsafeRawBufferPointer(start: storage, count: count))
  }

  /// Starts anew, and keeps the buffer.
  package mutating func removeAll() {
    count = 0
    overflowCount = 0
  }

  package mutating func write(_ value: JSON) {
    switch value {
    case .null: write(literal: "null")
    case .bool(let value): write(literal: value ? "true" : "false")
    case .number(.integer(let value)): write(value)
    case .number(let number): write(raw: number.description)
    case .string(let text): write(quoted: text)
    case .array(let elements):
      write(mark: "[")
      for place in elements.indices {
        if place > 0 { write(mark: ",") }
        write(elements[place])
      }
      write(mark: "]")
    case .object(let object):
      if object.withPacked({ append($0.json) }) != nil { return }
      write(mark: "{")
      write(membersOf: object, from: 0)
      write(mark: "}")
    }
  }

  /// Writes the members from that place on, without braces.
  package mutating func write(membersOf object: JSONObject, from start: Int) {
    guard start < object.count else { return }
    if object.withPacked({ append($0.members(from: start)) }) != nil { return }
    object.members.withUnsafeBufferPointer { members in
      for place in start..<members.count {
        if place > start { write(mark: ",") }
        write(quoted: members[place].key)
        write(mark: ":")
        switch members[place].value {
        // The commonest values are written here, which saves a call and a copy.
        case .null: write(literal: "null")
        case .string(let text): write(quoted: text)
        case let other: write(other)
        }
      }
    }
  }

  /// Writes text that is JSON already.
  @inline(__always) private mutating func write(literal: StaticString) {
    append(UnsafeRawBufferPointer(start: literal.utf8Start, count: literal.utf8CodeUnitCount))
  }

  private mutating func write(_ integer: Int) {
    if integer < 0 { write(mark: "-") }
    var rest = integer.magnitude
    var digits = 1
    while rest >= 10 {
      rest /= 10
      digits += 1
    }
    reserve(digits)
    rest = integer.magnitude
    for place in (count..<count + digits).reversed() {
      storage.storeBytes(of: UInt8(ascii: "0") + UInt8(rest % 10), toByteOffset: place, as: UInt8.self)
      rest /= 10
    }
    count += digits
  }

  @inline(__always) package mutating func write(mark: Unicode.Scalar) {
    reserve(1)
    storage.storeBytes(of: UInt8(ascii: mark), toByteOffset: count, as: UInt8.self)
    count += 1
  }

  @inline(__always) private mutating func write(quoted text: consuming String) {
    text.withUTF8 { utf8 in
      let bytes = UnsafeRawBufferPointer(utf8)
      guard bytes.count < 16 else { return write(quoted: bytes) }
      // Keys and many values are so short that a search and a call of `memcpy` would cost more than this loop.
      reserve(18)
      let target = (storage + count).assumingMemoryBound(to: UInt8.self)
      var isPlain = true
      for place in bytes.indices {
        target[place &+ 1] = bytes[place]
        if bytes[place] < 0x20 || bytes[place] == 0x22 || bytes[place] == 0x5C { isPlain = false }
      }
      guard isPlain else { return write(quoted: bytes) }
      target[0] = UInt8(ascii: "\"")
      target[bytes.count &+ 1] = UInt8(ascii: "\"")
      count &+= bytes.count &+ 2
    }
  }

  @inline(never) private mutating func write(quoted bytes: UnsafeRawBufferPointer) {
    write(mark: "\"")
    var start = 0
    while start < bytes.count {
      let end = PlainRun(in: bytes, from: start).end
      append(UnsafeRawBufferPointer(rebasing: bytes[start..<end]))
      if end < bytes.count { write(escaped: bytes[end]) }
      start = end + 1
    }
    write(mark: "\"")
  }

  private mutating func write(escaped byte: UInt8) {
    switch byte {
    case 0x22: write(literal: "\\\"")
    case 0x5C: write(literal: "\\\\")
    case 0x08: write(literal: "\\b")
    case 0x09: write(literal: "\\t")
    case 0x0A: write(literal: "\\n")
    case 0x0C: write(literal: "\\f")
    case 0x0D: write(literal: "\\r")
    default: write(raw: (byte < 0x10 ? "\\u000" : "\\u00") + String(byte, radix: 16))
    }
  }

  private mutating func write(raw text: String) {
    var text = text
    text.withUTF8 { append(UnsafeRawBufferPointer($0)) }
  }

  @inline(__always) private mutating func append(_ bytes: UnsafeRawBufferPointer) {
    guard let source = bytes.baseAddress else { return }
    reserve(bytes.count)
    (storage + count).copyMemory(from: source, byteCount: bytes.count)
    count += bytes.count
  }

  @inline(__always) private mutating func reserve(_ more: Int) {
    if count + more > capacity { makeRoom(for: more) }
  }

  private mutating func makeRoom(for more: Int) {
    if let overflow, count >= Self.overflowSize {
      withBytes(overflow)
      overflowCount += count
      count = 0
    }
    guard count + more > capacity else { return }
    capacity = (count + more) * 2
    storage = Self.resized(storage, to: capacity)
  }

  /// `realloc` grows a large buffer without copying it, which saves a page fault for each of its pages.
  private static func resized(_ buffer: UnsafeMutableRawPointer?, to size: Int) -> UnsafeMutableRawPointer {
    guard let resized = realloc(buffer, max(size, 1)) else { fatalError("there is no memory for \(size) bytes") }
    return resized
  }
}
