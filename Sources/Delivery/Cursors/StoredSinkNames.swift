import Configuration
import Platform
import Store

/// Finds the name under which each sink's rows are stored, which carries out `was`.
///
/// A rename moves no rows: the new name becomes an alias of the stored one. So it takes one small write, and a worker
/// or a node that still has the old name shares its cursor and its claim with the new one.
struct StoredSinkNames {
  /// `SinkRows.storedNames` as it is, and as it should be.
  private let aliases: [String: String]
  private var wanted: [String: String] = [:]

  init(of sinks: [SinkDefinition], in store: any Store) throws(StoreError) {
    let aliases = Dictionary(try store.allRows(of: SinkRows.storedNames).map { ($0.key.text, $0.row.value.text) }) {
      $1
    }
    self.aliases = aliases
    guard !aliases.isEmpty || sinks.contains(where: { $0.was != nil }) else { return }
    let known = Set(try store.knownSinks().keys)
    var found: [String: String] = [:]
    var taken: Set<String> = []
    func assign(_ rows: String, to sink: SinkDefinition) {
      if found[sink.name] == nil, taken.insert(rows).inserted { found[sink.name] = rows }
    }

    for sink in sinks {
      if let rows = aliases[sink.name], known.contains(rows) { assign(rows, to: sink) }
    }
    // `was` counts only for a sink that has no rows of its own yet.
    for sink in sinks where !known.contains(sink.name) || aliases.values.contains(sink.name) {
      if let rows = sink.was.map({ aliases[$0] ?? $0 }), known.contains(rows) { assign(rows, to: sink) }
    }
    for sink in sinks {
      assign(sink.name, to: sink)
      // A renamed sink has the rows of this name. No name in a configuration holds a `*`.
      for number in 2... {
        guard found[sink.name] == nil else { break }
        if !known.contains("\(sink.name)*\(number)") { assign("\(sink.name)*\(number)", to: sink) }
      }
    }
    // The alias of a sink that has left the file stays for as long as its rows do.
    wanted = aliases.filter { found[$0.key] == nil && known.contains($0.value) && !taken.contains($0.value) }
    for (name, rows) in found where rows != name { wanted[name] = rows }
  }

  subscript(sink: String) -> String { wanted[sink] ?? sink }

  /// What the sink with these rows was last called in a configuration.
  func lastName(ofRows rows: String) -> String { aliases.first { $0.value == rows }?.key ?? rows }

  func applied(to configuration: Configuration) -> Configuration {
    var result = configuration
    for index in result.sinks.indices { result.sinks[index].storedName = self[result.sinks[index].name] }
    return result
  }

  func save(in store: any Store) throws(StoreError) {
    // New aliases go first, so that a crash in between leaves no rows without a name.
    for name in wanted.keys.sorted() + aliases.keys.sorted() where wanted[name] != aliases[name] {
      try store.update(SinkRows.storedNames, key: Bytes(name.utf8)) { _ in wanted[name].map { Row(Bytes($0.utf8)) } }
    }
  }
}
