import Gate
import Platform

/// Decides whether new work may start, and holds the work that has to wait.
final class Backpressure {
  /// A pause that was asked for from outside, for example because the state has reached its `maxSize`.
  struct Pause {
    let reason: String
    let stopsCalls: Bool
  }

  var pause: Pause?
  /// Large replies that wait to be parsed.
  var largeReplies = LargeReplyQueue()
  /// Set while dependent calls wait because the results of earlier ones could not be stored.
  var areCallsDelayed = false
  private(set) var isStopping = false

  private let events: EventRunner
  private let gate: Gate
  private let holdsLeases: () -> Bool
  private var waitingForRoom = Deque<() -> Void>()
  private var hadRoomForCalls = true

  /// - Parameter holdsLeases: says whether this node's leases are certain to be valid.
  init(events: EventRunner, gate: Gate, holdsLeases: @escaping () -> Bool) {
    self.events = events
    self.gate = gate
    self.holdsLeases = holdsLeases
  }

  /// Whether a poll may start, or ask for its next page.
  var hasRoom: Bool { pause == nil && canStoreMore }

  /// Whether a dependent call may start.
  var hasRoomForCalls: Bool { pause?.stopsCalls != true && !areCallsDelayed && canStoreMore }

  private var canStoreMore: Bool { events.committer.hasRoom && !isStopping && holdsLeases() }

  /// Runs `action` at the end of the first event that has room, which may be the current one.
  func whenThereIsRoom(_ action: @escaping () -> Void) { waitingForRoom.append(action) }

  /// Lets waiting work go on, as far as there is room.
  ///
  /// - Parameter startNewWork: is called after the waiting work. It is told whether calls have room again.
  func resume(then startNewWork: (_ mayResumeCalls: Bool) -> Void) {
    if events.committer.hasRoom { largeReplies.handOver() }
    while hasRoom, let action = waitingForRoom.popFirst() { action() }
    startNewWork(hasRoomForCalls && !hadRoomForCalls)
    hadRoomForCalls = hasRoomForCalls
  }

  /// Drops the waiting work, and lets no more start.
  ///
  /// - Parameter cancelRequests: cancels the polls and calls that are under way.
  func stop(cancelRequests: () -> Void) {
    isStopping = true
    // Pause the gate first. Otherwise each cancelled request would let a queued one start and waste quota.
    gate.isPaused = true
    cancelRequests()
    largeReplies = LargeReplyQueue()
    waitingForRoom = Deque()
    gate.isPaused = false
  }
}
