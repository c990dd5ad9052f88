import Formats
import Platform
import PluginKit

/// Hands out the items of one body a page at a time, so that a large body never becomes records all at once.
package final class BodyReader: PageReader {
  package let format: Format
  /// The whole value, if it was asked for.
  package let value: JSON?
  /// Whether `next` has given the last items.
  package private(set) var isAtEnd = false

  private static let maxItemsPerPage = 1000
  private static let maxBytesPerPage = 1 << 20

  private enum State {
    case parsed(Document, isFirstPage: Bool)
    /// All items are in memory, and those before `offset` have been handed out.
    case selected(Reader.Selection, offset: Int)
    /// The items are read on demand. One is read ahead, to know which page is the last.
    case inPieces(any ItemReader, ahead: Result<JSON, FormatError>?)
  }

  private let reader: Reader
  private var state: State

  init(_ document: Document, reader: Reader, isFirstPage: Bool, keepsValue: Bool) {
    format = document.format
    value = keepsValue ? document.value : nil
    self.reader = reader
    state = .parsed(document, isFirstPage: isFirstPage)
  }

  init(_ items: any ItemReader, format: Format, reader: Reader) throws(FormatError) {
    var items = items
    let first = try items.next()
    self.format = format
    value = nil
    self.reader = reader
    state = .inPieces(items, ahead: first)
  }

  /// The next items. Call it until `isAtEnd`, which is at least once.
  package func next() throws(FetchError) -> Reader.Selection {
    switch state {
    case .parsed(let document, let isFirstPage):
      return slice(of: try reader.select(from: document, isFirstPage: isFirstPage), from: 0)
    case .selected(let all, let offset): return slice(of: all, from: offset)
    case .inPieces(let items, let ahead):
      do { return try read(items, ahead: ahead) } catch { throw FetchError(error) }
    }
  }

  package func nextPage() throws(FetchError) -> Page { reader.page(of: try next()) }

  private func slice(of all: Reader.Selection, from offset: Int) -> Reader.Selection {
    let end = min(offset + Self.maxItemsPerPage, all.elements.count)
    isAtEnd = end == all.elements.count
    state = .selected(all, offset: end)
    return offset == 0 && isAtEnd ? all : all.slice(offset..<end)
  }

  private func read(_ items: any ItemReader, ahead: Result<JSON, FormatError>?) throws(FormatError) -> Reader.Selection
  {
    var items = items
    var ahead = ahead
    var selection = Reader.Selection()
    let byteLimit = items.bytesRead + Self.maxBytesPerPage
    while let result = ahead, selection.count < Self.maxItemsPerPage, items.bytesRead < byteLimit {
      switch result {
      case .success(let element): selection.elements.append(element)
      case .failure(let fault): selection.faults.append(FetchError(fault))
      }
      ahead = try items.next()
    }
    isAtEnd = ahead == nil
    if isAtEnd { selection.warnings = items.warnings }
    state = .inPieces(items, ahead: ahead)
    return selection
  }
}

extension Reader {
  /// Starts to read a body. A large list is read piece by piece if nothing needs its whole value.
  /// - Parameters:
  ///   - name: a path or a URL.
  ///   - needsValue: whether the caller will look at `BodyReader.value`.
  ///   - pieceSize: how many bytes are read at once. A body of up to two pieces is read whole.
  package func open(
    _ body: ReplyBody, contentType: String?, name: String?, isFirstPage: Bool = true, needsValue: Bool = false,
    pieceSize: Int = 256 << 10
  ) throws(FetchError) -> BodyReader {
    var body = body
    if !needsValue, items == nil || items?.pathOfList != nil, settings.member == nil {
      do {
        if let reader = try openInPieces(&body, contentType: contentType, name: name, pieceSize: pieceSize) {
          return reader
        }
      } catch {
        throw FetchError(error)
      }
    }
    let document = try document(body.load(), contentType: contentType, name: name)
    return BodyReader(document, reader: self, isFirstPage: isFirstPage, keepsValue: needsValue)
  }

  /// Replaces a compressed body by its content, also if it then has to be read whole.
  private func openInPieces(_ body: inout ReplyBody, contentType: String?, name: String?, pieceSize: Int)
    throws(FormatError) -> BodyReader?
  {
    if Compression(of: try body.source.read(0..<min(16, body.count))) != nil {
      body = .memory(try Unpacker(limit: settings.limits.bodySize).decompressed(body.source.read(0..<body.count)))
    }
    guard body.count > 2 * pieceSize else { return nil }
    let large = try LargeBody(
      body.source, contentType: contentType, name: name, settings: settings, pieceSize: pieceSize)
    guard let (format, items) = try large.readInPieces(listAt: items?.pathOfList) else { return nil }
    return try BodyReader(items, format: format, reader: self)
  }
}

extension ReplyBody {
  package var source: ByteSource {
    switch self {
    case .memory(let bytes): ByteSource(bytes)
    case .file(let file, let count):
      ByteSource(count: count) { range throws(FormatError) in
        do throws(FetchError) { return try file.read(range) } catch { throw FormatError(error.message, isLimit: true) }
      }
    }
  }
}
