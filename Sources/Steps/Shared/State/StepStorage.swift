import Hashing
import Platform
import Store

/// The tables in which one step, or one source of a join, keeps its state.
package struct StepStorage {
  /// The raw values are part of the state's format, so add a new table only at the end.
  enum Part: UInt64, CaseIterable {
    case groups, cells, queueEnds, queues, waits, counters, seen, repeats
  }

  private let subject: UInt64
  private let firstPart: UInt64
  private let store: BufferedStore

  /// - Parameter slot: the name of this state within its stream, such as `scan (number 2)`.
  package init(stream: String, slot: String, in store: BufferedStore) {
    subject = Digest(of: "stream \(stream)").low
    firstPart = Digest(of: slot).low
    self.store = store
  }

  package func clear() {
    for part in Part.allCases { table(part).clear() }
  }

  /// The number of records in the queues of all groups.
  package var queuedRecords: Int {
    var count = 0
    table(.queueEnds).forEachRow { _, row in count += Range(storedPositions: row.value).count }
    return count
  }

  func table(_ part: Part) -> StateTable {
    StateTable(Owner(subject: subject, part: firstPart &+ part.rawValue), in: store)
  }
}
