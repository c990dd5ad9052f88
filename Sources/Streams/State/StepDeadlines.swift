import Configuration
import Platform

/// The waits of one step's groups, in the order in which they began. Only the first is kept in memory.
final class StepDeadlines {
  /// When a wait began, and its turn among those that began then.
  struct Wait: Comparable {
    let since: Instant
    let turn: Int

    static func < (left: Wait, right: Wait) -> Bool { (left.since, left.turn) < (right.since, right.turn) }

    var key: Bytes { Bytes(sortable: since.unixMicroseconds) + Bytes(sortable: turn) }
  }

  struct First {
    let wait: Wait
    let group: Group
    let deadline: Instant?
  }

  private let table: Table
  private let deadline: (Instant) -> Instant?
  private var turns: Counter
  /// The outer nil means that it has to be looked up.
  private var known: First??

  init(_ place: StepStorage, deadline: @escaping (_ since: Instant) -> Instant?) {
    table = place.table(.waits)
    turns = Counter(in: place.table(.counters), named: "turn")
    self.deadline = deadline
  }

  var first: First? {
    if let known { return known }
    let found = table.scan(after: nil, limit: 1).first.flatMap { key, row -> First? in
      guard let wait = Wait(key: key[...]), let group = Group(bytes: row.value) else { return nil }
      return First(wait: wait, group: group, deadline: deadline(wait.since))
    }
    known = .some(found)
    return found
  }

  func add(_ group: Group, since: Instant) -> Wait {
    let wait = Wait(since: since, turn: turns.next())
    table[wait.key] = group.bytes
    if let first = known, first.map({ wait < $0.wait }) ?? true { known = nil }
    return wait
  }

  func remove(_ wait: Wait) {
    table[wait.key] = nil
    if known??.wait == wait { known = nil }
  }
}

extension StepDeadlines.Wait {
  init?(key: ArraySlice<UInt8>) {
    var reader = ByteReader(Array(key))
    guard let since = reader.sortable(), let turn = reader.sortable() else { return nil }
    self.init(since: Instant(unixMicroseconds: since), turn: turn)
  }
}
