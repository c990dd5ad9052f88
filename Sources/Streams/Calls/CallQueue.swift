import Configuration
import Platform

/// The dependent calls of one step, in the store from when their record comes until their results are emitted.
///
/// Only those under way are in memory. After a restart they are simply first in the queue again.
final class CallQueue {
  /// Starts a call, and says `done` in the event that emits its results.
  typealias Start = (Grouped, _ done: @escaping () -> Void) -> (any Cancellable)?

  var start: Start = { _, _ in nil }

  private let table: Table
  private let maxConcurrent: Int
  private var tickets: Counter
  private var underWay: [Int: any Cancellable] = [:]
  /// Every call up to this ticket has been started or removed.
  private var started = 0

  init(at place: StepStorage, maxConcurrent: Int) {
    table = place.table(.queues)
    tickets = Counter(in: place.table(.counters), named: "ticket")
    self.maxConcurrent = max(maxConcurrent, 1)
    if table.scan(after: nil, limit: 1).isEmpty { started = tickets.last }
  }

  var isBusy: Bool { !underWay.isEmpty || started < tickets.last }

  /// Queues a call, and returns its ticket.
  @discardableResult
  func add(_ call: Grouped) -> Int {
    let ticket = tickets.next()
    table[Bytes(sortable: ticket)] = call.stored
    return ticket
  }

  /// Queues a call, and starts it if it is its turn.
  func addAndStart(_ call: Grouped) {
    let ticket = add(call)
    if started == ticket - 1, vacancies > 0 { begin(call, ticket: ticket) } else { resume() }
  }

  /// Takes a call out of the queue, and cancels it if it is under way.
  func remove(_ ticket: Int) {
    table[Bytes(sortable: ticket)] = nil
    underWay.removeValue(forKey: ticket)?.cancel()
  }

  /// Starts as many calls as there is room for.
  func resume() {
    while started < tickets.last, vacancies > 0 {
      let rows = table.scan(after: Bytes(sortable: started), limit: min(vacancies, 256))
      if rows.isEmpty { started = tickets.last }
      for (key, row) in rows {
        var reader = ByteReader(key)
        guard let ticket = reader.sortable(), let call = Grouped(stored: row.value[...]) else {
          table[key] = nil
          continue
        }
        begin(call, ticket: ticket)
      }
    }
  }

  /// Cancels the calls under way, which stay queued.
  func cancel() {
    let calls = underWay.sorted { $0.key < $1.key }
    underWay = [:]
    if let first = calls.first { started = first.key - 1 }
    for (_, call) in calls { call.cancel() }
  }

  private var vacancies: Int { table.host.hasRoom ? maxConcurrent - underWay.count : 0 }

  private func begin(_ call: Grouped, ticket: Int) {
    started = ticket
    underWay[ticket] = start(call) { [weak self] in
      guard let self else { return }
      underWay[ticket] = nil
      table[Bytes(sortable: ticket)] = nil
      resume()
    }
  }
}
