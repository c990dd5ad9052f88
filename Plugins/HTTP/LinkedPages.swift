import Auth
import PluginKit

/// Fetches pages that each name the next, for a plugin that reads the bodies itself, as `html` does.
package struct LinkedPages: Sendable {
  /// Gives the items of a successful reply, and the address of the next page if there is one.
  package typealias Read = (HTTPReply, _ isFirst: Bool) throws(FetchError) -> (page: Page, next: String?)

  package struct Options: PluginOptions {
    @Option("The address.", as: OptionType(.perPage(.url))) var url: PerPage<String>
    @Option(RequestTemplate.queryHelp) var query: PerPage<RepeatableParameters>?
    @Option("Request headers.") var headers: PerPage<Parameters>?
    @OptionGroup var access: AccessOptions
    @Option("The most pages in one poll.", as: .range(1...Int.max)) var maxPages = 100

    package init() {}
  }

  private let template: RequestTemplate
  fileprivate let maxPages: Int
  fileprivate let isMaxPagesSet: Bool
  private let access: ServiceAccess

  package init(_ options: Options) {
    template = RequestTemplate(url: options.url, query: options.query, headers: options.headers)
    maxPages = options.maxPages
    isMaxPagesSet = options.$maxPages
    access = ServiceAccess(options.access)
  }

  /// One poll.
  /// - Parameters:
  ///   - accept: the `Accept` header, unless the user has set one.
  ///   - source: gives a reply's body as the option `rules` reads it.
  package func publisher(
    in context: PollContext, accept: String, source: @escaping @Sendable (HTTPReply) -> JSON, read: @escaping Read
  ) -> PagePublisher {
    PagePublisher(client: context.http) {
      LinkedPoll(self, feed: context.feed, read: read) { location throws(FetchError) in
        var request = try template.request(at: location, in: context.scope)
        request.headers.setUnlessGiven("Accept", accept)
        access.apply(to: &request, in: context, body: source)
        return request
      }
    }
  }
}

private final class LinkedPoll: PageScript {
  private let pages: LinkedPages
  private let read: LinkedPages.Read
  private let request: (PageLocation) throws(FetchError) -> HTTPRequest
  private var location = PageLocation(isFirst: true)
  private var history: PageHistory
  private var replyCount = 0
  private var unsentStep: PageStep?

  init(
    _ pages: LinkedPages, feed: String, read: @escaping LinkedPages.Read,
    request: @escaping (PageLocation) throws(FetchError) -> HTTPRequest
  ) {
    self.pages = pages
    self.read = read
    self.request = request
    history = PageHistory(startingAt: PageLocation(isFirst: true), wholeBodyID: feed)
  }

  func nextStep() throws(FetchError) -> PageStep {
    if let step = unsentStep.take() { return step }
    return .request(try request(location))
  }

  func receive(_ reply: HTTPReply) throws(FetchError) {
    guard reply.isSuccess else { throw FetchError(reply) }
    replyCount += 1
    unsentStep = reply.status == 204 ? .lastPage(Page()) : try step(after: reply)
  }

  private func step(after reply: HTTPReply) throws(FetchError) -> PageStep {
    let (items, link) = try read(reply, location.isFirst)
    var page = items
    history.add(page)
    // The faults of a repeated page have been reported already.
    if history.endPage() { page.errors = [] }
    guard let link else { return .lastPage(page) }
    location = try PageLocation(link, from: reply)
    // A last page often keeps its "next" button, and points it at `#` or at a script.
    guard let next = location.url.flatMap(WebAddress.init), next != WebAddress(reply.url),
      history.shouldFollow(location)
    else { return .lastPage(page) }
    guard replyCount >= pages.maxPages else { return .page(page) }
    if !pages.isMaxPagesSet { page.cutShort(atDefaultOf: replyCount) }
    return .lastPage(page)
  }
}
