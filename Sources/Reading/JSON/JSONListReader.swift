import Formats
import Platform
import PluginKit

/// Reads the elements of a large JSON list a piece at a time. The list is the whole body, or stands in mappings.
///
/// A first pass finds the commas between elements. That also shows a body that is cut off, before any of it is emitted.
/// Each piece between two such commas is then parsed as a list of its own.
struct JSONListReader: ItemReader {
  private(set) var bytesRead = 0
  let hasSeveralElements: Bool

  private let source: ByteSource
  private let maxDepth: Int
  /// How many mappings are around the list.
  private let levels: Int
  private var cuts: ArraySlice<Int>
  private let isOnePiece: Bool
  private var elements = ArraySlice<JSON>()

  /// Returns nil if the body has to be read whole: it is not one complete value in UTF-8, another list at the same depth
  /// is longer than the one at `path`, or the list has more elements than a body may have.
  init?(_ body: LargeBody, listAt path: [String]) throws(FormatError) {
    guard let source = body.utf8Source else { return nil }
    var outline = JSONOutline(levels: path.count, pieceSize: body.pieceSize)
    for offset in stride(from: 0, to: source.count, by: body.pieceSize) {
      let bytes = try source.read(offset..<min(offset + body.pieceSize, source.count))
      guard TextCursor.reading(bytes, { outline.follow(&$0, offset: offset) }) else { return nil }
    }
    guard outline.isClosed, let list = outline.longestList, list.commas < body.start.settings.maxItems else {
      return nil
    }
    self.source = source
    maxDepth = body.start.maxDepth
    levels = path.count
    hasSeveralElements = list.commas > 0
    cuts = list.cuts[...]
    isOnePiece = cuts.count == 2
    if !path.isEmpty, try !isAt(path, list: list.range) { return nil }
  }

  /// Whether `path` leads to the list at these offsets. It parses the body with a mark in place of the list, and looks
  /// for the mark. That way escaped keys, repeated keys and mistakes around the list count as they do in a whole body.
  private func isAt(_ path: [String], list: ClosedRange<Int>) throws(FormatError) -> Bool {
    // It is random, so that no other list in the body can pass for it.
    let mark: JSON = [JSON(Int.random(in: 0 ... .max))]
    let rest = try source.read(0..<list.lowerBound) + mark.serialized + source.read(list.upperBound + 1..<source.count)
    guard let value = try? JSON(parsing: rest, maxDepth: maxDepth) else { return false }
    return path.reduce(value) { $0[$1] } == mark
  }

  mutating func next() throws(FormatError) -> Result<JSON, FormatError>? {
    if let element = elements.popFirst() { return .success(element) }
    guard let start = cuts.popFirst(), let end = cuts.first else { return nil }
    var piece = try source.read(start..<end + 1)
    piece[0] = UInt8(ascii: "[")
    piece[piece.count - 1] = UInt8(ascii: "]")
    // An empty piece is what follows a trailing comma.
    guard let parsed = (try? JSON(parsing: piece, maxDepth: maxDepth - levels))?.array, isOnePiece || !parsed.isEmpty
    else { throw try errorOfWholeText() }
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
}
