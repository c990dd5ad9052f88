import Formats
import Platform
import PluginKit

/// Reads the elements of a large JSON list a piece at a time.
///
/// A first pass follows only the brackets and quotes, to find the commas between elements. That also shows a list that
/// is cut off, before any of it is emitted. Each piece between two such commas is then parsed as a list of its own.
struct JSONListReader: ItemReader {
  private(set) var bytesRead = 0

  private let source: ByteSource
  private let maxDepth: Int
  /// The offsets of the opening bracket, of the commas between pieces, and of the closing bracket.
  private var cuts: ArraySlice<Int>
  private let isOnePiece: Bool
  private var elements = ArraySlice<JSON>()

  /// Returns nil unless the text is one whole list, of at most `maxItems` elements.
  init?(_ source: ByteSource, pieceSize: Int, maxItems: Int, maxDepth: Int) throws(FormatError) {
    var outline = Outline(pieceSize: pieceSize)
    for offset in stride(from: 0, to: source.count, by: pieceSize) {
      let bytes = try source.read(offset..<min(offset + pieceSize, source.count))
      guard TextCursor.reading(bytes, { outline.follow(&$0, offset: offset) }) else { return nil }
    }
    guard outline.isClosed, outline.commas < maxItems else { return nil }
    self.source = source
    self.maxDepth = maxDepth
    cuts = outline.cuts[...]
    isOnePiece = cuts.count == 2
  }

  mutating func next() throws(FormatError) -> Result<JSON, FormatError>? {
    if let element = elements.popFirst() { return .success(element) }
    guard let start = cuts.popFirst(), let end = cuts.first else { return nil }
    var piece = try source.read(start..<end + 1)
    piece[0] = UInt8(ascii: "[")
    piece[piece.count - 1] = UInt8(ascii: "]")
    // An empty piece is what follows a trailing comma.
    guard let parsed = (try? JSON(parsing: piece, maxDepth: maxDepth))?.array, isOnePiece || !parsed.isEmpty else {
      throw try errorOfWholeText()
    }
    elements = parsed[...]
    bytesRead = end
    return elements.popFirst().map { .success($0) }
  }

  /// The line and column of a mistake are known only from the whole text.
  private func errorOfWholeText() throws(FormatError) -> FormatError {
    let bytes = try source.read(0..<source.count)
    do { _ = try JSON(parsing: bytes, maxDepth: maxDepth) } catch { return FormatError(error) }
    return FormatError("bad JSON")
  }

  private struct Outline {
    let pieceSize: Int
    var cuts: [Int] = []
    /// The commas between the list's own elements.
    var commas = 0
    var isClosed = false
    var depth = 0
    var isInString = false
    var followsBackslash = false

    /// Returns false if the text is anything but one list.
    mutating func follow(_ cursor: inout TextCursor, offset: Int) -> Bool {
      while !cursor.isAtEnd {
        if isInString {
          followString(&cursor)
          continue
        }
        let byte = cursor.byte
        let place = offset + cursor.place
        cursor.place += 1
        if depth == 0 {
          if byte == 0x20 || byte == 0x0A || byte == 0x0D || byte == 0x09 { continue }
          guard byte == UInt8(ascii: "["), !isClosed else { return false }
          cuts.append(place)
        }
        switch byte {
        case UInt8(ascii: "\""): isInString = true
        case UInt8(ascii: "["), UInt8(ascii: "{"): depth += 1
        case UInt8(ascii: "]") where depth == 1:
          depth = 0
          isClosed = true
          cuts.append(place)
        case UInt8(ascii: "}") where depth == 1: return false
        case UInt8(ascii: "]"), UInt8(ascii: "}"): depth -= 1
        case UInt8(ascii: ",") where depth == 1:
          commas += 1
          if place - cuts[cuts.count - 1] >= pieceSize { cuts.append(place) }
        default: break
        }
      }
      return true
    }

    private mutating func followString(_ cursor: inout TextCursor) {
      if exchange(&followsBackslash, with: false) {
        cursor.place += 1
        return
      }
      cursor.skipAhead { word, _ in word.equal(to: 0x22) | word.equal(to: 0x5C) }
      cursor.take { $0 != 0x22 && $0 != 0x5C }
      followsBackslash = cursor.take("\\")
      if !followsBackslash, cursor.take("\"") { isInString = false }
    }
  }
}
