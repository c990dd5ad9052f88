import Configuration
import Platform
import Store

/// Turns the cursors of one machine's state into those of a node, so that its sinks go on where they were.
package struct CursorHandover {
  private var tables: [Owner: (table: SinkRows, scope: Cursor.Scope)] = [:]
  private let now: Instant

  package init(of sinks: [SinkDefinition], to node: String, at now: Instant) {
    self.now = now
    for sink in sinks {
      for table in SinkRows.keyedByCursor {
        tables[table.owner(sink.name)] = (table, Cursor.Scope(of: sink, node: node))
      }
    }
  }

  /// A row that belongs to no cursor stays as it is.
  package func adapt(_ owner: Owner, key: Bytes, row: Row) -> (key: Bytes, row: Row) {
    guard let (table, scope) = tables[owner] else { return (key, row) }
    guard table == .cursors, var cursor = Cursor.Stored(row) else { return (scope.key, row) }
    // The cursor must look alive. Otherwise a node that starts sooner could trim what this one has yet to write.
    cursor.savedAt = now.unixMilliseconds
    return (scope.key, scope.row(cursor))
  }
}
