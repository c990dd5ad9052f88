import Cron
import Expressions
import Hashing

/// An entry of `feeds`, with `defaults` and its plugin's own defaults applied.
package struct FeedDefinition: Sendable {
  package enum Schedule: Equatable, Sendable {
    case every(Duration)
    case continuous
    case cron(CronSchedule)
    /// Only for a parent record, on `fetch`, and after a failure.
    case never
  }

  package enum Emit: Equatable, Sendable {
    case changes(Set<Change>)
    case snapshot
  }

  /// One value of `forEach`.
  package struct Each: Sendable {
    /// What records carry as `each`.
    package let value: JSON
    /// For a value of `forEach.from`, the latest record with its key. It is loaded only for a poll.
    package var parent: Record?

    package init(_ value: JSON) { self.value = value }

    /// What templates and expressions read as `$each`.
    package var variable: JSON { parent?.json ?? value }

    /// What the value is known by: a mapping's `id`, else its `url`, else the value itself, as text.
    package var key: String { value["id"].text ?? value["url"].text ?? value.text ?? "" }
  }

  package var name: String
  package var source: PluginUse
  package var schedule: Schedule
  package var jitter: Duration = .zero
  /// No two have one key. It is empty for a feed with a `parent`, whose values are in the state.
  package var forEach: [Each]?
  /// The feed or stream that `forEach.from` names.
  package var parent: String?
  /// Where it listens, if it does. In a cluster, the feeds of one address run on one node.
  package var listenAddress: String?
  package var filter: Expression?
  package var emit = Emit.changes([.added, .changed])
  package var skipsFirstRun = false
  package var remember: Duration = .seconds(90 * 86_400)
  package var addsPrevious = false
  package var addsRaw = false
  package var expectedSuccess: Duration?
  package var expectedRecord: Duration?
  package var addsDiff = false
  /// Whether the file says `paused: true`. A pause by command is in the state.
  package var isPaused = false
  /// Its former name, whose state it takes over.
  package var was: String?
  /// Of everything above but `forEach`. A reload leaves a feed alone if this is the same.
  package var fingerprint = Digest(of: "")
  /// A hash of the settings by which a stored id is found again. If it changes, every item may be emitted again.
  package var idFingerprint = Digest(of: "")
  /// A hash of those `fields` that `watch` compares. If it changes, every item may come as `changed`.
  package var fieldsFingerprint = Digest(of: "")
  /// Set by commands that poll a feed on a state that is thrown away. It is then polled even if it is paused or not due.
  package var isTrial = false

  package init(name: String, source: PluginUse, schedule: Schedule) {
    self.name = name
    self.source = source
    self.schedule = schedule
  }
}
