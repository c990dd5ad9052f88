import Configuration
import Control
import Gate
import Platform
import Store
import Streams

/// Polls a configuration's feeds, notices what is new, runs its streams, and commits the records to the journal.
///
/// Any thread may call it. The work is done, and the answers are given, on the runtime's `engine` scheduler.
package final class Engine: EngineControl {
  private let supervisor: Confined<Supervisor>

  package init(_ runtime: Runtime) {
    supervisor = Confined(Supervisor(runtime: runtime), to: runtime.engine)
  }

  /// Runs the configuration until `stop`.
  package func start(_ configuration: Configuration) { supervisor.send { $0.start(configuration, then: nil) } }

  /// Polls every feed once, finishes dependent calls and fires timers. Calls `done` when all of that is stored.
  package func runOnce(_ configuration: Configuration, then done: @escaping @Sendable () -> Void) {
    supervisor.send { $0.start(configuration, then: done) }
  }

  /// Switches to an edited configuration. Unchanged feeds and streams keep their schedule, state and running work.
  package func reload(_ configuration: Configuration) { supervisor.send { $0.reload(configuration) } }

  /// Has the feeds read again which of them are paused, after that was changed in the store.
  package func reloadPauses() {
    supervisor.send { supervisor in
      guard let session = supervisor.session else { return }
      session.events.run { session.feeds.reloadPauses() }
    }
  }

  /// Cancels polls and calls, and keeps timers and queues for the next run.
  package func stop(then done: @escaping @Sendable (_ hasFailed: Bool) -> Void) {
    supervisor.send { $0.stop(then: done) }
  }

  /// Forgets all that the state holds for a feed, a stream or an input. No engine may be running on the store.
  package static func reset(_ name: String, in store: any Store, now: Instant) throws(StoreError) {
    let bufferedStore = BufferedStore(store: store)
    Forgetting.forget(feed: name, in: bufferedStore)
    Inputs.forget(name, in: bufferedStore)
    StreamGraph.forget(stream: name, in: bufferedStore)
    if let failure = bufferedStore.failure { throw failure }
    try store.commit(bufferedStore.seal(time: now.unixMilliseconds))
  }

  // MARK: EngineControl

  package func submit(_ request: any ControlRequest, then answer: @escaping @Sendable (ControlReply) -> Void) {
    whenStarted { $0.handleForClient(request, then: answer) }
  }

  package func report(_ report: any SinkReport, then answer: @escaping @Sendable () -> Void) {
    whenStarted { supervisor in
      supervisor.handle(report) { reply in
        guard case .failure = reply else { return answer() }
        // The sink must not move past a record until its loss is on `errors`.
        supervisor.runtime.engine.schedule(after: .seconds(1)) { self.report(report, then: answer) }
      }
    }
  }

  package func send(
    _ request: HTTPRequest, policy: RequestPolicy,
    then answer: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void
  ) -> @Sendable () -> Void {
    let sent = Locked<Confined<any Cancellable>?>(nil)
    whenStarted { supervisor in
      let handle = Confined(supervisor.gate.send(request, policy: policy, then: answer), to: supervisor.runtime.engine)
      sent.withLock { $0 = handle }
    }
    return { self.whenStarted { _ in sent.current?.value.cancel() } }
  }

  package func pausePolling(because reason: String?, stopsCalls: Bool = true) {
    supervisor.send { $0.pausePolling(because: reason, stopsCalls: stopsCalls) }
  }

  /// Sinks open before the engine starts, so their first requests may have to wait.
  private func whenStarted(_ request: @escaping @Sendable (Supervisor) -> Void) {
    supervisor.send { supervisor in supervisor.whenStarted { request(supervisor) } }
  }
}
