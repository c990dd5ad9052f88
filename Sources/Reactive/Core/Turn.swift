import Glibc
import Platform
import Synchronization

/// The lock of a chain or a subject. A thread that must not wait for it leaves an errand, which the holder runs.
///
/// Without contention, taking and leaving it are one atomic operation each. All else goes through one global lock,
/// which also knows who waits for whom, so that a thread leaves an errand where waiting would deadlock.
final class Turn: @unchecked Sendable {
  /// How `enter` got in.
  enum Entry {
    case took
    case heldAlready
  }

  // The low bits of `state`, which a thread's id never uses.
  private static let hasWaiters: UInt = 1
  private static let hasErrands: UInt = 2
  private static let isCallingOut: UInt = 4
  private static let allFlags: UInt = 7

  /// The turn that each blocked thread waits for. This lock also guards every turn's `errands`.
  private static let waits = Locked<[UInt: Turn]>([:])

  /// The holder's thread and the flags, or 0 while the turn is free.
  private let state = Atomic<UInt>(0)
  private var errands = Deque<() -> Void>()

  var isHeldHere: Bool { holder == pthread_self() }

  /// Waits for the turn. False if this thread holds it already, or if waiting might never end.
  /// - Parameter mayHoldLock: whether the caller is a user's publisher, whose own lock the holder may need.
  func take(mayHoldLock: Bool = false) -> Bool {
    if takeIfFree() { return true }
    if isHeldHere { return false }
    let thread = pthread_self()
    let isTaken = Self.waits.wait { waits -> Bool? in
      waits[thread] = nil
      if take(orMark: Self.hasWaiters) { return true }
      if mayHoldLock, has(Self.isCallingOut) { return false }
      if holderWaits(for: thread, in: waits) { return false }
      waits[thread] = self
      return nil
    }
    return isTaken == true
  }

  /// Runs the errands, and then frees the turn.
  func leave() {
    while !state.compareExchange(expected: pthread_self(), desired: 0, ordering: .releasing).exchanged {
      runErrands()
      let isFree = Self.waits.withLock { _ in
        if errands.isEmpty { state.store(0, ordering: .releasing) }
        return errands.isEmpty
      }
      if isFree { return }
    }
  }

  /// Runs the errand now if the turn is free, and otherwise leaves it to the holder. It never waits.
  func post(_ errand: @escaping () -> Void) {
    let isTaken =
      takeIfFree()
      || Self.waits.withLock { _ in
        if take(orMark: Self.hasErrands) { return true }
        errands.append(errand)
        return false
      }
    guard isTaken else { return }
    errand()
    leave()
  }

  /// Lets the holder run the errands early, so that a cancel takes effect before the next value.
  func runErrands() {
    while has(Self.hasErrands) { runNextErrand() }
  }

  /// Calls a user's subscription. Meanwhile its publisher, which may hold a lock that the call needs, does not wait.
  func callOut(_ call: () -> Void) {
    let before = state.bitwiseOr(Self.isCallingOut, ordering: .relaxed).oldValue
    // Taking the lock wakes the waiting threads, which then see the flag.
    if before & Self.hasWaiters != 0 { Self.waits.withLock { _ in } }
    call()
    if before & Self.isCallingOut == 0 { state.bitwiseAnd(~Self.isCallingOut, ordering: .relaxed) }
  }

  private var holder: UInt { state.load(ordering: .relaxed) & ~Self.allFlags }

  private func has(_ flag: UInt) -> Bool { state.load(ordering: .relaxed) & flag != 0 }

  private func takeIfFree() -> Bool {
    state.compareExchange(expected: 0, desired: pthread_self(), ordering: .acquiring).exchanged
  }

  private func take(orMark flag: UInt) -> Bool {
    while true {
      let seen = state.load(ordering: .relaxed)
      let desired = seen == 0 ? pthread_self() : seen | flag
      if state.compareExchange(expected: seen, desired: desired, ordering: .acquiring).exchanged { return seen == 0 }
    }
  }

  /// Whether the holder waits, directly or through others, for a turn that `thread` holds.
  private func holderWaits(for thread: UInt, in waits: [UInt: Turn]) -> Bool {
    sequence(first: holder) { waits[$0]?.holder }.prefix(waits.count + 1).contains(thread)
  }

  @inline(never) private func runNextErrand() {
    let errand = Self.waits.withLock { _ in
      if errands.count <= 1 { state.bitwiseAnd(~Self.hasErrands, ordering: .relaxed) }
      return errands.popFirst()
    }
    errand?()
  }
}

// A chain, unlike a subject, may be entered again by the thread that holds it.
extension Turn {
  /// Waits for the turn unless this thread holds it. After nil, the caller must `post` its work instead.
  func enter(mayHoldLock: Bool = false) -> Entry? {
    guard isHeldHere else { return take(mayHoldLock: mayHoldLock) ? .took : nil }
    // What was posted earlier must not be overtaken.
    runErrands()
    return .heldAlready
  }

  func leave(_ entry: Entry) {
    if entry == .took { leave() }
  }

  /// Runs the action in the turn, for which it waits. This is how values and completions get into a chain.
  func run(mayHoldLock: Bool = false, _ action: @escaping () -> Void) {
    guard let entry = enter(mayHoldLock: mayHoldLock) else { return post(action) }
    action()
    leave(entry)
  }

  /// Runs the action in the turn, but never waits. This is how demand and cancellation get into a chain.
  func runWithoutWaiting(_ action: @escaping () -> Void) {
    if isHeldHere { action() } else { post(action) }
  }
}
