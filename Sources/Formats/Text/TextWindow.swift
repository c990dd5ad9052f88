import Platform

/// Bytes that can be read in any order, from memory or from a file.
package struct ByteSource {
  package let count: Int
  package let read: (Range<Int>) throws(FormatError) -> Bytes

  package init(count: Int, read: @escaping (Range<Int>) throws(FormatError) -> Bytes) {
    self.count = count
    self.read = read
  }

  package init(_ bytes: Bytes) {
    self.init(count: bytes.count) { $0.count == bytes.count ? bytes : Bytes(bytes[$0]) }
  }

  package func dropFirst(_ dropped: Int) -> ByteSource {
    ByteSource(count: count - dropped) { range throws(FormatError) in
      try read(range.lowerBound + dropped..<range.upperBound + dropped)
    }
  }
}

/// The part of a text that is in memory while the text is read from start to end. It always ends with a whole line.
/// A copy moves on independently.
package struct TextWindow {
  package private(set) var bytes = Bytes()
  /// The reader's place in `bytes`.
  package var place = 0
  /// The size of the whole text.
  package let totalCount: Int

  private var source: ByteSource?
  private var pieceSize = 0
  /// Where `bytes` starts in the text.
  private var start = 0

  /// A window over all of the text at once.
  package init(_ text: Bytes) {
    bytes = text
    totalCount = text.count
  }

  package init(_ source: ByteSource, pieceSize: Int) throws(FormatError) {
    self.source = source
    self.pieceSize = pieceSize
    totalCount = source.count
    try moveOn()
  }

  package var reachesEnd: Bool { start + bytes.count == totalCount }
  /// How much of the text lies before the reader's place.
  package var bytesRead: Int { start + place }

  /// Lets go of what is before `place`, and adds at least one more line. Returns false if the text has no more.
  @discardableResult
  package mutating func moveOn() throws(FormatError) -> Bool {
    guard let source, !reachesEnd else { return false }
    let unread = bytes.count - place
    let newStart = bytesRead
    // Doubling keeps the time linear for a reader that needs many lines at once.
    var size = max(pieceSize, unread * 2)
    while true {
      var piece = try source.read(newStart..<min(newStart + size, totalCount))
      let end = newStart + piece.count == totalCount ? piece.count : Self.endOfLastLine(in: piece)
      if end > unread {
        piece.removeLast(piece.count - end)
        bytes = piece
        start = newStart
        place = 0
        return true
      }
      size *= 2
    }
  }

  /// Goes through the rest of the text once, without keeping it.
  package func survey() throws(FormatError) -> (lineCount: Int, isValidUTF8: Bool) {
    var window = self
    var lineCount = 0
    var isValidUTF8 = true
    repeat {
      isValidUTF8 = isValidUTF8 && UTF8Repair.isValid(window.bytes)
      TextCursor.reading(window.bytes) { cursor in
        while cursor.takeLine() != nil { lineCount += 1 }
      }
      window.place = window.bytes.count
    } while try window.moveOn()
    return (lineCount, isValidUTF8)
  }

  /// A CR at the very end does not count, since it may be half of a CRLF.
  private static func endOfLastLine(in piece: Bytes) -> Int {
    if piece.last == 0x0A { return piece.count }
    return piece.dropLast().lastIndex { $0 == 0x0A || $0 == 0x0D }.map { $0 + 1 } ?? 0
  }
}
