import Expressions
import PluginKit

/// One poll of `http`, or one slice of it. It makes pages of each reply, and decides which request is next and where the cursor goes.
final class HTTPPoll: PageScript {
  private let settings: HTTPSettings
  private let context: PollContext
  /// The page that is being read, or else the one to ask for next.
  private var location: PageLocation
  /// Whether the poll goes on from where the last one stopped short.
  private let isResumed: Bool
  private var replyCount = 0
  private var openReply: OpenReply?
  /// The step for a reply that had no body to read.
  private var unsentStep: PageStep?
  /// The latest reply with items, if `cursor.next` will need its body.
  private var lastReply: OpenReply?
  /// Nil without `paginate`.
  private var history: PageHistory?
  private var cursor: CursorTracker

  init(_ settings: HTTPSettings, in context: PollContext) {
    self.settings = settings
    self.context = context
    let position = context.position
    if let paging = settings.paging, settings.isIncremental, position["style"].string == paging.styleName {
      isResumed = true
      location = PageLocation(page: position["page"], url: position["url"].string)
      cursor = CursorTracker(resuming: position, floor: context.cursorOrInitial)
    } else {
      isResumed = false
      location = settings.paging?.first ?? PageLocation(isFirst: true)
      cursor = CursorTracker(cursor: context.cursor, floor: context.cursorOrInitial)
    }
    if settings.paging != nil { history = PageHistory(startingAt: location, wholeBodyID: context.feed) }
  }

  func nextStep() throws(FetchError) -> PageStep {
    if let step = unsentStep.take() { return step }
    guard let openReply else { return .request(try settings.request(at: location, in: context)) }
    let piece = try openReply.nextPiece()
    var page = piece.page
    if let value = settings.cursor?.value { trackCursor(value, over: piece.elements, of: openReply, in: &page) }
    history?.add(page)
    guard openReply.isAtEnd else { return .page(page) }
    self.openReply = nil
    if settings.cursor?.next != nil { lastReply = openReply }
    return try step(after: openReply, endingWith: page)
  }

  func receive(_ reply: HTTPReply) throws(FetchError) {
    replyCount += 1
    if reply.status == 204 {
      unsentStep = try finish(with: Page())
    } else if (400..<500).contains(reply.status), !location.isFirst, let paging = settings.paging {
      unsentStep = try step(afterRefusal: reply, paging: paging)
    }
    if unsentStep == nil { openReply = try OpenReply(reply, at: location, settings: settings, context: context) }
  }

  // MARK: Moving on

  private func step(after read: OpenReply, endingWith page: Page) throws(FetchError) -> PageStep {
    guard let paging = settings.paging else { return try finish(with: page) }
    var page = page
    // The faults of a repeated page have been reported already.
    if history?.endPage() == true { page.errors = [] }
    if try paging.isLastPage(read) { return try finish(with: page) }
    let found = try read.evaluate(paging.expression, of: "paginate")
    guard let next = try paging.location(after: location, reply: read.reply, found: found, itemCount: read.itemCount)
    else { return try finish(with: page) }
    if history?.shouldFollow(next) == true { return step(page, to: next) }
    if history?.hasOnlyRepeats == true && !isResumed {
      page.cutShort(
        "paginate: every request gave the first page again, so the service seems to ignore "
          + (paging.parameter.map { "the parameter '\($0)'" } ?? "the page that is asked for")
          + ". Correct paginate, or remove it if the list has only one page")
    }
    return try finish(with: page)
  }

  /// Makes this the last page of a complete poll.
  private func finish(with page: Page) throws(FetchError) -> PageStep {
    var last = page
    if settings.cursor?.value != nil {
      last.cursor = cursor.afterWholeList
    } else if let given = try lastReply?.evaluate(settings.cursor?.next, of: "cursor.next"), given.hasValue {
      last.cursor = given
    }
    return .lastPage(last)
  }

  /// Goes on to `next`. At `maxPages`, an incremental feed leaves that page to its next poll, and any other feed ends.
  private func step(_ page: Page, to next: PageLocation) -> PageStep {
    location = next
    guard replyCount >= settings.maxPages else { return .page(page) }
    var last = page
    if settings.isIncremental {
      var position = cursor.stored
      position["style"] = JSON(next.isFirst ? nil : settings.paging?.styleName)
      position["page"] = next.page
      position["url"] = JSON(next.url)
      last.position = .object(position)
    } else if !settings.isMaxPagesSet {
      last.cutShort(atDefaultOf: replyCount)
    }
    return .lastPage(last)
  }

  /// What follows a 4xx for a page after the first. Nil if it is an ordinary failure.
  private func step(afterRefusal reply: HTTPReply, paging: Paging) throws(FetchError) -> PageStep? {
    if paging.isCounted, reply.status == 404 || reply.status == 416 { return try finish(with: Page()) }
    guard ![401, 408, 429].contains(reply.status) else { return nil }
    var error = FetchError(reply)

    // Many services cap the results of one query. If the items came oldest first, a later cursor reaches the rest.
    if settings.cursor?.value != nil, let value = cursor.afterPartOfList {
      var last = Page(cursor: value)
      last.warnings = ["the service refused a later page (\(error)). The next poll goes on from the items read so far"]
      return .lastPage(last)
    }
    // A stored token or link can expire, and asking for it again would fail for ever.
    if replyCount == 1, [400, 404, 410, 422].contains(reply.status) {
      history = PageHistory(startingAt: paging.first, wholeBodyID: context.feed)
      cursor = CursorTracker(cursor: context.cursor, floor: context.cursorOrInitial)
      return step(Page(errors: [error]), to: paging.first)
    }
    guard settings.cursor?.value != nil, settings.error == nil else { return nil }
    error.message += " (if the service caps its results, ask for the oldest first, so that the cursor can move on)"
    throw error
  }

  private func trackCursor(_ expression: Expression, over elements: [JSON], of reply: OpenReply, in page: inout Page) {
    // Not `context.now`, because a long poll brings items that were made after it began.
    let now = context.scheduler.now
    var values: [JSON] = []
    var firstFault: FetchError?
    for element in elements {
      do {
        let result = try reply.evaluate(expression, of: "cursor.value", over: element)
        values.append(result)
        if let value = CursorValue(result), !value.isAfter(now) { cursor.add(value) }
      } catch {
        firstFault = firstFault ?? error
      }
    }
    if let firstFault { page.errors.append(firstFault) }
    guard settings.paging != nil else { return }
    let isOneForEachItem = values.count == elements.count && page.items.count == elements.count
    cursor.endPiece(of: page.items, values: isOneForEachItem ? values : nil, page: replyCount)
  }
}

extension PollContext {
  fileprivate var cursorOrInitial: JSON { scope.variables["cursor"] ?? .null }
}
