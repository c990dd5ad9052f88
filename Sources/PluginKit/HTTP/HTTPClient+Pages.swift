extension HTTPClient {
  /// A poll of one request. A 204 is a page without items; `read` gets every other reply.
  public func page(
    _ request: HTTPRequest, read: @escaping (HTTPReply) throws(FetchError) -> Page
  ) -> AnyPublisher<Page, FetchError> {
    PagePublisher(client: self) {
      OnePagePerReply(request: { request }, read: { reply throws(FetchError) in .lastPage(try read(reply)) })
    }
    .eraseToAnyPublisher()
  }

  /// A poll of several pages, each requested only when there is demand for it. A 204 is a last page without items.
  /// - Parameters:
  ///   - first: where the first page is: a number, an offset, a token, or anything else.
  ///   - limit: the most pages to read.
  ///   - read: gives the page of a reply, and the place of the next, or nil at the end.
  public func pages<Place>(
    from first: Place, atMost limit: Int,
    request: @escaping (Place) throws(FetchError) -> HTTPRequest,
    read: @escaping (HTTPReply, Place) throws(FetchError) -> (Page, next: Place?)
  ) -> AnyPublisher<Page, FetchError> {
    PagePublisher(client: self) {
      var place = first
      var count = 0
      return OnePagePerReply { () throws(FetchError) in
        try request(place)
      } read: { reply throws(FetchError) in
        let (page, next) = try read(reply, place)
        count += 1
        guard let next, count < limit else { return .lastPage(page) }
        place = next
        return .page(page)
      }
    }
    .eraseToAnyPublisher()
  }
}

/// The script of a poll in which each reply gives one page.
private final class OnePagePerReply: PageScript {
  private let request: () throws(FetchError) -> HTTPRequest
  private let read: (HTTPReply) throws(FetchError) -> PageStep
  private var unsent: PageStep?

  init(
    request: @escaping () throws(FetchError) -> HTTPRequest, read: @escaping (HTTPReply) throws(FetchError) -> PageStep
  ) {
    self.request = request
    self.read = read
  }

  func nextStep() throws(FetchError) -> PageStep {
    if let page = unsent.take() { return page }
    return .request(try request())
  }

  func receive(_ reply: HTTPReply) throws(FetchError) {
    unsent = reply.status == 204 ? .lastPage(Page()) : try read(reply)
  }
}

extension Page {
  /// A poll of one page that needs no request. `make` runs at the first demand.
  public static func publisher(_ make: @escaping () throws(FetchError) -> Page) -> AnyPublisher<Page, FetchError> {
    Request { fulfil in
      fulfil(Result(catching: make))
      return AnyCancellable {}
    }
    .eraseToAnyPublisher()
  }
}
