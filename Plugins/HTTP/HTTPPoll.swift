import Expressions
import Formats
import PluginKit
import Reading

/// One poll of `http`. It makes a page of each reply, and decides where the next page is and where the cursor goes.
final class HTTPPoll {
  typealias Step = (Page, next: PageLocation?)

  /// The page at which the last poll stopped short, or else the first.
  let start: PageLocation

  private let options: HTTP.Options
  private let context: PollContext
  private var reader: Reader
  private var pageCount = 0
  private var history: PageHistory
  private var cursor: CursorTracker
  /// The body of the latest page, if `cursor.next` will need it.
  private var lastBody: JSON?

  init(_ options: HTTP.Options, in context: PollContext) {
    self.options = options
    self.context = context
    reader = Reader(options.reading, in: context)
    let position = context.position
    if let paging = options.paginate, options.cursor != nil, position["style"].string == paging.style {
      start = PageLocation(page: position["page"], url: position["url"].string)
      cursor = CursorTracker(resuming: position, floor: context.cursorOrInitial)
    } else {
      start = options.paginate?.first ?? PageLocation(isFirst: true)
      cursor = CursorTracker(cursor: context.cursor, floor: context.cursorOrInitial)
    }
    history = PageHistory(startingAt: start, wholeBodyID: context.feed)
  }

  func request(at location: PageLocation) throws(FetchError) -> HTTPRequest {
    try options.request(at: location, in: context.scope)
  }

  func read(_ reply: HTTPReply, at location: PageLocation) throws(FetchError) -> Step {
    pageCount += 1
    if reply.status == 204 { return try finish(with: Page()) }
    if (400..<500).contains(reply.status), !location.isFirst, let paging = options.paginate,
      let step = try step(afterRefusal: reply, paging: paging)
    {
      return step
    }

    reader.mapping.base = WebAddress.base(reply.url)
    if !options.isDecidedByBody {
      reader.mapping.scope.variables["headers"] = .object(JSONObject(reply.headers.entries.map { ($0, .string($1)) }))
    }
    if options.paginate != nil { reader.mapping.scope.variables["page"] = location.page }
    let document = try document(of: reply)
    let selection = try reader.select(from: document, isFirstPage: location.isFirst)
    var page = reader.page(of: selection)
    if options.cursor?.next != nil { lastBody = document.value }
    if let value = options.cursor?.value { trackCursor(value, over: selection.elements, in: &page) }

    guard let paging = options.paginate else { return try finish(with: page) }
    // The faults of a repeated page have been reported already.
    if history.add(page) { page.errors = [] }
    let found = try evaluate(paging.expression, "paginate", over: document.value)
    guard let next = try paging.location(after: location, reply: reply, found: found, itemCount: selection.count) else {
      return try finish(with: page)
    }
    if history.shouldFollow(next) { return step(page, to: next) }
    if history.hasOnlyRepeats && start.isFirst {
      page.cutShort(
        "paginate: every request gave the first page again, so the service seems to ignore "
          + (paging.parameter.map { "the parameter '\($0)'" } ?? "the page that is asked for")
          + ". Correct paginate, or remove it if the list has only one page")
    }
    return try finish(with: page)
  }

  // MARK: Moving on

  /// Makes this the last page of a complete poll.
  private func finish(with page: Page) throws(FetchError) -> Step {
    var last = page
    if options.cursor?.value != nil {
      last.cursor = cursor.afterWholeList
    } else if let lastBody {
      let given = try evaluate(options.cursor?.next, "cursor.next", over: lastBody)
      last.cursor = given.hasValue ? given : nil
    }
    return (last, nil)
  }

  /// Goes on to `next`. At `maxPages`, a feed with a cursor leaves that page to its next poll, and any other feed ends.
  private func step(_ page: Page, to next: PageLocation) -> Step {
    guard pageCount >= options.maxPages else { return (page, next) }
    var last = page
    if options.cursor != nil {
      var position = cursor.stored
      position["style"] = JSON(next.isFirst ? nil : options.paginate?.style)
      position["page"] = next.page
      position["url"] = JSON(next.url)
      last.position = .object(position)
    } else if !options.$maxPages {
      last.cutShort(
        "the poll stopped after \(pageCount) pages, the default of maxPages, but the list may go on. "
          + "Set maxPages to the number of pages that you want")
    }
    return (last, nil)
  }

