import Configuration
import Platform
import Store

/// Lets a stream graph run on the stored state without changing it. Nothing is committed, called or logged.
final class ScratchHost: StreamHost {
  let now: Instant
  let scheduler: any Scheduler = VirtualScheduler()
  let bufferedStore: BufferedStore
  let log = Log { _ in }
  let hasRoom = false
  let hasReloaded = false
  let isOnce = false
  /// The streams that a record has left.
  var emitting: Set<String> = []
  /// The first failure of each stream.
  var failures: [String: FetchError] = [:]

  init(store: any Store, now: Instant) {
    self.now = now
    bufferedStore = BufferedStore(store: store)
  }

  /// Owning nothing, it neither works on a backlog nor makes one.
  func owns(feed: String, each: JSON?) -> Bool { false }

  func emit(_ record: Record, on stream: String) { emitting.insert(stream) }

  func report(_ error: FetchError, stream: String, record: Record) {
    if failures[stream] == nil { failures[stream] = error }
  }

  func call(
    _ source: PluginUse, for record: Record, stream: String, memory: Bytes, then finish: @escaping (CallResult) -> Void
  ) -> any Cancellable {
    preconditionFailure("no call starts while the host has no room")
  }
}
