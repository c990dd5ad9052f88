import Platform
import Store

/// A node's attempt to be the only one that delivers a sink's records.
///
/// The holder keeps changing a row, and another node takes the row once it has stood still for long enough. Each node
/// measures on its own clock, so the nodes' clocks need not agree.
struct Claim {
  static let renewalInterval = Duration.seconds(2)
  /// The holder starts no delivery later than this after a renewal.
  static let validity = Duration.seconds(8)
  /// Another node takes over when the row has not changed for this long.
  static let takeoverDelay = Duration.seconds(10)

  private let store: any Store
  private let owner: Owner
  private var token = Bytes()
  private var renewals = 0
  private var lastSeen: (value: Bytes, since: Duration)?

  init(sink: String, store: any Store) {
    self.store = store
    owner = SinkRows.claim.owner(sink)
    token.append(word: .random(in: 0 ... .max))
  }

  /// Takes or keeps the claim if it may. `now` is an uptime.
  /// - Returns: until when this node may deliver; nil while another does.
  mutating func renew(at now: Duration) throws(StoreError) -> Duration? {
    renewals += 1
    var mine = token
    mine.append(number: renewals)
    var holder = mine
    try store.update(owner, key: []) { [token, lastSeen] row in
      let isAbandoned = lastSeen.map { $0.value == row?.value && now - $0.since >= Self.takeoverDelay } ?? false
      holder = row.flatMap { $0.value.starts(with: token) || isAbandoned ? nil : $0.value } ?? mine
      return Row(holder)
    }
    if lastSeen?.value != holder { lastSeen = (holder, now) }
    return holder == mine ? now + Self.validity : nil
  }

  /// Lets another node take over at once.
  func release() throws(StoreError) {
    try store.update(owner, key: []) { $0?.value.starts(with: token) == true ? nil : $0 }
  }
}

/// Renews a claim on a scheduler of its own, since one delivery may take longer than a claim lasts.
final class ClaimKeeper: Sendable {
  enum Status {
    /// The store has not been asked yet.
    case unknown
    case held
    case notHeld
  }

  private struct State {
    var hasAsked = false
    var heldUntil = Duration.zero
    var isReleased = false
  }

  private let claim: Locked<Claim>
  private let state = Locked(State())
  private let scheduler: any Scheduler
  private let onChange: @Sendable () -> Void

  init(sink: String, store: any Store, scheduler: any Scheduler, onChange: @escaping @Sendable () -> Void) {
    claim = Locked(Claim(sink: sink, store: store))
    self.scheduler = scheduler
    self.onChange = onChange
    scheduler.schedule { self.renew() }
  }

  var status: Status {
    let state = state.current
    return !state.hasAsked ? .unknown : scheduler.uptime < state.heldUntil ? .held : .notHeld
  }

  func release(then done: @escaping @Sendable () -> Void) {
    state.withLock { $0.isReleased = true }
    scheduler.schedule { [claim] in
      // If this fails, the claim runs out by itself.
      try? claim.withLock { try $0.release() }
      done()
    }
  }

  private func renew() {
    guard !state.current.isReleased else { return }
    let heldUntil = try? claim.withLock { try $0.renew(at: scheduler.uptime) }
    let before = status
    state.withLock { state in
      state.hasAsked = true
      state.heldUntil = heldUntil ?? .zero
    }
    if status != before { onChange() }
    scheduler.schedule(after: Claim.renewalInterval) { [weak self] in self?.renew() }
  }
}
