/// A stream's join, its `groupBy` or one of its steps, as `status` and `why` see it.
final class RunningOperator {
  let name: String
  /// Set only in a traced graph.
  private(set) var wasReached = false

  private let tally: StepTally
  private let countStored: () -> Int
  /// How many records it was given, less those that it has passed on. Counted only in a traced graph.
  private var recordsStopped = 0

  /// - Parameter countStored: counts the held records in the store.
  init(name: String, tally: StepTally, countStored: @escaping () -> Int = { 0 }) {
    self.name = name
    self.tally = tally
    self.countStored = countStored
  }

  var heldRecords: Int { tally.heldRecords(countStored: countStored) }
  var failingCalls: Int { tally.countFailing() }

  var holdsTracedRecord: Bool { tally.hasTakenRecord && recordsStopped > 0 }

  func tracing(input stage: @escaping Stage) -> Stage {
    { [unowned self] record, group in
      wasReached = true
      recordsStopped += 1
      stage(record, group)
    }
  }

  func tracing(output stage: @escaping Stage) -> Stage {
    { [unowned self] record, group in
      // A join or a `collect` may pass on any number of records in one, so none counts as stopped afterwards.
      recordsStopped = 0
      stage(record, group)
    }
  }

  func forgetTrace() {
    wasReached = false
    recordsStopped = 0
    tally.hasTakenRecord = false
  }
}
