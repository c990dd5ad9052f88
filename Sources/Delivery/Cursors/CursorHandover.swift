import Configuration
import Platform
import Store

/// Turns the cursors of one machine's state into those of a node, or back, so that its sinks go on where they were.
///
/// The sinks must have their stored names: see `StoredSinks.resolvingNames`.
package struct CursorHandover {
  private var tables: [Owner: (table: SinkRows, old: Cursor.Scope, new: Cursor.Scope)] = [:]
  private let now: Instant

  package init(of sinks: [SinkDefinition], to node: String, at now: Instant) {
    self.init(of: sinks, oldNode: nil, newNode: node, at: now)
  }

  package init(of sinks: [SinkDefinition], from node: String) {
    self.init(of: sinks, oldNode: node, newNode: nil, at: .now)
  }

  private init(of sinks: [SinkDefinition], oldNode: String?, newNode: String?, at now: Instant) {
    self.now = now
    for sink in sinks {
      let old = Cursor.Scope(of: sink, node: oldNode)
      let new = Cursor.Scope(of: sink, node: newNode)
      for table in SinkRows.keyedByCursor + SinkRows.prefixedByCursor {
        tables[table.owner(sink.storedName)] = (table, old, new)
      }
    }
  }

  /// A row that belongs to no cursor of this machine stays as it is.
  package func adapt(_ owner: Owner, key: Bytes, row: Row) -> (key: Bytes, row: Row) {
    guard let (table, old, new) = tables[owner] else { return (key, row) }
    if SinkRows.prefixedByCursor.contains(table) {
      return (key.starts(with: old.key + [0]) ? new.key + key.dropFirst(old.key.count) : key, row)
    }
    guard key == old.key else { return (key, row) }
    guard table == .cursors, var cursor = Cursor.Stored(row) else { return (new.key, row) }
    // The cursor must look alive. Otherwise a node that starts sooner could trim what this one has yet to write.
    cursor.savedAt = now.unixMilliseconds
    return (new.key, new.row(cursor))
  }
}
