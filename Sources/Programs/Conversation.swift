import Platform
import PluginKit

/// One poll of a plugin that is a program: the lines from `poll` to `done` or `fail`.
final class Conversation {
  let program: RunningProgram
  /// Whether the program has ended the poll in good order, and so can be given another.
  private(set) var isReusable = false

  private let poll: BlockingPoll
  private let limits: RunningProgram.Limits
  private var unread = Deque<LineSplitter.Line>()
  /// A feed with a cursor sees only a part of its list, so it reports nothing as removed.
  private var hasCursor = false
  private var hasEmitted = false

  init(with program: RunningProgram, for poll: BlockingPoll, limits: RunningProgram.Limits) {
    self.program = program
    self.poll = poll
    self.limits = limits
  }

  /// Sends the order, and waits for the first line. Returns false if the program exits without one.
  func begin(_ order: HostMessage.PollOrder) throws(FetchError) -> Bool {
    hasCursor = !order.cursor.isNull
    poll.onCancel(program.process.cancel)
    program.process.forgetErrors()
    try send(.poll(order))
    if readMore() { return true }
    guard ![.timedOut, .cancelled].contains(program.end().ending) else { throw earlyEnd }
    return false
  }

  /// Answers the program's lines until it ends the poll.
  func goOn() throws(FetchError) {
    while true {
      switch try nextMessage() {
      case .request(let request):
        switch try poll.send(request) {
        case .success(let reply): try send(.reply(reply))
        case .failure(let error): try send(.failure(error))
        }
      case .page(let page):
        try emit(page)
        try send(.next)
      case .done:
        release()
        if hasCursor, !hasEmitted { try emit(Page()) }
        return
      case .fail(let error):
        release()
        throw error
      }
    }
  }

  /// The error for a program that has ended before its poll did.
  var earlyEnd: FetchError { program.failure(within: limits) ?? program.error(.plugin, "exited before it sent 'done'") }

  private func emit(_ page: Page) throws(FetchError) {
    var page = page
    if page.cursor != nil { hasCursor = true }
    if hasCursor { page.isListCutShort = true }
    hasEmitted = true
    try poll.emit(page)
  }

  private func release() {
    poll.onCancel(nil)
    isReusable = unread.isEmpty && !program.hasEnded
  }

  private func send(_ message: HostMessage) throws(FetchError) {
    guard program.process.unsentInput <= limits.lineLength else {
      throw program.error(.plugin, "does not read its standard input")
    }
    program.process.write(message.json.serialized + [.newline])
  }

  private func readMore() -> Bool {
    for line in program.nextLines(within: limits) ?? [] { unread.append(line) }
    return !unread.isEmpty
  }

  private func nextMessage() throws(FetchError) -> ProgramMessage {
    guard !unread.isEmpty || readMore(), let line = unread.popFirst() else { throw earlyEnd }
    let json: JSON
    do { json = try line.json(within: limits) } catch {
      throw program.error(error.kind == .limit ? .limit : .plugin, "sent a line that \(error)")
    }
    do { return try ProgramMessage(json) } catch {
      throw program.error(.plugin, "sent a wrong line: \(error) (\(json.excerpt))")
    }
  }
}
