import Platform

/// Finds and repairs invalid bytes in text that should be UTF-8.
enum UTF8Repair {
  static func isValid(_ bytes: Bytes) -> Bool {
    TextCursor.reading(bytes) { cursor in
      while let sequence = next(&cursor) {
        if !sequence.isValid { return false }
      }
      return true
    }
  }

  /// Whether the text is UTF-8 with some stray bytes, and not another character set altogether.
  static func isMostlyValid(_ bytes: Bytes) -> Bool {
    TextCursor.reading(bytes) { cursor in
      var balance = 0
      while let sequence = next(&cursor) { balance += sequence.isValid ? 1 : -1 }
      return balance >= 0
    }
  }

  /// A stray byte was most likely pasted in from Windows-1252. A character that was cut short becomes U+FFFD.
  static func mended(_ bytes: Bytes) -> Bytes {
    guard !isValid(bytes) else { return bytes }
    return TextCursor.reading(bytes) { cursor in
      var utf8 = Bytes()
      var copied = 0
      while let sequence = next(&cursor) {
        if sequence.isValid { continue }
        utf8 += bytes[copied..<sequence.start]
        let isStray = cursor.place - sequence.start == 1
        utf8 += (isStray ? CharacterReference.windows1252(bytes[sequence.start]) : "\u{FFFD}").utf8
        copied = cursor.place
      }
      return utf8 + bytes[copied...]
    }
  }

  /// Moves past the next sequence that is not ASCII.
  @inline(__always) private static func next(_ cursor: inout TextCursor) -> (start: Int, isValid: Bool)? {
    let raw = UnsafeRawBufferPointer(cursor.bytes)
    while cursor.place + 8 <= raw.count,
      raw.loadUnaligned(fromByteOffset: cursor.place, as: UInt64.self) & 0x8080_8080_8080_8080 == 0
    {
      cursor.place += 8
    }
    cursor.take { $0 < 0x80 }
    guard !cursor.isAtEnd else { return nil }
    let start = cursor.place
    let lead = cursor.byte
    cursor.place += 1
    guard lead >= 0xC2, lead <= 0xF4 else { return (start, false) }
    var low: UInt8 = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80
    var high: UInt8 = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF
    for _ in 0..<(lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3) {
      guard cursor.byte >= low, cursor.byte <= high else { return (start, false) }
      cursor.place += 1
      low = 0x80
      high = 0xBF
    }
    return (start, true)
  }
}
