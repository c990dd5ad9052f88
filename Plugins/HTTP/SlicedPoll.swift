import PluginKit

/// One poll of a feed with `slices`. It reads one slice after another, each as an `HTTPPoll` of its own.
///
/// The place is the feed's cursor, and is stored with the last page of each slice. It is `{"next": SECONDS}` while
/// slices remain, and `{"ended": SECONDS}` after a poll's last one, since only then does `overlap` apply.
/// A slice that stops at `maxPages` also leaves a position, which has the slice's bounds and its next page.
final class SlicedPoll: PageScript {
  private let slices: Slices
  private let settings: HTTPSettings
  private let context: PollContext
  /// Where the last slice of this poll ends.
  private let limit: Instant
  /// The bounds of the slice that is being read, or else of the one to read next.
  private var start: Instant
  private var end: Instant
  private var slicePoll: HTTPPoll?

  init(_ slices: Slices, settings: HTTPSettings, in context: PollContext) {
    self.slices = slices
    self.settings = settings
    self.context = context
    limit = min(Instant(unixSeconds: context.now.unixSeconds), slices.to ?? .distantFuture)
    let lastEnd = context.cursor["ended"].instant
    start = context.cursor["next"].instant ?? lastEnd.map { $0 - slices.overlap } ?? slices.from
    end = min(start + slices.step, limit)
    // A page's number or token means something only within the bounds that it was given for.
    if context.position["from"].instant == start, let storedEnd = context.position["to"].instant {
      end = storedEnd
      slicePoll = makeSlicePoll(position: context.position)
    }
  }

  func nextStep() throws(FetchError) -> PageStep {
    guard start < end else { return .lastPage(pageWithoutSlices) }
    let poll = slicePoll ?? makeSlicePoll(position: .null)
    slicePoll = poll
    let step = try poll.nextStep()
    guard case .lastPage(let page) = step else { return step }
    slicePoll = nil
    return endSlice(with: page)
  }

  func receive(_ reply: HTTPReply) throws(FetchError) { try slicePoll?.receive(reply) }

  private func makeSlicePoll(position: JSON) -> HTTPPoll {
    var context = context
    context.cursor = .null
    context.position = position
    context.scope.variables["cursor"] = nil
    context.scope.variables["slice"] = ["from": .string(start.iso8601), "to": .string(end.iso8601)]
    return HTTPPoll(settings, in: context)
  }

  private func endSlice(with lastPage: Page) -> PageStep {
    var page = lastPage
    if var position = page.position?.object {
      position["from"] = JSON(start.unixSeconds)
      position["to"] = JSON(end.unixSeconds)
      page.position = .object(position)
      page.checkpoint = ["next": JSON(start.unixSeconds)]
      return .lastPage(page)
    }
    guard end < limit else {
      page.checkpoint = ["ended": JSON(end.unixSeconds)]
      return .lastPage(page)
    }
    start = end
    end = min(start + slices.step, limit)
    page.checkpoint = ["next": JSON(start.unixSeconds)]
    return .page(page)
  }

  /// The one page of a poll that has no time to cover.
  private var pageWithoutSlices: Page {
    var page = Page()
    // A `from` of `{{ now }}` would move on with every poll, and never be reached.
    if context.cursor.isNull && start == limit { page.checkpoint = ["next": JSON(start.unixSeconds)] }
    return page
  }
}

extension JSON {
  fileprivate var instant: Instant? { int.map { Instant(unixSeconds: $0) } }
}
