import Platform

/// Bytes as they arrive, taken out a line at a time. No byte is searched twice.
struct LineBuffer {
  private var bytes = Bytes()
  private var start = 0
  private var searched = 0

  /// The bytes that have not been taken.
  var count: Int { bytes.count - start }

  mutating func append(_ more: ArraySlice<UInt8>) {
    if start > count {
      bytes = Bytes(bytes[start...])
      (searched, start) = (searched - start, 0)
    }
    bytes += more
  }

  /// The next whole line, without its line end.
  mutating func takeLine() -> ArraySlice<UInt8>? {
    guard let end = bytes.firstIndex(ofRun: [.newline], from: searched) else {
      searched = bytes.count
      return nil
    }
    let line = bytes[start..<end]
    (start, searched) = (end + 1, end + 1)
    if count == 0 { self = LineBuffer() }
    return line
  }
}
