import Platform

extension TextCursor {
  /// Takes a line that ends in LF, CRLF or CR, and returns it without that ending. Returns nil at the end of the text.
  @discardableResult
  package mutating func takeLine() -> UnsafeBufferPointer<UInt8>? {
    guard !isAtEnd else { return nil }
    let start = place
    skipAhead { word, _ in word.equal(to: 0x0A) | word.equal(to: 0x0D) }
    take { $0 != 0x0A && $0 != 0x0D }
    let line = passed(since: start)
    take("\r")
    take("\n")
    return line
  }
}
