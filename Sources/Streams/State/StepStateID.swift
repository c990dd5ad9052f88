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
  /// The states of its join, and then those of its steps.
  var stateIDs: [StepStateID] { joinStateIDs + steps.compactMap(stateID) }

  /// One for each source, in their order. A join by key has one more, for the times of its keys.
  var joinStateIDs: [StepStateID] {
    guard joining.isJoin else { return [] }
    let sides = sources.enumerated().map { port, source in
      // The first source of `withLatestFrom` keeps a queue, and the others only their latest record.
      var hash = Digest(of: JSON.bool(joining == .withLatestFrom && port == 0))
      if let keys { hash = hash.followed(by: Digest(of: keys.expressions[port].source)) }
      return StepStateID(kind: kind(ofSide: source), settingsHash: hash, optionsHash: hash)
    }
    guard keys != nil else { return sides }
    let hash = Digest(of: JSON.null)
    return sides + [
      StepStateID(kind: "the index of keys of \(joining.rawValue)", settingsHash: hash, optionsHash: hash)
    ]
  }

  /// The kind of state that its join keeps for a source.
  func kind(ofSide source: String) -> String { "\(joining.rawValue) of \(source)" }

  /// Nil for a step without state.
  func stateID(of step: StepDefinition) -> StepStateID? {
    step.kind.stateIdentity(groupBy: JSON(groupBy?.source)).map {
      StepStateID(kind: step.name, settingsHash: Digest(of: $0), optionsHash: step.optionsHash)
    }
  }
}
