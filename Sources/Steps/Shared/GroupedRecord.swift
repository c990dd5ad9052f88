import Hashing

/// The hash of a value of `groupBy`.
package typealias RecordGroup = Digest

extension RecordGroup {
  /// The only group of a stream that has no `groupBy`.
  package static let ungrouped = RecordGroup(high: 0, low: 0)
}

/// A record with the group that it was given when it entered the stream's steps.
package struct GroupedRecord {
  package let record: Record
  package let group: RecordGroup

  package init(record: Record, group: RecordGroup) {
    self.record = record
    self.group = group
  }
}
