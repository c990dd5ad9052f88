import Platform

/// The summary of each of a step's groups, and the waits in them.
///
/// A summary is a row under its group's hash. Such rows lie all over the database, so each costs more as their number
/// grows. With `numbersGroups`, a summary is only a wait and a number. The number is then stored in the wait's own row,
/// and a dictionary in memory leads from the group to the wait. Such a group gets a row only if the dictionary is full.
package final class GroupSummaries {
  /// The most waiting groups that one step holds in memory. They take 10 MB.
  @TaskLocal package static var capacity = 195_000

  let deadlines: StepDeadlines
  private let table: StateTable
  private let capacity: Int
  private var inMemory: [RecordGroup: (wait: StepDeadlines.Wait, number: Int)] = [:]
  /// The waits are read when the first group is asked for, which a step without `groupBy` never does.
  private var hasReadWaits = false
  /// Whether any group may have a row.
  private lazy var hasRows = !numbersGroups || !table.scan(after: nil, limit: 1).isEmpty
  private let numbersGroups: Bool

  init(in storage: StepStorage, numbersGroups: Bool) {
    deadlines = StepDeadlines(in: storage)
    table = storage.table(.groups)
    capacity = Self.capacity
    self.numbersGroups = numbersGroups
  }

  subscript(group: RecordGroup) -> GroupSummary {
    summaryInMemory(of: group) ?? (hasRows ? table[group.bytes] : nil).map(GroupSummary.init(stored:)) ?? GroupSummary()
  }

  /// The summaries of these groups, for one call to the store at most. Asking for them again soon needs none.
  func readAhead(_ groups: [RecordGroup]) -> [GroupSummary] {
    let others = groups.filter { summaryInMemory(of: $0) == nil }
    if hasRows || inMemory.count + others.count > capacity { table.readAhead(others.map(\.bytes)) }
    return groups.map { self[$0] }
  }

  func setCount(_ count: Int, in summary: inout GroupSummary, of group: RecordGroup) {
    precondition(!numbersGroups, "a machine that holds values only while it waits keeps no count")
    summary.count = count
    table[group.bytes] = summary.stored
  }

  /// Ends the group's wait, if it has one, and begins another unless `start` is nil.
  func setWait(since start: Instant?, in summary: inout GroupSummary, of group: RecordGroup) {
    let wasInMemory = summary.number != nil && inMemory.removeValue(forKey: group) != nil
    let hasRow = !wasInMemory && summary.stored != nil
    if let wait = summary.wait { deadlines.remove(wait) }
    if let start, let number = summary.number, !hasRow, wasInMemory || inMemory.count < capacity {
      let wait = deadlines.add(group, since: start, groupNumber: number)
      summary.wait = wait
      inMemory[group] = (wait, number)
      return
    }
    summary.wait = start.map { deadlines.add(group, since: $0) }
    guard hasRow || start != nil else { return }
    hasRows = true
    table[group.bytes] = summary.stored
  }

  private func summaryInMemory(of group: RecordGroup) -> GroupSummary? {
    guard numbersGroups, group != .ungrouped else { return nil }
    if !exchange(&hasReadWaits, with: true) {
      deadlines.forEachNumberedWait { wait, group, number in inMemory[group] = (wait, number) }
    }
    return inMemory[group].map { GroupSummary(wait: $0.wait, number: $0.number) }
  }
}
