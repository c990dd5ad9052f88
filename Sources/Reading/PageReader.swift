import PluginKit

/// Makes the pages of one body, one after another.
package protocol PageReader {
  /// It is called at least once, and then until `isAtEnd`.
  func nextPage() throws(FetchError) -> Page
  var isAtEnd: Bool { get }
}

extension Publisher where Output: PageReader, Failure == FetchError {
  /// The pages of the one reader that this publishes. Each is made only when it is asked for.
  package func pages() -> AnyPublisher<Page, FetchError> {
    let first = tryMap { reader throws(FetchError) in (page: try reader.nextPage(), reader: reader) }
    return Unfold(first: first.eraseToAnyPublisher()) { last in
      let reader = last.reader
      guard !reader.isAtEnd else { return nil }
      return Page.publisher(reader.nextPage).map { (page: $0, reader: reader) }.eraseToAnyPublisher()
    }
    .map { $0.page }.eraseToAnyPublisher()
  }
}
