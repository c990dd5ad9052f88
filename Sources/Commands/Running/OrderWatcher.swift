import Configuration
import Hashing
import Platform
import Store

/// Tells a running program when a pause, resume or resend has been stored.
///
/// An order that the program stores itself is passed on at once. In a shared store, each order also changes one row,
/// and every node reads that row once a second.
final class OrderWatcher: Sendable {
  private struct State {
    /// Nil before `start` and after `stop`.
    var onOrder: (@Sendable () -> Void)?
    var lastSeen: Row?
  }

  /// The row's name is part of the state's format.
  private static let owner = Owner(subject: Digest(of: "last order").low, part: 0)

  /// Orders are stored on it, one after the other.
  let scheduler: any Scheduler
  private let store: any Store
  private let state = Locked(State())

  init(store: any Store, scheduler: any Scheduler) {
    self.store = store
    self.scheduler = scheduler
  }

  /// Lets the nodes of a shared store know that an order has been stored.
  static func announce(in store: any Store) throws(StoreError) {
    guard store is any SharedStore else { return }
    var token = Bytes()
    token.append(word: .random(in: 0 ... .max))
    try store.update(owner, key: []) { _ in Row(token) }
  }

  func start(onOrder: @escaping @Sendable () -> Void) {
    state.withLock { $0.onOrder = onOrder }
    if store is any SharedStore { lookSoon() }
  }

  func stop() { _ = state.withLock { $0.onOrder.take() } }

  func noteOwnOrder() { state.current.onOrder?() }

  private func lookSoon() {
    scheduler.schedule(after: Cluster.heartbeatInterval) { [weak self] in self?.look() }
  }

  private func look() {
    guard let onOrder = state.current.onOrder else { return }
    defer { lookSoon() }
    // The engine reports a store that is away.
    guard let rows = try? store.rows(of: Self.owner, keys: [[]]) else { return }
    if state.withLock({ exchange(&$0.lastSeen, with: rows[0]) }) != rows[0] { onOrder() }
  }
}
