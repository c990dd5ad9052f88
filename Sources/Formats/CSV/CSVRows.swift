import JSONValue
import Platform

/// Splits CSV into rows of text cells. It leaves out empty rows and comments.
package struct CSVRows: RowSource {
  /// The separators that are tried when none is given.
  package static let usualSeparators: [Bytes] = ",;\t|".utf8.map { [$0] }

  /// One character in UTF-8. It is empty for a table of one column.
  package var separator: Bytes
  /// Nil if quotes are ordinary text.
  package var quote: UInt8? = UInt8(ascii: "\"")
  /// The prefix of the lines to leave out. It is empty if there are no comments.
  package var commentPrefix = Bytes()
  package private(set) var warnings: [String] = []

  private var window: TextWindow
  private var line = 1
  private var followsEmptyRow = false
  /// The number of cells in the last row, for which the next one gets room.
  private var lastWidth = 1

  package init(_ window: TextWindow, separator: Bytes = []) {
    self.window = window
    self.separator = separator
  }

  package var bytesRead: Int { window.bytesRead }

  /// Takes Excel's first line `sep=;`, if there is one, and returns that separator.
  package mutating func takeDeclaredSeparator() -> Bytes? {
    withCursor { rows, cursor in
      var ahead = cursor
      ahead.take("\"")
      guard ahead.take(word: "sep=", anyCase: true), let separator = ahead.takeLine()?.first, separator < 0x80
      else { return nil }
      cursor = ahead
      rows.line += 1
      return [separator]
    }
  }

  /// Moves to a line as an editor counts them, whatever stands before it. That line is read even if it is a comment.
  package mutating func skip(toLine wanted: Int) {
    // If the text cannot be read, `next` will meet that error again.
    repeat {
      withCursor { rows, cursor in
        while rows.line < wanted, cursor.takeLine() != nil { rows.line += 1 }
      }
    } while window.place == window.bytes.count && (try? window.moveOn()) == true
    withCursor { rows, cursor in
      if cursor.isAt(rows.commentPrefix) { cursor.place += rows.commentPrefix.count }
    }
  }

  package mutating func next() throws(FormatError) -> TableRow? {
    while true {
      let before = (place: window.place, line: line, followsEmptyRow: followsEmptyRow)
      do throws(FormatError) {
        let row = try withCursor { rows, cursor throws(FormatError) in try rows.takeRow(&cursor) }
        if row != nil || window.reachesEnd { return row }
      } catch {
        // A quote is still open. It may be closed in the text that is not yet in memory.
        guard !window.reachesEnd else { throw error }
        (window.place, line, followsEmptyRow) = before
      }
      try window.moveOn()
    }
  }

  private mutating func withCursor<Value, Failure>(
    _ body: (inout CSVRows, inout TextCursor) throws(Failure) -> Value
  ) throws(Failure) -> Value {
    let text = window.bytes
    return try TextCursor.reading(text) { cursor throws(Failure) in
      cursor.place = window.place
      defer { window.place = cursor.place }
      return try body(&self, &cursor)
    }
  }

  private mutating func takeRow(_ cursor: inout TextCursor) throws(FormatError) -> TableRow? {
    while !cursor.isAtEnd {
      let firstLine = line
      defer {
        cursor.takeLine()
        line += 1
      }
      if cursor.isAt(commentPrefix) { continue }
      var cells: [JSON] = []
      cells.reserveCapacity(lastWidth)
      cells.append(.string(try takeCell(&cursor)))
      while cursor.isAt(separator) {
        cursor.place += separator.count
        cells.append(.string(try takeCell(&cursor)))
      }
      lastWidth = cells.count
      let row = TableRow(cells, line: firstLine, followsEmptyRow: followsEmptyRow)
      followsEmptyRow = row == nil
      if let row { return row }
    }
    return nil
  }

  private mutating func takeCell(_ cursor: inout TextCursor) throws(FormatError) -> String {
    var ahead = cursor
    if separator.first != 0x20 { ahead.take { $0 == 0x20 } }
    guard let quote, ahead.byte == quote else { return takeUnquoted(&cursor).text }
    let (text, lineBreaks) = try takeQuoted(&ahead, quote: quote)
    let rest = takeUnquoted(&ahead)
    let endsAtQuote = rest.withoutOuterSpace.isEmpty
    // A quote that is really text would swallow all rows up to the next quote.
    let mayHoldRows = lineBreaks > 0 && !separator.isEmpty && text.firstIndex(ofRun: separator) != nil
    if mayHoldRows, !endsAtQuote {
      warnOfQuote("is not closed at the end of a cell, so it was read as text")
      return takeUnquoted(&cursor).text
    }
    if mayHoldRows, separator == [0x09] { warnOfQuote("makes one cell of several lines with tabs in them") }
    cursor = ahead
    line += lineBreaks
    // In `"Heroes" by Bowie` the quotes belong to the text.
    return (endsAtQuote ? text : [quote] + text + [quote] + rest).text
  }

  private func takeQuoted(_ cursor: inout TextCursor, quote: UInt8) throws(FormatError) -> (Bytes, lineBreaks: Int) {
    var text = Bytes()
    var lineBreaks = 0
    cursor.place += 1
    while true {
      text += cursor.take { $0 != quote && $0 != 0x0A && $0 != 0x0D }
      guard !cursor.isAtEnd else {
        throw FormatError("bad CSV: the quote opened at line \(line) is never closed; \(Self.quoteAdvice)")
      }
      if cursor.byte == quote {
        cursor.place += 1
        guard cursor.byte == quote else { return (text, lineBreaks) }
        cursor.place += 1
        text.append(quote)
      } else {
        cursor.takeLine()
        text.append(0x0A)
        lineBreaks += 1
      }
    }
  }

  private func takeUnquoted(_ cursor: inout TextCursor) -> UnsafeBufferPointer<UInt8> {
    let start = cursor.place
    let firstByte = separator.first ?? 0x0A
    while true {
      cursor.skipAhead { word, _ in word.equal(to: firstByte) | word.equal(to: 0x0A) | word.equal(to: 0x0D) }
      cursor.take { $0 != firstByte && $0 != 0x0A && $0 != 0x0D }
      // Other characters can start with the same byte as a separator that is not ASCII.
      guard cursor.byte >= 0x80, !cursor.isAt(separator) else { return cursor.passed(since: start) }
      cursor.place += 1
    }
  }

  private mutating func warnOfQuote(_ problem: String) {
    if warnings.isEmpty { warnings.append("the quote opened at line \(line) \(problem); \(Self.quoteAdvice)") }
  }

  private static let quoteAdvice = "if quotes are ordinary text in this file, set csv.quote: none"
}

extension TextCursor {
  /// Whether these bytes come next. It is false for no bytes.
  @inline(__always) fileprivate func isAt(_ run: Bytes) -> Bool {
    !run.isEmpty && !isAtEnd && run.indices.allSatisfy { peek($0) == run[$0] }
  }
}
