import Platform
import Reactive
import Store
import TestSupport

/// One process's view of the real SQLite store. It fails as the scenario says, and for good once the process is dead.
final class FaultyStore: ForwardingStore {
  enum Fault: CaseIterable {
    case diskFull
    case writesFail
    /// A commit is stored, but the engine hears that it failed, as when a connection to the database is cut.
    case answersLost
    /// Each read takes so long that the streams run out of time, and must put records off.
    case slowReads
  }

  struct State {
    var fault: Fault?
    /// How many more writes succeed before the process dies. Nil if it is not about to.
    var writesLeft: Int?
    var isDead = false
    /// Called after each write that is stored.
    var onWrite: (@Sendable () -> Void)?
  }

  let inner: any Store
  let state = Locked(State())
  private let clock: VirtualScheduler

  init(_ inner: any Store, clock: VirtualScheduler) {
    self.inner = inner
    self.clock = clock
  }

  func rows(of owner: Owner, keys: [Bytes]) throws(StoreError) -> [Row?] {
    if state.current.fault == .slowReads { clock.skip(by: .milliseconds(100)) }
    return try inner.rows(of: owner, keys: keys)
  }

  func commit(_ batch: Batch) throws(StoreError) {
    try write { () throws(StoreError) in try inner.commit(batch) }
  }

  func update(_ owner: Owner, key: Bytes, _ change: (Row?) -> Row?) throws(StoreError) {
    try write { () throws(StoreError) in try inner.update(owner, key: key, change) }
  }

  /// The real store outlives the process.
  func close() {}

  private func write(_ body: () throws(StoreError) -> Void) throws(StoreError) {
    let now = state.withLock { state in
      state.isDead = state.isDead || state.writesLeft == 0
      state.writesLeft? -= 1
      return state
    }
    if now.isDead { throw StoreError(.unavailable, "the process is dead") }
    if now.fault == .diskFull { throw StoreError(.full, "the disk is full") }
    if now.fault == .writesFail { throw StoreError(.unavailable, "the disk failed a write") }
    try body()
    now.onWrite?()
    if now.fault == .answersLost { throw StoreError(.unavailable, "the connection was cut") }
  }
}
