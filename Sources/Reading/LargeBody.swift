import Formats
import Platform
import PluginKit

/// A body that is too large to be read whole without need. Only its start is in memory.
package struct LargeBody {
  /// The first bytes, from which the format is found. They may end anywhere.
  let start: Body
  /// How many bytes to read at once.
  let pieceSize: Int

  private let source: ByteSource

  init(_ source: ByteSource, contentType: String?, name: String?, settings: ReadingSettings, pieceSize: Int)
    throws(FormatError)
  {
    self.source = source
    self.pieceSize = pieceSize
    let bytes = try source.read(0..<min(pieceSize, source.count))
    start = Body(bytes, contentType: contentType, name: name, settings: settings)
  }

  /// The format and a reader of its items. Returns nil if the body has to be read whole.
  /// - Parameter path: the keys that lead to the items, if the user has named them.
  func readInPieces(listAt path: [String]?) throws(FormatError) -> (format: Format, items: any ItemReader)? {
    guard ArchiveKind(of: start.bytes) == nil, start.opening != .nothing, start.opening != .webPage else { return nil }
    let guess = start.guessFormat()
    guard guess.isCertain else { return nil }
    let kind = guess.format.kind
    let items = if let path { try kind.readInPieces(self, listAt: path) } else { try kind.readInPieces(self) }
    return items.map { (guess.format, $0) }
  }

  /// The bytes after any BOM. Returns nil if something says that they are not UTF-8.
  var utf8Source: ByteSource? {
    let declared = start.settings.charset?.lowercased() ?? start.contentType.flatMap { MediaType($0).charset }
    let markLength = start.bytes.starts(with: [0xEF, 0xBB, 0xBF]) ? 3 : 0
    let isWide = start.bytes.prefix(256).contains(0) || start.bytes[0] >= 0xFE
    return (declared ?? "utf-8") == "utf-8" && !isWide ? source.dropFirst(markLength) : nil
  }

  /// All of the body at once.
  private func whole() throws(FormatError) -> Body {
    Body(try source.read(0..<source.count), contentType: start.contentType, settings: start.settings)
  }

  /// The text, for a format that has an item on each line. Text that is not valid UTF-8 is converted whole.
  ///
  /// Returns nil if there may be too many items, so that the body is refused before any of them is emitted.
  func lines(converting convert: (Body) -> Bytes) throws(FormatError) -> TextWindow? {
    if let utf8Source {
      let window = try TextWindow(utf8Source, pieceSize: pieceSize)
      let (lineCount, isValidUTF8) = try window.survey()
      guard lineCount <= start.settings.maxItems else { return nil }
      if isValidUTF8 { return window }
    }
    let window = TextWindow(convert(try whole()))
    return try window.survey().lineCount <= start.settings.maxItems ? window : nil
  }
}
