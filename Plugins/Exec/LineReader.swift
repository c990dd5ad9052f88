import Platform
import PluginKit
import Reading

/// Reads each line of a streaming program as a body of its own.
struct LineReader {
  private let reader: Reader
  private var documents: LineDocuments

  init(_ options: ReadingOptions, in context: PollContext) throws(FetchError) {
    reader = Reader(options, in: context)
    do { documents = try LineDocuments(reader.settings) } catch { throw FetchError(.plugin, error.description) }
  }

  /// An id counts only once in a page, so a line that repeats an id starts a new page. Otherwise the result would
  /// depend on how many lines happened to arrive together.
  mutating func pages(of lines: [LineSplitter.Line]) -> [Page] {
    var pages: [Page] = []
    var page = Page()
    var ids = Set<ByteKey>()
    for line in lines {
      let found = read(line)
      if found.items.contains(where: { ids.contains(ByteKey($0.id)) }) {
        pages.append(page)
        page = Page()
        ids = []
      }
      for item in found.items { ids.insert(ByteKey(item.id)) }
      page.items += found.items
      page.errors += found.errors.map { $0.placed(at: "output line \(line.number)") }
    }
    return page.items.isEmpty && page.errors.isEmpty ? pages : pages + [page]
  }

  private mutating func read(_ line: LineSplitter.Line) -> Page {
    guard let bytes = line.bytes else { return Page(errors: [FetchError(.limit, "it is longer than limits.bodySize")]) }
    do throws(FetchError) {
      let document: Document
      do { document = try documents.document(of: bytes, number: line.number) } catch { throw FetchError(error) }
      // A line in which `items` finds nothing, such as a heartbeat, is no fault.
      return reader.page(of: try reader.select(from: document, isFirstPage: false), namesWholeBody: false)
    } catch {
      return Page(errors: [error])
    }
  }
}
