import Platform
import PluginKit
import Store

/// Commits the draft whenever the writer is free, so that many events share a commit under load and none waits when idle.
final class Committer {
  /// Past this many uncommitted bytes, no more pages are asked for.
  private static let room = 8 << 20
  private static let retryInterval = Duration.seconds(2)

  private unowned let session: Session
  private var isWriting = false
  private var isScheduled = false
  /// Those who wait for the open changes, and for the batch being written.
  private var waiting: [(StoreError?) -> Void] = []
  private var waitingForWrite: [(StoreError?) -> Void] = []
  /// The disk is full. The batch is known not to be stored, so it is tried again as it is and nothing is lost.
  private(set) var stall: StoreError?

  init(in session: Session) { self.session = session }

  var hasRoom: Bool { stall == nil && session.bufferedStore.pendingBytes < Self.room }

  /// Calls back once all that has happened so far is stored, or cannot be.
  func whenStored(_ action: @escaping (StoreError?) -> Void) {
    if !session.bufferedStore.isEmpty {
      waiting.append(action)
    } else if isWriting {
      waitingForWrite.append(action)
    } else {
      action(nil)
    }
  }

  /// Commits after the events that are already waiting for the engine.
  func commitSoon() {
    guard !isWriting, !isScheduled, !session.bufferedStore.isEmpty else { return }
    isScheduled = true
    session.runtime.engine.soon { [self, session] in
      isScheduled = false
      guard session.isOpen else { return }
      var batch = session.bufferedStore.seal(time: session.runtime.engine.now.unixMilliseconds)
      batch.leases = session.fence()
      (isWriting, waitingForWrite, waiting) = (true, waiting, [])
      write(batch)
      session.event {}
    }
  }

  /// Tells those who wait that their changes are dropped.
  func abandon(because error: StoreError) {
    let all = waitingForWrite + waiting
    (waitingForWrite, waiting) = ([], [])
    for action in all { action(error) }
  }

  private func write(_ batch: Batch) {
    let (store, owner) = (session.runtime.store, Confined(session, to: session.runtime.engine))
    session.runtime.writer.schedule {
      do throws(StoreError) {
        try store.commit(batch)
        owner.send { $0.committer.wrote() }
      } catch {
        owner.send { $0.committer.failed(batch, error) }
      }
    }
  }

  private func wrote() {
    guard session.isOpen else { return }
    if stall.take() != nil { session.log.info("the state can be written again; polling goes on") }
    session.bufferedStore.committed()
    session.onCommit?()
    let done = waitingForWrite
    (isWriting, waitingForWrite) = (false, [])
    session.event { for action in done { action(nil) } }
  }

  private func failed(_ batch: Batch, _ error: StoreError) {
    guard session.isOpen else { return }
    guard error.kind == .full, !session.isOnce, !session.isStopping else { return session.fail(error) }
    if stall == nil { session.log.error("polling is paused: \(error)") }
    stall = error
    session.after(Self.retryInterval) { [unowned self] in write(batch) }
  }
}