  /// What follows a 4xx for a page after the first. Nil if it is an ordinary failure.
  private func step(afterRefusal reply: HTTPReply, paging: Paging) throws(FetchError) -> Step? {
    if paging.isCounted, reply.status == 404 || reply.status == 416 { return try finish(with: Page()) }
    guard ![401, 408, 429].contains(reply.status) else { return nil }
    var error = FetchError(reply)

    // Many services cap the results of one query. If the items came oldest first, a later cursor reaches the rest.
    if options.cursor?.value != nil, let value = cursor.afterPartOfList {
      var last = Page(cursor: value)
      last.warnings = ["the service refused a later page (\(error)). The next poll goes on from the items read so far"]
      return (last, nil)
    }
    // A stored token or link can expire, and asking for it again would fail for ever.
    if pageCount == 1, [400, 404, 410, 422].contains(reply.status) {
      history = PageHistory(startingAt: paging.first, wholeBodyID: context.feed)
      cursor = CursorTracker(cursor: context.cursor, floor: context.cursorOrInitial)
      return step(Page(errors: [error]), to: paging.first)
    }
    guard options.cursor?.value != nil, options.error == nil else { return nil }
    error.message += " (if the service caps its results, ask for the oldest first, so that the cursor can move on)"
    throw error
  }

  // MARK: Reading

  /// The body of a reply, unless its status or the option `error` makes it a failure.
  private func document(of reply: HTTPReply) throws(FetchError) -> Document {
    guard reply.isSuccess || options.error != nil else { throw FetchError(reply) }
    let document: Document
    do {
      document = try reader.document(reply.body, contentType: reply.headers["content-type"], name: reply.url)
    } catch {
      throw reply.isSuccess ? FetchError(error.kind, error.message, status: reply.status) : FetchError(reply)
    }
    // A good reply often has another shape than a bad one (a list has no `.error`), so a failure here means no error.
    if let said = try? options.error?.first(document.value, in: reader.mapping.scope), said.hasValue, said.number == nil
    {
      let words = said.bool == nil ? said.complaint : document.value.complaint
      throw FetchError(FetchError.Kind(status: reply.status), words, status: reply.status)
    }
    guard reply.isSuccess else { throw FetchError(reply) }
    // A broken server sends an empty reply. It counts as an empty list only if its type or `format` allows for one.
    if options.reading.format == nil, document.format == .text || reply.headers["content-type"] == nil,
      reply.body.allSatisfy({ $0 <= 0x20 })
    {
      throw FetchError(.decoding, "the reply is empty; set format if that is to be expected", status: reply.status)
    }
    return document
  }

  private func trackCursor(_ expression: Expression, over elements: [JSON], in page: inout Page) {
    // Not `context.now`, because a long poll brings items that were made after it began.
    let now = context.scheduler.now
    var values: [JSON] = []
    var firstFault: FetchError?
    for element in elements {
      do {
        let result = try evaluate(expression, "cursor.value", over: element)
        values.append(result)
        if let value = CursorValue(result), !value.isAfter(now) { cursor.add(value) }
      } catch {
        firstFault = firstFault ?? error
      }
    }
    if let firstFault { page.errors.append(firstFault) }
    guard options.paginate != nil else { return }
    let isOneForEachItem = values.count == elements.count && page.items.count == elements.count
    cursor.endPage(of: page.items, values: isOneForEachItem ? values : nil)
  }

  private func evaluate(_ expression: Expression?, _ option: String, over value: JSON) throws(FetchError) -> JSON {
    do {
      return try expression?.first(value, in: reader.mapping.scope) ?? .null
    } catch {
      throw FetchError(.expression, "\(option): \(error)")
    }
  }
}

extension Page {
  fileprivate mutating func cutShort(_ reason: String) {
    isListCutShort = true
    warnings.append(reason + "; until then, no item is reported as removed")
  }
}

extension PollContext {
  fileprivate var cursorOrInitial: JSON { scope.variables["cursor"] ?? .null }
}
