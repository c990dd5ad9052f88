/// Cuts bytes that arrive in pieces into lines. It holds at most one line, of a bounded length.
package struct LineSplitter: Sendable {
  /// A line without its LF or CRLF.
  package struct Line: Equatable, Sendable {
    /// Counted from 1, blank lines included.
    package let number: Int
    /// Nil if the line was longer than the limit.
    package let bytes: Bytes?
  }

  private let keepsBlankLines: Bool
  /// The line that has not ended yet. Nil once it has passed the limit.
  private var unfinished: Bytes? = []
  private var lineCount = 0

  /// - Parameter keepsBlankLines: also return lines that are empty or hold only white space.
  package init(keepsBlankLines: Bool = false) { self.keepsBlankLines = keepsBlankLines }

  /// The length of the line that has not ended yet. Nil if it is already longer than the limit.
  package var unfinishedLength: Int? { unfinished?.count }

  /// The lines that `piece` completes.
  package mutating func lines(adding piece: Bytes, limit: Int) -> [Line] {
    let lineFeed: Bytes = [.newline]
    var lines: [Line] = []
    var start = 0
    while let end = piece.firstIndex(ofRun: lineFeed, from: start) {
      append(piece[start..<end], limit: limit)
      if let line = endLine() { lines.append(line) }
      start = end + 1
    }
    append(piece[start...], limit: limit)
    return lines
  }

  /// Call this at the end of the input. It returns the last line if that has no line end.
  package mutating func finish() -> Line? { unfinishedLength == 0 ? nil : endLine() }

  private mutating func append(_ part: ArraySlice<UInt8>, limit: Int) {
    if part.count > limit - (unfinishedLength ?? 0) { unfinished = nil } else { unfinished?.append(contentsOf: part) }
  }

  private mutating func endLine() -> Line? {
    defer { unfinished = [] }
    lineCount += 1
    if unfinished?.last == 0x0D { unfinished?.removeLast() }
    guard keepsBlankLines || unfinished?.allSatisfy(\.isASCIISpace) != true else { return nil }
    return Line(number: lineCount, bytes: unfinished)
  }
}
