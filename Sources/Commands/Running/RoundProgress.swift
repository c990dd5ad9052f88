import Configuration
import Engine
import Platform
import Store

/// The progress of `run --once` on a terminal.
final class RoundProgress: Sendable {
  private struct Counts {
    /// How many polls the configuration lists. The values of a `forEach` that come from a stream add to them.
    let expected: Int
    var begun = 0
    var polls = 0
    var records = 0
    var failures = 0
    /// These show that a poll of many pages or slices is getting on.
    var requests = 0

    var summary: String {
      "polled \(polls) of \(max(expected, begun, polls)): \(counted(records, "record"))"
        + (failures > 0 ? ", \(failures) failed" : "")
    }
  }

  private struct CountingTransport: HTTPTransport {
    let inner: any HTTPTransport
    let counts: Locked<Counts>

    func start(_ exchange: Exchange, then: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void)
      -> @Sendable () -> Void
    {
      counts.withLock { $0.requests += 1 }
      return inner.start(exchange, then: then)
    }
  }

  let line: ProgressLine
  private let counts: Locked<Counts>
  /// Whether records are printed on the terminal that shows the line.
  private let sharesTerminal: Bool

  init(of configuration: Configuration, isOutputATerminal: Bool) {
    let counts = Locked(Counts(expected: configuration.feeds.reduce(0) { $0 + ($1.forEach?.count ?? 1) }))
    self.counts = counts
    sharesTerminal = isOutputATerminal && configuration.sinks.contains { $0.plugin?.destination == .standardOutput }
    let start = SystemClock.monotonic.now
    line = ProgressLine(isWanted: true) {
      let current = counts.current
      let elapsed = Duration.seconds((SystemClock.monotonic.now - start).components.seconds)
      return "\(current.summary); \(counted(current.requests, "request")) in \(elapsed.readable)"
    }
  }

  /// Keeps the line out of the way of records, until the result is released. Call it before the sinks start, so that it
  /// hears of each commit before they do.
  func makeRoomForRecords(of store: any Store) -> (any AnyObject & Sendable)? {
    guard sharesTerminal else { return nil }
    return store.observe { [line] in line.makeRoom() }
  }

  func countingRequests(of transport: any HTTPTransport) -> any HTTPTransport {
    CountingTransport(inner: transport, counts: counts)
  }

  @Sendable func take(_ notice: PollNotice) {
    counts.withLock { counts in
      if case .began = notice { counts.begun += 1 }
      guard case .ended(_, _, let records, let failure) = notice else { return }
      counts.polls += 1
      counts.records += records
      if failure != nil { counts.failures += 1 }
    }
  }

  func finish() {
    line.end()
    line.say(counts.current.summary)
  }
}
