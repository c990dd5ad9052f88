import Glibc

/// A small mapping, with all that is nested in it, kept as its compact JSON text and an index into that text.
///
/// Most of an item passes from the reply to the sink unchanged. Packed, it takes one allocation, and is hashed and
/// written without a `String` being made for each of its keys and values. A value is built only when it is asked for.
/// The text is exactly what `JSONWriter` would write, so writing it is one copy.
@usableFromInline package struct PackedJSON: @unchecked Sendable {
  /// One value or key. A container's token is followed by those of its content, a mapping's as key, value, key, value.
  @usableFromInline package struct Token {
    @usableFromInline package enum Kind: UInt8 {
      case null, `false`, `true`, number, array, object
      /// Text without a backslash, whose bytes between the quotes are the text itself. Every key is of this kind.
      case plainText
      case escapedText
    }

    /// Where its JSON starts and ends in the text.
    @usableFromInline var start: UInt16
    @usableFromInline var end: UInt16
    /// The index of the token after it and its content.
    @usableFromInline var next: UInt16
    @usableFromInline var kind: Kind
    /// How many elements or members a container has.
    @usableFromInline var count: UInt8
  }

  // The limits keep every access cheap, even in a loop. A mapping that passes one is built as usual.
  static let mostBytes = Int(UInt16.max)
  static let mostTokens = 2048
  static let mostChildren = 128

  /// The number of tokens, the tokens, and then the text. It never changes, so any thread may read it.
  @usableFromInline let storage: ManagedBuffer<Int, Token>

  init(tokens: UnsafeBufferPointer<Token>, text: UnsafeRawBufferPointer) {
    let capacity = tokens.count + text.count / MemoryLayout<Token>.stride + 1
    storage = .create(minimumCapacity: capacity) { _ in tokens.count }
    storage.withUnsafeMutablePointerToElements { start in
      _ = UnsafeMutableBufferPointer(start: start, count: tokens.count).initialize(fromContentsOf: tokens)
      UnsafeMutableRawBufferPointer(start: start + tokens.count, count: text.count).copyMemory(from: text)
    }
  }

  /// The cursor is valid only during `body`.
  @inlinable package func withCursor<Result>(at token: UInt16, _ body: (Cursor) -> Result) -> Result {
    storage.withUnsafeMutablePointers { count, tokens in
      body(Cursor(tokens: tokens, text: UnsafeRawPointer(tokens + count.pointee), index: Int(token)))
    }
  }

  func value(at cursor: Cursor) -> JSON {
    switch cursor.kind {
    case .object: return .object(JSONObject(packed: self, token: UInt16(truncatingIfNeeded: cursor.index)))
    case .array:
      var element = cursor.first
      return .array(
        (0..<cursor.count).map { _ in
          defer { element = element.next }
          return value(at: element)
        })
    default: return cursor.scalar
    }
  }

  /// Points at one token.
  @usableFromInline package struct Cursor {
    @usableFromInline let tokens: UnsafePointer<Token>
    @usableFromInline let text: UnsafeRawPointer
    @usableFromInline let index: Int

    @inlinable init(tokens: UnsafePointer<Token>, text: UnsafeRawPointer, index: Int) {
      self.tokens = tokens
      self.text = text
      self.index = index
    }

    @inlinable package var kind: Token.Kind { tokens[index].kind }
    @inlinable package var count: Int { Int(tokens[index].count) }
    /// A container's first element or key.
    @inlinable package var first: Cursor { Cursor(tokens: tokens, text: text, index: index &+ 1) }
    /// The element, key or value after this one.
    @inlinable package var next: Cursor { Cursor(tokens: tokens, text: text, index: Int(tokens[index].next)) }

    @inlinable package var json: UnsafeRawBufferPointer { bytes(inset: 0) }
    /// The bytes of a key, or of other `plainText`.
    @inlinable package var plainText: UnsafeRawBufferPointer { bytes(inset: 1) }

    @inlinable func bytes(inset: Int) -> UnsafeRawBufferPointer {
      let start = Int(tokens[index].start) &+ inset
      return UnsafeRawBufferPointer(start: text + start, count: Int(tokens[index].end) &- inset &- start)
    }

    /// The value, if it is no container.
    package var scalar: JSON {
      switch kind {
      case .plainText: return .string(String(decoding: plainText, as: UTF8.self))
      case .true, .false: return .bool(kind == .true)
      case .number, .escapedText:
        var scanner = JSONScanner(bytes: json)
        return (try? kind == .number ? .number(scanner.number()) : .string(scanner.string())) ?? .null
      case .null, .array, .object: return .null
      }
    }

    /// In a mapping, the key at a place. Its value is `next`.
    func key(at place: Int) -> Cursor {
      precondition(place >= 0 && place < count, "the mapping has no member at this place")
      return (0..<place).reduce(first) { key, _ in key.next.next }
    }

    /// In a mapping, the text of the members from that place on.
    func members(from place: Int) -> UnsafeRawBufferPointer {
      let start = Int(tokens[key(at: place).index].start)
      return UnsafeRawBufferPointer(start: text + start, count: Int(tokens[index].end) - 1 - start)
    }

    /// In a mapping, the place and the value of the member with this key.
    func member(named name: String) -> (place: Int, value: Cursor)? {
      var name = name
      return name.withUTF8 { name in
        var key = first
        for place in 0..<count {
          if key.plainText.hasSameBytes(as: UnsafeRawBufferPointer(name)) { return (place, key.next) }
          key = key.next.next
        }
        return nil
      }
    }
  }
}

extension UnsafeRawBufferPointer {
  @inline(__always) func hasSameBytes(as other: UnsafeRawBufferPointer) -> Bool {
    guard count == other.count else { return false }
    guard count > 0, let mine = baseAddress, let theirs = other.baseAddress else { return true }
    return self[0] == other[0] && memcmp(mine, theirs, count) == 0
  }
}
