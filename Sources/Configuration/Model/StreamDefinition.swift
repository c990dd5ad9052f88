import Expressions
import Hashing
import Steps

/// An entry of `streams`.
package struct StreamDefinition: Sendable {
  package enum Joining: String, CaseIterable, Sendable {
    case from, merge, combineLatest, withLatestFrom, zip

    /// Whether it combines the records of its sources, and so keeps state.
    package var isJoin: Bool { self != .from && self != .merge }
  }

  package var name: String
  package var joining: Joining
  /// Feeds (skipped ones too), inputs, streams, `errors` or `health`. Streams form no cycle.
  package var sources: [String]
  /// Set for a join with `by`.
  package var keys: JoinKeys?
  /// The name that it had before, and whose state it takes over.
  package var was: String?
  package var groupBy: Expression?
  package var steps: [StepDefinition] = []
  /// True if the stream reads optional feeds that were skipped, and its steps need an unset variable too.
  /// It then has no steps and emits nothing, and the state of its steps stays in the store.
  package var isSuspended = false
  /// A hash of everything above. A reload leaves a stream alone if this is the same.
  package var fingerprint = Digest(of: "")

  package init(name: String, joining: Joining, sources: [String]) {
    self.name = name
    self.joining = joining
    self.sources = sources
  }

  /// The name of its join, unless that is `from`, and then the names of its steps.
  package var operatorNames: [String] { (joining == .from ? [] : [joining.rawValue]) + steps.map(\.name) }
}

/// An entry of a stream's `steps`.
package struct StepDefinition: Sendable {
  /// The step with its options.
  package let kind: any StepKind
  /// A hash of the options as they were written. After an edit, it tells apart two steps of the same kind.
  package let optionsHash: Digest
  package var call: CallDefinition?

  package var name: String { type(of: kind).name }
}

/// The dependent call of a step.
package struct CallDefinition: Sendable {
  package var source: PluginUse
  /// How long a failed call is kept for more tries.
  package var retryFor: Duration?
}

extension Configuration {
  /// The present name of each feed and stream that has `was`, by its old name.
  package var renamedSources: [String: String] {
    let names = feeds.map { (was: $0.was, name: $0.name) } + streams.map { (was: $0.was, name: $0.name) }
    let renames = names.compactMap { was, name in was.map { ($0, name) } }
    return Dictionary(renames) { first, _ in first }
  }
}
