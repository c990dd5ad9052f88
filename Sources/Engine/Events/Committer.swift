import Platform
import PluginKit
import Store

/// Commits the buffered changes whenever the writer is free. Under load many events share one commit, and when the
/// engine is idle no event waits.
final class Committer {
  private static let bufferSizes = (64 << 10)...(8 << 20)
  private static let bufferSizePerStream = 8 << 10
  private static let fullDiskRetryInterval = Duration.seconds(2)

  /// Whether a commit that fails on a full disk is tried again. Such a batch is known not to be stored, so nothing is
  /// lost or repeated. Otherwise the failure is reported like any other.
  var waitsForDiskSpace = true
  /// The error of a full disk, while a commit waits for space.
  private(set) var stall: StoreError?
  /// The number of the batch that will hold the current event.
  private(set) var openBatch = 1
  private(set) var lastStoredBatch = 0

  private unowned let events: EventRunner
  private let runtime: Runtime
  private var bufferSize = bufferSizes.upperBound
  private var isWriting = false
  private var isScheduled = false
  private var uptimeOfLastCommit = Duration.zero
  private var endOfInterval: Alarm?
  private var waitingForNextBatch: [(StoreError?) -> Void] = []
  private var waitingForCurrentBatch: [(StoreError?) -> Void] = []

  init(for events: EventRunner, runtime: Runtime) {
    self.events = events
    self.runtime = runtime
  }

  /// False while the writer is too far behind for more pages to be read.
  var hasRoom: Bool { stall == nil && events.bufferedStore.pendingBytes < bufferSize }

  /// Keeps commits small in a small state, which one commit could otherwise take far beyond its `maxSize`.
  /// One page may write to every stream, so each adds a little room.
  func fitCommits(toStateOf maxSize: Int, streams: Int) {
    let largest = Self.bufferSizes.upperBound + streams * Self.bufferSizePerStream
    bufferSize = min(max(maxSize / 8, Self.bufferSizes.lowerBound), largest)
  }

  /// Calls back once all events so far are stored, or with the reason why they cannot be.
  func whenStored(_ action: @escaping (StoreError?) -> Void) {
    if !events.bufferedStore.isEmpty {
      waitingForNextBatch.append(action)
      commitSoon()
    } else if isWriting {
      waitingForCurrentBatch.append(action)
    } else {
      action(nil)
    }
  }

  /// Commits after the events that are already queued for the engine, so that they share the commit.
  func commitSoon() {
    guard !isWriting, !isScheduled, !events.bufferedStore.isEmpty, !waitsForMoreEvents() else { return }
    isScheduled = true
    runtime.engine.soon { [self, events] in
      isScheduled = false
      guard events.isOpen else { return }
      var batch = events.bufferedStore.seal(time: runtime.engine.now.unixMilliseconds)
      batch.leases = events.delegate?.leases ?? []
      isWriting = true
      openBatch += 1
      uptimeOfLastCommit = runtime.engine.uptime
      endOfInterval.take()?.cancel()
      waitingForCurrentBatch = exchange(&waitingForNextBatch, with: [])
      write(batch)
      // The buffer is empty again, so work that waits for room may go on.
      events.run {}
    }
  }

  /// Tells everyone who waits for a commit that their changes are dropped.
  func abandon(because error: StoreError) {
    let waiting = exchange(&waitingForCurrentBatch, with: []) + exchange(&waitingForNextBatch, with: [])
    for action in waiting { action(error) }
  }

  /// Under load, a commit waits for `commitIntervalUnderLoad`, unless it is large or somebody is waiting for it.
  private func waitsForMoreEvents() -> Bool {
    guard events.delegate?.isUnderLoad == true, waitingForNextBatch.isEmpty,
      events.bufferedStore.pendingBytes < bufferSize / 4
    else { return false }
    guard endOfInterval == nil else { return true }
    let wait = uptimeOfLastCommit + runtime.commitIntervalUnderLoad - runtime.engine.uptime
    guard wait > .zero else { return false }
    endOfInterval = events.after(wait) { [unowned self] in endOfInterval = nil }
    return true
  }

  private func write(_ batch: Batch) {
    let events = Confined(events, to: runtime.engine)
    runtime.writer.schedule { [store = runtime.store] in
      do throws(StoreError) {
        try store.commit(batch)
        events.send { $0.committer.didWrite() }
      } catch {
        events.send { $0.committer.didFail(toWrite: batch, error) }
      }
    }
  }

  private func didWrite() {
    guard events.isOpen else { return }
    if stall.take() != nil { runtime.log.info("the state can be written again; polling goes on") }
    events.bufferedStore.committed()
    lastStoredBatch += 1
    events.delegate?.didCommit()
    isWriting = false
    let waiting = exchange(&waitingForCurrentBatch, with: [])
    events.run { for action in waiting { action(nil) } }
  }

  private func didFail(toWrite batch: Batch, _ error: StoreError) {
    guard events.isOpen else { return }
    guard error.kind == .full, waitsForDiskSpace else {
      events.delegate?.storeDidFail(error)
      return
    }
    if stall == nil { runtime.log.error("polling is paused: \(error)") }
    stall = error
    events.after(Self.fullDiskRetryInterval) { [unowned self] in write(batch) }
  }
}
