import Configuration
import Platform
import Store

/// The names that feeds and streams had before their renames. The journal keeps their older records under these.
///
/// They are stored, since those records outlast a `was` that is removed, or that is replaced at the next rename.
package struct FormerNames {
  /// The present name by each old one: as it is stored, and as it is with this configuration.
  private let stored: [String: String]
  private let presentNames: [String: String]

  package init(of configuration: Configuration, in store: any Store) throws(StoreError) {
    let rows = try store.allRows(of: SinkRows.formerNames)
    let declared = configuration.renamedSources
    var namesInUse = Set(configuration.skippedFeeds)
    namesInUse.formUnion(configuration.feeds.map(\.name))
    namesInUse.formUnion(configuration.streams.map(\.name))
    namesInUse.formUnion(configuration.inputs.map(\.name))
    stored = Dictionary(rows.map { ($0.key.text, $0.row.value.text) }) { $1 }
    let earlier = stored.filter { !namesInUse.contains($0.key) }.mapValues { declared[$0] ?? $0 }
    presentNames = earlier.merging(declared) { $1 }
  }

  /// All that these feeds and streams were once called.
  package func names(before present: Set<String>) -> [String] {
    presentNames.filter { present.contains($0.value) }.keys.sorted()
  }

  package func applied(to sink: SinkDefinition) -> SinkDefinition {
    var result = sink
    result.formerSources += names(before: Set(sink.from)).filter { !sink.formerSources.contains($0) }
    return result
  }

  func applied(to configuration: Configuration) -> Configuration {
    var result = configuration
    result.sinks = configuration.sinks.map { applied(to: $0) }
    return result
  }

  func save(in store: any Store) throws(StoreError) {
    for name in Set(stored.keys).union(presentNames.keys).sorted() where presentNames[name] != stored[name] {
      let row = presentNames[name].map { Row(Bytes($0.utf8)) }
      try store.update(SinkRows.formerNames, key: Bytes(name.utf8)) { _ in row }
    }
  }
}
