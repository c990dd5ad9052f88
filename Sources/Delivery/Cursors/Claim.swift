import Platform
import Store

/// One node's bid to be the only one that delivers a sink's records.
///
/// The holder keeps changing a row, and another takes it once it has stood still for long enough. Each node measures
/// on its own clock, so the nodes' clocks need not agree.
struct Claim {
  static let renewalPause = Duration.seconds(2)
  /// The holder starts no delivery this long after a renewal, which is before anyone else may take over.
  static let validity = Duration.seconds(8)
  static let patience = Duration.seconds(10)

  private let store: any Store
  private let owner: Owner
  private var token = Bytes()
  private var beat = 0
  private var seen: (value: Bytes, since: Duration)?

  init(sink: String, store: any Store) {
    (self.store, owner) = (store, SinkRows.claim.owner(sink))
    token.append(word: .random(in: 0 ... .max))
  }

  /// Takes or keeps the claim if it may. `now` is on a clock that never steps.
  /// - Returns: until when this node may deliver; nil while another does.
  mutating func renew(at now: Duration) throws(StoreError) -> Duration? {
    beat += 1
    var mine = token
    mine.append(number: beat)
    var holder = mine
    try store.update(owner, key: []) { [token, seen] row in
      let isAbandoned = seen.map { $0.value == row?.value && now - $0.since >= Self.patience } ?? false
      holder = row.flatMap { $0.value.starts(with: token) || isAbandoned ? nil : $0.value } ?? mine
      return Row(holder)
    }
    if seen?.value != holder { seen = (holder, now) }
    return holder == mine ? now + Self.validity : nil
  }

  /// Lets another node take over at once.
  func release() throws(StoreError) {
    try store.update(owner, key: []) { $0?.value.starts(with: token) == true ? nil : $0 }
  }
}

/// Renews a claim on a thread of its own, since one delivery may take longer than a claim lasts.
final class ClaimKeeper: Sendable {
  private struct State {
    var hasAsked = false
    var heldUntil: Duration?
    var isReleased = false
  }

  private let state = Locked(State())
  private let thread: SystemThread

  init(sink: String, store: any Store, onGained: @escaping @Sendable () -> Void) {
    thread = SystemThread(name: "sink-claim") { [state] in
      var claim = Claim(sink: sink, store: store)
      repeat {
        let until = try? claim.renew(at: SystemClock.sinceBoot.now)
        let wasHeld = state.withLock { state in
          defer { (state.hasAsked, state.heldUntil) = (true, until) }
          return state.heldUntil.map { SystemClock.sinceBoot.now < $0 } ?? false
        }
        if until != nil, !wasHeld { onGained() }
      } while state.wait(atMost: Claim.renewalPause, for: { $0.isReleased ? true : nil }) == nil
      // If this fails, the claim runs out by itself.
      try? claim.release()
    }
  }

  /// Waits for the first answer.
  var isHeld: Bool {
    state.wait { state in state.hasAsked ? state.heldUntil.map { SystemClock.sinceBoot.now < $0 } ?? false : nil }
      ?? false
  }

  func release() {
    state.withLock { $0.isReleased = true }
    thread.join(atMost: .seconds(1))
  }
}
