import Records
import Store

/// A sink that must get every record: `stdout`, `file`, `webhook` and `exec`. One thread at a time calls it.
protocol WritingSink: AnyObject {
  /// Writes some of the records after its cursor. After a throw it may be called again, and has lost nothing.
  /// - Returns: false if there were none.
  func step(at now: Instant) throws -> Bool
}

/// Hears of a record that can never be delivered. If it throws, the record is tried again.
package typealias Rejection = (JournalEntry, FetchError) throws -> Void
