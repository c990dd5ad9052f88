import Platform
import Store
import TestSupport

/// A real store whose commits can be made to fail, and are counted.
final class FaultyStore: ForwardingStore {
  enum Fault {
    case before(StoreError.Kind)
    /// The batch is stored, but the engine hears that it failed, as when a connection is cut.
    case after
    /// Only batches with records fail, as when one page of the journal is damaged.
    case damagedJournal
  }

  let fault = Locked<Fault?>(nil)
  let batches = Locked<[Batch]>([])
  let inner: any Store

  init(_ inner: any Store) { self.inner = inner }

  func commit(_ batch: Batch) throws(StoreError) {
    if case .before(let kind) = fault.current { throw StoreError(kind, "the disk says no") }
    if case .damagedJournal = fault.current, batch.entries.contains(where: { $0.stream != "errors" }) {
      throw .damaged("the test", "a page is unreadable")
    }
    try inner.commit(batch)
    batches.withLock { $0.append(batch) }
    guard case .after = fault.current else { return }
    fault.withLock { $0 = nil }
    throw StoreError(.unavailable, "the connection was cut")
  }
}
