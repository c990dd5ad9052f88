import Hashing
import PluginKit

/// Applies changes to a table, and makes the table and its columns as they are needed. It runs inside a transaction.
struct TableWriter {
  let database: any SQLDatabase
  let table: String
  let maker: RowMaker

  func apply(_ changes: ArraySlice<RowChange>) throws {
    guard !changes.isEmpty, let layout = try layout(for: changes) else { return }
    guard !maker.key.isEmpty else { return try database.insert(changes, into: layout) }
    var rest = changes
    while let first = rest.first {
      // One statement can do the changes that are of one kind and concern different rows.
      var keys: Set<Digest?> = []
      let run = rest.prefix { $0.isRemoval == first.isRemoval && keys.insert($0.key).inserted }
      try first.isRemoval ? database.delete(run, from: layout) : database.upsert(run, into: layout)
      rest.removeFirst(run.count)
    }
  }

  /// Nil if there is no table, and the changes are only removals.
  private func layout(for changes: ArraySlice<RowChange>) throws -> TableLayout? {
    var types = try database.types(of: maker.columns, in: table)
    if types == nil, changes.allSatisfy(\.isRemoval) { return nil }
    if !missingColumns(given: types, for: changes).isEmpty {
      try database.lockSchema()
      try extendTable(for: changes)
      types = try database.types(of: maker.columns, in: table)
    }
    let columns = (types ?? []).enumerated().compactMap { place, type in
      type.map {
        TableLayout.Column(
          name: maker.columns[place].quotedForSQL, type: $0, place: place, isKey: maker.key.contains(place))
      }
    }
    return TableLayout(name: table.quotedForSQL, columns: columns)
  }

  /// The columns that these changes need and the table lacks, each with its first value that is not null.
  private func missingColumns(given types: [String?]?, for changes: ArraySlice<RowChange>) -> [(Int, JSON)] {
    let missing = maker.columns.indices.filter { types?[$0] == nil }
    let needed = missing.compactMap { place in
      changes.first { !$0.values[place].isNull }.map { (place, $0.values[place]) }
    }
    // Even a row of nulls needs one column.
    return needed.isEmpty && missing.count == maker.columns.count ? [(0, "")] : needed
  }

  private func extendTable(for changes: ArraySlice<RowChange>) throws {
    // Another sink may have extended it while this one waited for the lock.
    let types = try database.types(of: maker.columns, in: table)
    var definitions = try missingColumns(given: types, for: changes).map { place, value in
      "\(maker.columns[place].quotedForSQL) \(try database.columnType(for: value, in: table))"
    }
    guard types == nil else {
      for definition in definitions { try database.query("ALTER TABLE \(table.quotedForSQL) ADD \(definition)", []) }
      return
    }
    if !maker.key.isEmpty {
      definitions.append("PRIMARY KEY (\(maker.key.map { maker.columns[$0].quotedForSQL }.joined(separator: ", ")))")
    }
    try database.query("CREATE TABLE \(table.quotedForSQL) (\(definitions.joined(separator: ", ")))", [])
  }
}
