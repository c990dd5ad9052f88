import Configuration
import Platform
import Store

/// Turns the cursors of one machine's state into those of a node, so that its sinks go on where they were.
package struct CursorHandover {
  private var keepers: [Owner: Cursor.Keeper] = [:]
  private let now: Instant

  package init(of sinks: [SinkDefinition], to node: String, at now: Instant) {
    self.now = now
    for sink in sinks { keepers[SinkRows.cursors.owner(sink.name)] = Cursor.Keeper(of: sink, node: node) }
  }

  /// Any row but a cursor stays as it is.
  package func adapt(_ owner: Owner, key: Bytes, row: Row) -> (key: Bytes, row: Row) {
    guard let keeper = keepers[owner], var mark = Cursor.Mark(row) else { return (key, row) }
    // A sign of life, or a node that starts sooner could trim what this one has yet to write.
    mark.savedAt = now.unixMilliseconds
    return (keeper.key, keeper.row(mark))
  }
}
