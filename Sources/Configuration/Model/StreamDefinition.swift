import Expressions
import Hashing
import Steps

/// An entry of `streams`.
package struct StreamDefinition: Sendable {
  package enum Joining: String, CaseIterable, Sendable {
    case from, merge, combineLatest, withLatestFrom, zip
  }

  package var name: String
  package var joining: Joining
  /// Feeds (skipped ones too), inputs, streams, `errors` or `health`. Streams form no cycle.
  package var sources: [String]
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
}
