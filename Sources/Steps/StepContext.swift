import Expressions
import Store

/// The running stream that a step is part of. Steps use it through their `StepContext`.
package protocol StepHost: AnyObject {
  var streamName: String { get }
  var bufferedStore: BufferedStore { get }
  var log: Log { get }
  /// The wall time of the current event.
  var now: Instant { get }
  /// The wall time at which the current record counts as arriving. It is earlier than `now` for a record that has
  /// waited in a backlog, and later for one that `run --once` has released early.
  var arrivalTime: Instant { get }
  var clock: StreamClock { get }
  /// False while no new dependent call should start.
  var mayStartCalls: Bool { get }
  /// Whether this is the single round of `run --once`.
  var isSingleRun: Bool { get }

  /// Sends a failure to `errors`. `record` is the one that it concerns.
  func report(_ error: FetchError, record: Record)

  // A step calls these from `makeStage`, for the parts that the stream must drive.
  func add(_ timer: StepTimer)
  func add(_ queue: CallQueue)
  func add(_ prefetcher: any Prefetcher)
}

/// Everything that one step can use while it runs: its output, its storage, the time and the errors stream.
package final class StepContext {
  /// Passes a record on to the rest of the stream.
  package var emit: Stage = { _, _ in }
  package unowned let host: any StepHost
  package let storage: StepStorage
  package let tally = StepTally()
  /// The plugin of a step that declares `callsPlugin`.
  package var calledPlugin: CalledPlugin?
  /// Whether the step's records come in the groups of a `groupBy`.
  package var isGrouped = false

  private let name: String

  /// - Parameter name: what error messages call the step.
  package init(name: String, storage: StepStorage, host: any StepHost) {
    self.name = name
    self.storage = storage
    self.host = host
  }

  /// The current record's time on the stream's clock. Start every wait from this.
  var arrivalTime: Instant { host.clock.streamTime(of: host.arrivalTime) }

  /// The same, but never ahead of the present. It is for waits that `run --once` must not cut short.
  var realArrivalTime: Instant { host.clock.streamTime(of: min(host.arrivalTime, host.now)) }

  /// Under a `groupBy`, has the step read its state for the groups of a whole page at once.
  func prefetchGroups<Held>(of memory: StoredMemory<Held>) {
    if isGrouped { host.add(GroupPrefetcher { memory.readAhead($0, withFirstValues: false) }) }
  }

  /// The expression's first result. If it fails, the failure is reported and the result is nil.
  /// - Parameter label: what the error message calls the expression; by default, the step's name.
  package func value(of expression: Expression, for record: Record, label: String? = nil, variables: JSONObject? = nil)
    -> JSON?
  {
    var scope = Scope(now: host.now)
    if let variables { scope.variables = variables }
    do {
      return try expression.first(record.json, in: scope)
    } catch {
      host.report(FetchError(.expression, "\(label ?? name): \(error)"), record: record)
      return nil
    }
  }

  /// All of the expression's results. If it fails, the failure is reported and there are none.
  func values(of expression: Expression, for record: Record) -> [JSON] {
    do {
      return try expression.all(record.json, in: Scope(now: host.now))
    } catch {
      host.report(FetchError(.expression, "\(name): \(error)"), record: record)
      return []
    }
  }
}

/// A step that can read the stored rows for many records at once, which saves round trips to a distant database.
///
/// The records are only a guess, since earlier steps may still change or drop them.
package protocol Prefetcher: AnyObject {
  /// False while the step reads no rows for its records.
  var readsRows: Bool { get }
  /// Notes a record that is likely to come soon. It must change no state and report no error.
  func expect(_ record: Record, group: RecordGroup)
  /// Reads the rows for the records that were noted.
  func prefetch()
}
