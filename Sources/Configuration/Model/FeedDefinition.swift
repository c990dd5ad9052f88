import Cron
import Expressions
import Hashing

/// An entry of `feeds`, with `defaults` and its plugin's own defaults applied.
package struct FeedDefinition: Sendable {
  package enum Schedule: Equatable, Sendable {
    case every(Duration)
    case continuous
    case cron(CronSchedule)
  }

  package enum Emit: Equatable, Sendable {
    case changes(Set<Change>)
    case snapshot
  }

  /// One value of `forEach`.
  package struct Each: Sendable {
    package let value: JSON

    package init(_ value: JSON) { self.value = value }

    /// What the value is known by: a mapping's `id`, else its `url`, else the value itself, as text.
    package var key: String { value["id"].text ?? value["url"].text ?? value.text ?? "" }
  }

  package var name: String
  package var source: PluginUse
  package var schedule: Schedule
  package var jitter: Duration = .zero
  /// No two have one key.
  package var forEach: [Each]?
  package var filter: Expression?
  package var emit = Emit.changes([.added, .changed])
  package var skipsFirstRun = false
  package var remember: Duration = .seconds(90 * 86_400)
  package var addsPrevious = false
  package var addsRaw = false
  package var expectedSuccess: Duration?
  package var expectedRecord: Duration?
  /// Of everything above but `forEach`. A reload leaves a feed alone if this is the same.
  package var fingerprint = Digest(of: "")

  package init(name: String, source: PluginUse, schedule: Schedule) {
    self.name = name
    self.source = source
    self.schedule = schedule
  }
}
