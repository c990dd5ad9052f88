import Platform
import Synchronization

/// What the operators between a subscriber and its sources share. Their state is touched only in the chain's turn.
///
/// The part before a `receive(on:)`, `subscribe(on:)` or `share()` is a chain of its own, with another turn.
struct Chain {
  let turn = Turn()
  /// Nil if the subscriber always has demand, as `sink` does.
  var end: ChainEnd?
  /// Set before a `subscribe(on:)`, where work must start on that scheduler.
  var courier: Courier?

  /// Whether the subscriber at the very end has demand, whatever the operators in between have asked for.
  var isWanted: Bool { end?.hasDemand ?? true }

  /// Runs the action in the chain's turn, the next time that the end gets demand. Check `isWanted` again after this
  /// call, since another thread may have just asked.
  func whenWanted(_ action: @escaping () -> Void) {
    end?.addWaiter { [turn, courier] in
      guard let courier else { return turn.runWithoutWaiting(action) }
      courier.post { turn.run(action) }
    }
  }
}

/// Tells sources such as `Request` whether the last subscriber has demand. Any thread may use it.
final class ChainEnd {
  private let demandFlag = Atomic(false)
  private let hasWaiters = Atomic(false)
  private let waiters = Locked(Deque<() -> Void>())

  var hasDemand: Bool {
    get { demandFlag.load(ordering: .sequentiallyConsistent) }
    set { if newValue != hasDemand { demandFlag.store(newValue, ordering: .sequentiallyConsistent) } }
  }

  func addWaiter(_ wake: @escaping () -> Void) {
    waiters.withLock { waiters in
      waiters.append(wake)
      hasWaiters.store(true, ordering: .sequentiallyConsistent)
    }
  }

  /// Wakes the waiters in order, for as long as there is demand.
  func wakeWaiters() {
    while hasDemand, hasWaiters.load(ordering: .sequentiallyConsistent) {
      let wake = waiters.withLock { waiters in
        hasWaiters.store(waiters.count > 1, ordering: .sequentiallyConsistent)
        return waiters.popFirst()
      }
      wake?()
    }
  }
}

/// A subscription that does costly work for each value, such as a request for a page. Like `Request`, it is asked for a
/// value only while the end of the chain has demand.
package protocol CostlySubscription: Subscription {}
