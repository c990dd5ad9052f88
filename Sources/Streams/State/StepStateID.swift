import Configuration
import Hashing
import Platform
import Store

/// The state that one step, or one source of a join, keeps in the store.
struct StepStateID: Equatable {
  /// The tables of a holding. The raw values are part of the state's format.
  enum Part: UInt64, CaseIterable {
    case groups, cells, queueEnds, queues, waits, counters, seen
  }

  /// The operator and which occurrence of it this is, as a notice words it: `scan (number 2)`.
  let name: String
  /// Of what gives the state its meaning. Durations and counts do not.
  let meaning: Digest

  /// That of a step without state.
  private static let nothing = StepStateID(name: "", meaning: Digest(of: JSON.null))

  /// The holdings of a stream: one for each source of a join, and one for each step.
  static func all(of stream: StreamDefinition) -> (sources: [StepStateID], steps: [StepStateID]) {
    var occurrences: [String: Int] = [:]
    func holding(_ name: String, _ meaning: JSON) -> StepStateID {
      let earlier = occurrences[name, default: 0]
      occurrences[name] = earlier + 1
      return StepStateID(name: earlier == 0 ? name : "\(name) (number \(earlier + 1))", meaning: Digest(of: meaning))
    }
    let joins = stream.joining != .from && stream.joining != .merge
    let sources = (joins ? stream.sources : []).enumerated().map { port, source in
      holding("\(stream.joining.rawValue) of \(source)", .bool(stream.joining == .withLatestFrom && port == 0))
    }
    let groupBy = JSON(stream.groupBy?.source)
    return (
      sources, stream.steps.map { $0.identity(groupBy: groupBy).map { holding($0.name, $0.meaning) } ?? .nothing }
    )
  }

  /// Those of a stream's holdings that can have rows.
  static func kept(by stream: StreamDefinition) -> [StepStateID] {
    let (sources, steps) = all(of: stream)
    return sources + steps.filter { $0 != .nothing }
  }

  static func subject(of stream: String) -> UInt64 { Digest(of: "stream \(stream)").low }

  func owner(_ part: Part, in stream: String) -> Owner {
    Owner(subject: Self.subject(of: stream), part: Digest(of: name).low &+ part.rawValue)
  }
}

extension Step {
  fileprivate func identity(groupBy: JSON) -> (name: String, meaning: JSON)? {
    switch self {
    case .filter, .map, .split, .print: nil
    case .removeDuplicates(let value): ("removeDuplicates", [groupBy, JSON(value?.source)])
    case .distinct(let value, _): ("distinct", [groupBy, .string(value.source)])
    case .scan(let initial, let next): ("scan", [groupBy, initial, .string(next.source)])
    case .debounce: ("debounce", groupBy)
    case .throttle: ("throttle", groupBy)
    case .collect: ("collect", groupBy)
    case .dropFirst: ("dropFirst", groupBy)
    case .prefix: ("prefix", groupBy)
    case .switchToLatest: ("switchToLatest", groupBy)
    // These have one queue for all groups.
    case .delay: ("delay", .null)
    case .flatMap: ("flatMap", .null)
    }
  }
}
