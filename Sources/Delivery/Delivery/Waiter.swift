import Platform

/// Lets a sink's thread wait in a way that a stop can cut short.
final class Waiter: Sendable {
  private let isInterrupted = Locked(false)
  private let cancellation = Locked<(@Sendable () -> Void)?>(nil)

  func interrupt() {
    isInterrupted.withLock { $0 = true }
    cancellation.current?()
  }

  func check() throws(SinkError) { if isInterrupted.current { throw SinkError("stopped") } }

  func pause(_ duration: Duration) throws(SinkError) {
    isInterrupted.wait(atMost: duration) { $0 ? true : nil }
    try check()
  }

  /// Runs `work`, which blocks until it is done or `cancel` is called.
  func whileWaiting<Result>(cancel: @escaping @Sendable () -> Void, _ work: () -> Result) -> Result {
    cancellation.withLock { $0 = cancel }
    defer { cancellation.withLock { $0 = nil } }
    if isInterrupted.current { cancel() }
    return work()
  }

  /// Blocks until the work that `start` begins has answered. `start` returns what cancels it.
  func answer<Answer: Sendable>(
    to start: (@escaping @Sendable (Answer) -> Void) -> @Sendable () -> Void
  ) throws(SinkError) -> Answer {
    try check()
    let outcome = Locked<(answer: Answer?, isCancelled: Bool)>((nil, false))
    let cancel = start { answer in outcome.withLock { $0.answer = answer } }
    let giveUp: @Sendable () -> Void = { outcome.withLock { $0.isCancelled = true } }
    whileWaiting(cancel: giveUp) {
      _ = outcome.wait { $0.answer != nil || $0.isCancelled ? true : nil }
    }
    if let answer = outcome.current.answer { return answer }
    cancel()
    throw SinkError("stopped")
  }
}
