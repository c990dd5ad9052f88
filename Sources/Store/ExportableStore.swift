import Platform

/// A store that can hand over all that it holds.
package protocol ExportableStore: Store {
  /// Passes on every row and then every chunk of the journal, from one snapshot. Writers do not have to wait for it.
  /// - Returns: `trimmedThrough`.
  func export(
    row: (Owner, Bytes, Row) throws(StoreError) -> Void,
    run: (JournalChunk, _ last: Int, _ time: Int) throws(StoreError) -> Void
  ) throws(StoreError) -> Int
}
