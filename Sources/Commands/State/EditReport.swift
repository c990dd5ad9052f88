import Configuration
import Delivery
import Engine
import Streams

/// What starting with a configuration would do to the stored state.
struct EditReport {
  let warnings: [String]
  private let effects: [EditEffect]

  init(on state: StoredState) throws {
    let configuration = state.configuration
    let store = state.store
    effects =
      try StoredFeeds.effects(of: configuration, on: store)
      + StoredStreams.effects(of: configuration, on: store, now: .now)
      + StoredSinks.effects(of: configuration, on: store, node: state.node, now: .now)
    let renames = try StoredFeeds.renames(in: configuration, on: store).merging(configuration.renamedSources) { $1 }
    warnings = StoredSinks.warnings(about: configuration, renames: renames)
  }

  /// Whether any records would be dropped, or emitted again.
  var costsRecords: Bool { effects.contains { $0.kind == .dropped || $0.kind == .anew } }

  var json: JSON {
    .array(
      effects.map { ["name": .string($0.name), "effect": .string($0.kind.rawValue), "records": JSON($0.records)] })
  }

  var text: String {
    guard !effects.isEmpty else { return "starting with this file keeps all of the stored state" }
    let rows = effects.map { [$0.name, $0.kind.rawValue, $0.explanation] }
    return (["starting with this file changes the stored state:"] + Table(rows: rows).lines(indent: "  "))
      .joined(separator: "\n")
  }
}
