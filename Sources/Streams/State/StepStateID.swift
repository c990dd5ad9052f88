import Configuration
import Hashing

/// Describes the state that a step, or one source of a join, needs. `StepStateIndex` finds the stored state for it.
struct StepStateID {
  /// The step's name, such as `scan`. For a source of a join it is like `zip of a`.
  let kind: String
  /// A hash of the settings that the stored state depends on. If it changes, the state is reset.
  /// Durations and counts are left out, so editing them keeps the state.
  let settingsHash: Digest
  /// A hash of all the options. It only decides between states that would fit equally well.
  let optionsHash: Digest
}

extension StreamDefinition {
  /// The states of its join, in the order of the sources, and then those of its steps.
  var stateIDs: [StepStateID] { joinStateIDs + steps.compactMap(stateID) }

  var joinStateIDs: [StepStateID] {
    guard joining != .from, joining != .merge else { return [] }
    return sources.enumerated().map { port, source in
      // The first source of `withLatestFrom` keeps a queue, and the others only their latest record.
      let hash = Digest(of: JSON.bool(joining == .withLatestFrom && port == 0))
      return StepStateID(kind: "\(joining.rawValue) of \(source)", settingsHash: hash, optionsHash: hash)
    }
  }

  /// Nil for a step without state.
  func stateID(of step: StepDefinition) -> StepStateID? {
    step.kind.stateIdentity(groupBy: JSON(groupBy?.source)).map {
      StepStateID(kind: step.name, settingsHash: Digest(of: $0), optionsHash: step.optionsHash)
    }
  }
}
