import Platform

/// The calls of a `flatMap` that have failed, and that `retry.for` keeps for another try.
///
/// They wait outside the step's queue. A call that is due goes back only when no other call waits, and such calls take
/// at most half of the slots. So an outage of one service holds up no other call.
final class FailedCalls {
  fileprivate struct History {
    /// On the stream's clock.
    let firstFailure: Instant
    var failures = 0
  }

  private static let shortestWait = Duration.milliseconds(100)
  /// The same as between the tries of one request.
  private static let longestWait = Duration.seconds(60)

  private let plugin: CalledPlugin
  private let queue: CallQueue
  private let context: StepContext
  private let maxRetrying: Int
  /// By the time of the next try and the last ticket: the history and the call.
  private let waiting: StateTable
  /// The stored form of `retrying`.
  private let histories: StateTable
  /// The calls that are back in the queue, by ticket.
  private var retrying: [Int: History] = [:]
  /// `run --once` tries only the calls that were due at its start, or it might never end.
  private let lastDeadline: Instant
  /// Nil until they have been counted.
  private var waitingCount: Int?
  /// The first row of `waiting`, or its absence. Nil if it must be read again.
  private var cachedFirst: [(key: Bytes, value: Bytes)]?
  /// Reading on from here avoids scanning over deleted rows.
  private var lastKeyTaken: Bytes?
  private lazy var timer = StepTimer(
    inSingleRun: .firesIfDue, deadline: { [unowned self] in nextTry }, fire: { [unowned self] in retryFirst() })

  init(of plugin: CalledPlugin, queue: CallQueue, maxConcurrent: Int, in context: StepContext) {
    self.plugin = plugin
    self.queue = queue
    self.context = context
    maxRetrying = max(maxConcurrent / 2, 1)
    waiting = context.storage.table(.waits)
    histories = context.storage.table(.cells)
    lastDeadline = context.host.isSingleRun ? context.realArrivalTime : .distantFuture
    histories.forEachRow { key, row in
      var key = ByteReader(key)
      var value = ByteReader(row.value)
      if let ticket = key.sortable() { retrying[ticket] = History(from: &value) }
    }
    context.host.add(timer)
    context.tally.countFailing = { [unowned self] in count }
  }

  func isRetry(ticket: Int) -> Bool { retrying[ticket] != nil }

  /// Takes the outcome of every call. Returns true if the call is kept for another try, and so must emit nothing.
  func keep(_ call: GroupedRecord, ticket: Int, failure: FetchError?) -> Bool {
    let now = context.realArrivalTime
    let earlier = retrying.removeValue(forKey: ticket)
    if earlier != nil { histories[Bytes(sortable: ticket)] = nil }
    timer.reschedule()
    var history = earlier ?? History(firstFailure: now)
    guard let failure, failure.mayPass, let patience = plugin.retryFor, now < history.firstFailure + patience else {
      return false
    }
    if earlier == nil, first == nil, retrying.isEmpty {
      let notice = "a call has failed, and is tried again for up to \(patience.readable): \(failure)"
      context.host.log.warning(notice, about: context.host.streamName)
    }
    history.failures += 1
    let nextTry = min(now + wait(after: history.failures), history.firstFailure + patience)
    let key = Bytes(sortable: nextTry.unixMicroseconds) + Bytes(sortable: ticket)
    waiting[key] = history.stored + call.stored
    if let last = lastKeyTaken, !last.lexicographicallyPrecedes(key) { lastKeyTaken = nil }
    cachedFirst = nil
    waitingCount? += 1
    context.tally.add(1)
    return true
  }

  private var count: Int {
    let count = waitingCount ?? waiting.count
    waitingCount = count
    return count + retrying.count
  }

  /// The backoff goes on doubling from where the request's own tries have left it.
  private func wait(after failures: Int) -> Duration {
    let backoff = max(plugin.retry.backoff, Self.shortestWait)
    guard backoff < Self.longestWait else { return backoff }
    return min(backoff * (1 << min(plugin.retry.attempts + failures - 2, 10)), Self.longestWait)
  }

  private var first: (key: Bytes, value: Bytes)? {
    if cachedFirst == nil { cachedFirst = waiting.scan(after: lastKeyTaken, limit: 1).map { ($0.key, $0.row.value) } }
    return cachedFirst?.first
  }

  /// Nil while there is no room for another try. The end of any call makes the stream ask again.
  private var nextTry: Instant? {
    guard retrying.count < maxRetrying, queue.hasIdleSlot, let first else { return nil }
    var key = ByteReader(first.key)
    let time = Instant(unixMicroseconds: key.sortable() ?? 0)
    return time <= lastDeadline ? time : nil
  }

  private func retryFirst() {
    guard nextTry != nil, let (key, value) = first else { return }
    waiting[key] = nil
    lastKeyTaken = key
    cachedFirst = nil
    waitingCount? -= 1
    context.tally.add(-1)
    var reader = ByteReader(value)
    guard let history = History(from: &reader), let call = GroupedRecord(stored: reader.rest) else { return }
    let ticket = queue.add(call)
    retrying[ticket] = history
    histories[Bytes(sortable: ticket)] = history.stored
    queue.resume()
  }
}

extension FailedCalls.History {
  fileprivate init?(from reader: inout ByteReader) {
    guard let time = reader.number(), let failures = reader.number() else { return nil }
    self.init(firstFailure: Instant(unixMicroseconds: time), failures: failures)
  }

  fileprivate var stored: Bytes { Bytes(numbers: firstFailure.unixMicroseconds, failures) }
}

extension FetchError {
  /// Whether the same call may well succeed later.
  fileprivate var mayPass: Bool {
    switch kind {
    case .network, .timeout, .quota: true
    default: status.map { $0 == 408 || (500...599).contains($0) } ?? false
    }
  }
}
