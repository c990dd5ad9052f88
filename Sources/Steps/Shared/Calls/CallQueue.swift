import Platform

/// The dependent calls of one step. Each is stored from when its record arrives until its results are emitted.
///
/// Only running calls are in memory. After a restart they are first in the queue, and so are made again.
package final class CallQueue {
  /// Starts a call, which must call `done` in the event that emits its results.
  typealias Start = (GroupedRecord, _ ticket: Int, _ done: @escaping () -> Void) -> (any Cancellable)?

  var start: Start = { _, _, _ in nil }

  private unowned let host: any StepHost
  private let table: StateTable
  private let tally: StepTally
  private let maxConcurrent: Int
  private var tickets: StoredCounter
  private var running: [Int: any Cancellable] = [:]
  /// Every call up to this ticket has been started or removed.
  private var lastStarted = 0

  init(in context: StepContext, maxConcurrent: Int) {
    host = context.host
    tally = context.tally
    table = context.storage.table(.queues)
    tickets = StoredCounter(in: context.storage.table(.counters), named: "ticket")
    self.maxConcurrent = max(maxConcurrent, 1)
    if table.scan(after: nil, limit: 1).isEmpty { lastStarted = tickets.last }
    host.add(self)
  }

  package var isBusy: Bool { !running.isEmpty || lastStarted < tickets.last }

  /// Whether no call waits for its turn, and one more may run.
  var hasIdleSlot: Bool { lastStarted >= tickets.last && running.count < maxConcurrent }

  /// Queues a call, and returns its number in the queue, its ticket.
  @discardableResult
  func add(_ call: GroupedRecord) -> Int {
    let ticket = tickets.next()
    table[Bytes(sortable: ticket)] = call.stored
    tally.add(1)
    return ticket
  }

  /// Queues a call, and starts it if it is its turn.
  func addAndStart(_ call: GroupedRecord) {
    let ticket = add(call)
    if lastStarted == ticket - 1, freeSlots > 0 { begin(call, ticket: ticket) } else { resume() }
  }

  /// Takes a call out of the queue, and cancels it if it is running.
  func remove(_ ticket: Int) {
    table[Bytes(sortable: ticket)] = nil
    tally.add(-1)
    running.removeValue(forKey: ticket)?.cancel()
  }

  /// Starts as many calls as there is room for.
  package func resume() {
    while lastStarted < tickets.last, freeSlots > 0 {
      let rows = table.scan(after: Bytes(sortable: lastStarted), limit: min(freeSlots, 256))
      if rows.isEmpty { lastStarted = tickets.last }
      for (key, row) in rows {
        var reader = ByteReader(key)
        guard let ticket = reader.sortable(), let call = GroupedRecord(stored: row.value[...]) else {
          table[key] = nil
          continue
        }
        begin(call, ticket: ticket)
      }
    }
  }

  /// Cancels the running calls. They stay in the queue.
  package func cancel() {
    let calls = running.sorted { $0.key < $1.key }
    running = [:]
    if let first = calls.first { lastStarted = first.key - 1 }
    for (_, call) in calls { call.cancel() }
  }

  private var freeSlots: Int { host.mayStartCalls ? maxConcurrent - running.count : 0 }

  private func begin(_ call: GroupedRecord, ticket: Int) {
    lastStarted = ticket
    running[ticket] = start(call, ticket) { [weak self] in
      guard let self else { return }
      running[ticket] = nil
      table[Bytes(sortable: ticket)] = nil
      tally.add(-1)
      resume()
    }
  }
}
