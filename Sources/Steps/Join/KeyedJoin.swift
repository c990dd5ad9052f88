import Expressions
import Hashing
import Platform

/// What `by` and `within` say about a join.
package struct JoinKeys: Sendable {
  /// The key of each source, in the order of the sources.
  package let expressions: [Expression]
  /// How long a key is remembered after its last record. Nil is for ever.
  package let within: Duration?

  package init(expressions: [Expression], within: Duration?) {
    self.expressions = expressions
    self.within = within
  }
}

/// Runs a join apart for each key. All of it is in the store, so memory does not grow with the number of keys.
package final class KeyedJoin<Rule: Machine<Record, Joined<Record>>> where Rule.Held == Record {
  /// The most waiting records that one firing of the timer gives up.
  private static var batchSize: Int { 128 }

  private let keys: JoinKeys
  private let sources: [String]
  private let portsWithLatest: Range<Int>
  private let context: StepContext
  private let runner: MachineRunner<Rule>
  /// For each key that holds something, its wait in `expiries`.
  private let waits: StateTable
  /// Kept even without `within`, so that adding it applies to the keys that are there.
  private let expiries: StepDeadlines

  /// - Parameters:
  ///   - portsWithLatest: the sources of which the machine keeps the latest record. It queues those of the others.
  ///   - ports: the storage for each source. The context's own storage takes the times of the keys.
  package init(
    _ machine: Rule, keys: JoinKeys, sources: [String], portsWithLatest: Range<Int>, ports: [StepStorage],
    in context: StepContext, emit: @escaping (Joined<Record>) -> Void
  ) {
    self.keys = keys
    self.sources = sources
    self.portsWithLatest = portsWithLatest
    self.context = context
    runner = MachineRunner(machine, in: context, ports: ports) { joined, _ in emit(joined) }
    waits = context.storage.table(.groups)
    expiries = StepDeadlines(in: context.storage)
    expiries.fire(after: keys.within, inSingleRun: .firesIfDue, in: context) { [unowned self] wait, key in
      forget(key, wait: wait, limit: Self.batchSize)
    }
    context.host.add(
      GroupPrefetcher(groupOfRecord: { [unowned self] record, _ in likelyKey(of: record) }) { [unowned self] keys in
        waits.readAhead(keys.map(\.bytes))
        runner.memory.readAhead(keys, withFirstValues: true)
      })
  }

  package func receive(_ record: Record, port: Int) {
    guard let key = key(of: record, port: port) else { return }
    let now = context.realArrivalTime
    let oldWait = waits[key.bytes].flatMap { StepDeadlines.Wait(key: $0[...]) }
    if let oldWait {
      // The timer may be overdue, as after a restart. The record must not meet what should have been forgotten.
      let isOverdue = keys.within.map { oldWait.since + $0 <= now } ?? false
      if isOverdue { forget(key, wait: oldWait, limit: .max) } else { expiries.remove(oldWait) }
    }
    let keepsLatest = portsWithLatest.contains(port)
    let isRemoval = keepsLatest && record[.change].string == Change.removed.rawValue
    if isRemoval {
      runner.memory.select(key)
      runner.memory[cell: port] = nil
    } else {
      runner.receive(record, port: port, group: key)
    }
    // Any record but a removal leaves something behind, except in a `zip`.
    let mayBeEmpty = isRemoval || portsWithLatest.isEmpty
    waits[key.bytes] = mayBeEmpty && isSelectedKeyEmpty ? nil : expiries.add(key, since: now).key
  }

  private var isSelectedKeyEmpty: Bool {
    sources.indices.allSatisfy { port in
      portsWithLatest.contains(port) ? runner.memory[cell: port] == nil : runner.memory.length(ofQueue: port) == 0
    }
  }

  private func key(of record: Record, port: Int) -> RecordGroup? {
    let expression = keys.expressions[port]
    guard let value = context.value(of: expression, for: record, label: "by") else { return nil }
    guard let text = value.textAsKey else {
      let message = "by: the key \(expression.source) is null for this record of \(sources[port])"
      context.host.report(FetchError(.expression, message), record: record)
      return nil
    }
    return Digest(of: text)
  }

  /// The key of a record that comes straight from one of the sources.
  private func likelyKey(of record: Record) -> RecordGroup? {
    guard let port = sources.firstIndex(of: record[.stream].string ?? "") else { return nil }
    let value = try? keys.expressions[port].first(record.json, in: Scope(now: context.host.now))
    return value?.textAsKey.map { Digest(of: $0) }
  }

  /// Reports up to `limit` of the key's waiting records. If that leaves none, it forgets the key.
  private func forget(_ key: RecordGroup, wait: StepDeadlines.Wait, limit: Int) {
    let memory = runner.memory
    var count = 0
    memory.select(key)
    for port in sources.indices where !portsWithLatest.contains(port) {
      while memory.length(ofQueue: port) > 0 {
        guard count < limit else { return }
        count += 1
        if let record = memory.first(inQueue: port) { reportUnmatched(record, port: port) }
        memory.removeFirst(fromQueue: port)
      }
    }
    for port in portsWithLatest { memory[cell: port] = nil }
    expiries.remove(wait)
    waits[key.bytes] = nil
  }

  private func reportUnmatched(_ record: Record, port: Int) {
    let key = (try? keys.expressions[port].first(record.json, in: Scope(now: context.host.now)))?.text ?? ""
    let time = keys.within?.readable ?? ""
    let message = "a record of \(sources[port]) found no match within \(time) for the key \(key)"
    context.host.report(FetchError(.timeout, message), record: record)
  }
}

extension JSON {
  /// The value as text. A number loses a fraction of only zeros, since some services write the id 7 as `7.0`.
  /// It works on the digits, because a `Double` would round a long id to its neighbour.
  fileprivate var textAsKey: String? {
    guard case .number(.literal(let spelling)) = self, let point = spelling.firstIndex(of: "."),
      spelling[point...].dropFirst().allSatisfy({ $0 == "0" })
    else { return text }
    return String(spelling[..<point])
  }
}
