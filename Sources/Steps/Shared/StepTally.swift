/// What `status` and `why` can learn about a running step or join.
package final class StepTally {
  /// Whether a record has been left with the step since this was last set to false.
  package var hasTakenRecord = false
  /// Counts the calls that have failed and will be made again.
  package internal(set) var countFailing: () -> Int = { 0 }
  /// The records that the step holds. It is nil until somebody asks, since the first count must read the store.
  private var held: Int?

  var isCounting: Bool { held != nil }

  /// - Parameter countStored: counts the held records in the store. Only the first call uses it.
  package func heldRecords(countStored: () -> Int) -> Int {
    let count = held ?? countStored()
    held = count
    return count
  }

  /// Notes that the step holds this many more records, or fewer.
  func add(_ count: Int) {
    held? += count
    if count > 0 { hasTakenRecord = true }
  }

  /// Notes that the step has kept a record without holding more than before.
  func noteReplaced() { hasTakenRecord = true }
}
