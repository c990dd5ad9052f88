import PluginKit
import Store

/// All that the engine takes from the outside. With one virtual scheduler in every role, it is deterministic.
package struct Runtime: Sendable {
  package var store: any Store
  package var transport: any HTTPTransport
  /// Runs schedules, the gate, change detection and streams.
  package var engine: any Scheduler
  /// Runs commits, which wait for the disk.
  package var writer: any Scheduler
  /// Gives the scheduler on which one poll parses, maps and hashes. `name` is that of the feed or stream.
  package var makeWorker: @Sendable (_ name: String) -> any Scheduler
  package var log: Log
  /// Where plugins keep files.
  package var cacheFolder = "."
  /// Replies come from a recording, so budgets do not apply, and the state of live runs is left as it is.
  package var isReplay = false
  /// This node's name, where several share the store.
  package var node: String?
  /// Renews leases, where several nodes share the store; by default the writer does.
  package var heartbeats: (any Scheduler)?
  /// While many polls are under way, commits start at least this far apart, so that more events share each sync.
  package var commitIntervalUnderLoad = Duration.zero
  /// Seeds jitter.
  package var seed = UInt64.random(in: 0 ... .max)
  /// Is told when polls begin and end, on the engine's scheduler.
  package var observer: (@Sendable (PollNotice) -> Void)?

  package init(
    store: any Store, transport: any HTTPTransport, engine: any Scheduler, writer: any Scheduler,
    makeWorker: @escaping @Sendable (_ name: String) -> any Scheduler, log: Log
  ) {
    self.store = store
    self.transport = transport
    self.engine = engine
    self.writer = writer
    self.makeWorker = makeWorker
    self.log = log
  }

  /// Everything on one scheduler, as for the virtual clock.
  package init(store: any Store, transport: any HTTPTransport, scheduler: any Scheduler, log: Log) {
    self.init(
      store: store, transport: transport, engine: scheduler, writer: scheduler, makeWorker: { _ in scheduler }, log: log
    )
    seed = 0
  }
}

/// What an observer is told about a feed's polls.
package enum PollNotice: Sendable {
  case began(feed: String, at: Instant)
  case ended(feed: String, requests: Int, records: Int, failure: FetchError?)
}
