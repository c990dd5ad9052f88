/// A place in UTF-8 text, for readers that work on bytes. It must not outlive the closure that lent it.
@usableFromInline package struct TextCursor {
  @usableFromInline package let bytes: UnsafeBufferPointer<UInt8>
  @usableFromInline package var place = 0

  @inlinable package init(_ bytes: UnsafeBufferPointer<UInt8>) { self.bytes = bytes }

  @inlinable package static func reading<Value, Failure>(
    _ bytes: [UInt8], _ body: (inout TextCursor) throws(Failure) -> Value
  ) throws(Failure) -> Value {
    try bytes.withUnsafeBufferPointer { buffer throws(Failure) in
      var cursor = TextCursor(buffer)
      return try body(&cursor)
    }
  }

  @inlinable package static func reading<Value>(_ text: String, _ body: (inout TextCursor) -> Value) -> Value {
    var text = text
    return text.withUTF8 { buffer in
      var cursor = TextCursor(buffer)
      return body(&cursor)
    }
  }

  @inlinable package var isAtEnd: Bool { place >= bytes.count }

  /// The current byte; 0 at the end.
  @inlinable package var byte: UInt8 { peek(0) }

  @inlinable package func peek(_ ahead: Int) -> UInt8 { place &+ ahead < bytes.count ? bytes[place &+ ahead] : 0 }

  @inlinable package func isAt(_ mark: Unicode.Scalar) -> Bool { byte == UInt8(ascii: mark) }

  /// Whether `word` stands here. With `anyCase`, it must be given in lower case.
  @inlinable package func isAt(word: StaticString, anyCase: Bool = false) -> Bool {
    for offset in 0..<word.utf8CodeUnitCount {
      if (anyCase ? peek(offset).asciiLowercased : peek(offset)) != word.utf8Start[offset] { return false }
    }
    return true
  }

  @inlinable @discardableResult package mutating func take(_ mark: Unicode.Scalar) -> Bool {
    guard isAt(mark) else { return false }
    place &+= 1
    return true
  }

  @inlinable @discardableResult package mutating func take(word: StaticString, anyCase: Bool = false) -> Bool {
    guard isAt(word: word, anyCase: anyCase) else { return false }
    place &+= word.utf8CodeUnitCount
    return true
  }

  @inlinable @inline(__always) @discardableResult
  package mutating func take(while belongs: (UInt8) -> Bool) -> UnsafeBufferPointer<UInt8> {
    var end = place
    while end < bytes.count, belongs(bytes[end]) { end &+= 1 }
    defer { place = end }
    return UnsafeBufferPointer(rebasing: bytes[place..<end])
  }

  @inlinable package mutating func skipSpace() { take { $0.isASCIISpace } }

  /// Moves past the next `word` and gives what stood before it. Without one, it moves to the end and gives nil.
  @discardableResult package mutating func take(through word: StaticString) -> UnsafeBufferPointer<UInt8>? {
    let rest = UnsafeBufferPointer(rebasing: bytes[place...])
    guard let count = UnsafeRawBufferPointer(rest).firstIndex(ofRun: word.withUTF8Buffer { Bytes($0) }) else {
      place = bytes.count
      return nil
    }
    place += count + word.utf8CodeUnitCount
    return UnsafeBufferPointer(rebasing: rest[..<count])
  }

  /// Takes text in single or double quotes, and gives it without them.
  package mutating func takeQuoted() -> UnsafeBufferPointer<UInt8>? {
    take("\"") ? take(through: "\"") : take("'") ? take(through: "'") : nil
  }

  /// What was passed since `start`.
  @inlinable package func passed(since start: Int) -> UnsafeBufferPointer<UInt8> {
    UnsafeBufferPointer(rebasing: bytes[start..<place])
  }
}

extension UInt8 {
  @inlinable package var isASCIIDigit: Bool { self &- 0x30 < 10 }
  @inlinable package var isASCIILetter: Bool { (self | 0x20) &- 0x61 < 26 }
  @inlinable package var isASCIISpace: Bool { self == 0x20 || self &- 0x09 < 5 }
  @inlinable package var asciiLowercased: UInt8 { self &- 0x41 < 26 ? self | 0x20 : self }
}

extension UnsafeBufferPointer<UInt8> {
  /// The bytes read as UTF-8; what is not becomes U+FFFD.
  @inlinable package var text: String { String(decoding: self, as: UTF8.self) }

  /// The bytes without white space at either end.
  package var withoutOuterSpace: Self {
    guard let first = firstIndex(where: { !$0.isASCIISpace }), let last = lastIndex(where: { !$0.isASCIISpace })
    else { return Self(start: nil, count: 0) }
    return Self(rebasing: self[first...last])
  }
}

extension String {
  /// The text without ASCII white space at either end.
  package var withoutOuterSpace: String {
    guard utf8.first?.isASCIISpace == true || utf8.last?.isASCIISpace == true else { return self }
    return TextCursor.reading(self) { $0.bytes.withoutOuterSpace.text }
  }
}
