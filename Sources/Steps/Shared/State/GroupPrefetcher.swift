/// Reads ahead what a step keeps for the groups, or the keys, of the records that are about to come.
final class GroupPrefetcher: Prefetcher {
  private let groupOfRecord: (Record, RecordGroup) -> RecordGroup?
  private let read: ([RecordGroup]) -> Void
  private var expected: Set<RecordGroup> = []

  /// - Parameter groupOfRecord: by default, a record's group is the one that `groupBy` gives it.
  init(groupOfRecord: @escaping (Record, RecordGroup) -> RecordGroup? = { $1 }, read: @escaping ([RecordGroup]) -> Void)
  {
    self.groupOfRecord = groupOfRecord
    self.read = read
  }

  var readsRows: Bool { true }

  func expect(_ record: Record, group: RecordGroup) {
    if let group = groupOfRecord(record, group) { expected.insert(group) }
  }

  func prefetch() {
    let groups = exchange(&expected, with: [])
    if groups.count > 1 { read(Array(groups)) }
  }
}
