import Configuration
import Expressions

/// The time as the operators see it.
final class StreamClock {
  private unowned let host: any StreamHost
  /// The deadline that is being fired. `run --once` fires them early, and what follows must seem to come then.
  var firing: Instant?

  init(host: any StreamHost) { self.host = host }

  var now: Instant { max(host.now, firing ?? .distantPast) }
}

/// What the steps of one stream share.
struct StreamContext {
  let name: String
  unowned let host: any StreamHost
  let clock: StreamClock

  /// The expression's first result. Nil if it failed, which is reported and costs the record.
  func value(of expression: Expression, for record: Record, step: String, variables: JSONObject? = nil) -> JSON? {
    var scope = scope
    if let variables { scope.variables = variables }
    do {
      return try expression.first(record.json, in: scope)
    } catch {
      report(error, step: step, record: record)
      return nil
    }
  }

  /// All of the expression's results, or none if it failed.
  func values(of expression: Expression, for record: Record, step: String) -> [JSON] {
    do {
      return try expression.all(record.json, in: scope)
    } catch {
      report(error, step: step, record: record)
      return []
    }
  }

  private var scope: Scope { Scope(now: host.now) }

  private func report(_ error: ExpressionError, step: String, record: Record) {
    host.report(FetchError(.expression, "\(step): \(error)"), stream: name, record: record)
  }
}

/// Where one step of one stream keeps its state.
struct StepStorage {
  let context: StreamContext
  let holding: StepStateID

  func table(_ part: StepStateID.Part) -> Table {
    Table(owner: holding.owner(part, in: context.name), host: context.host)
  }
}
