import Auth
import Expressions
import PluginKit
import Reading

/// The options of `http` as plain values, worked out once and shared by a feed's polls.
///
/// Reading an `@Option` looks up generic metadata at run time, which is too slow to do for each request.
final class HTTPSettings: Sendable {
  let reading: ReadingOptions
  let paging: Paging?
  let maxPages: Int
  let isMaxPagesSet: Bool
  let cursor: CursorSource?
  let error: Expression?
  /// Whether an unchanged body means unchanged items.
  let isDecidedByBody: Bool
  let slices: Slices?

  private let template: RequestTemplate
  private let access: ServiceAccess

  /// The expressions of the option `cursor`, of which one is set.
  struct CursorSource {
    let value: Expression?
    let next: Expression?
  }

  init(_ options: HTTP.Options) {
    reading = options.reading
    paging = options.paginate
    maxPages = options.maxPages
    isMaxPagesSet = options.$maxPages
    cursor = options.cursor.map { CursorSource(value: $0.value, next: $0.next) }
    error = options.error
    isDecidedByBody = options.isDecidedByBody
    slices = options.slices
    template = RequestTemplate(
      url: options.url, query: options.query, headers: options.headers, method: options.method, body: options.body,
      form: options.form)
    access = ServiceAccess(options.access)
  }

  /// Whether a poll starts where the last one ended.
  var isIncremental: Bool { cursor != nil || slices != nil }

  /// Whether an expression reads the whole body, which must then be parsed in one piece.
  var readsWholeBody: Bool { error != nil || cursor?.next != nil || paging?.expression != nil || paging?.until != nil }

  /// The request for one page.
  func request(at location: PageLocation, in context: PollContext) throws(FetchError) -> HTTPRequest {
    var request = try template.request(at: location, parameter: paging?.parameter, in: context.scope)
    access.apply(to: &request, in: context) { [self, limits = context.limits] reply in
      reply.value(settings: ReadingSettings(reading, limits: limits))
    }
    request.readsBodyInPieces = true
    // With any other method than GET, a matching validator gives 412 instead of 304.
    // An unchanged reply ends the poll, which would leave out the later slices.
    request.isConditional = request.method == "GET" && isDecidedByBody && slices == nil
    return request
  }
}
