import Platform

extension TextCursor {
  /// Takes a line that ends in LF, CRLF or CR, and returns it without that ending. Returns nil at the end of the text.
  @discardableResult
  package mutating func takeLine() -> UnsafeBufferPointer<UInt8>? {
    guard !isAtEnd else { return nil }
    let line = take { $0 != 0x0A && $0 != 0x0D }
    take("\r")
    take("\n")
    return line
  }
}
