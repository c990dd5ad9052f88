import Configuration
import Gate
import Platform
import Store
import Streams

/// Polls a configuration's feeds, notices what is new, runs its streams, and commits the records to the journal.
///
/// Any thread may call it. The work is done, and the answers are given, on the runtime's `engine` scheduler.
package final class Engine: Control {
  private let supervisor: Confined<Supervisor>

  package init(_ runtime: Runtime) {
    supervisor = Confined(Supervisor(runtime: runtime), to: runtime.engine)
  }

  /// Runs the configuration until `stop`.
  package func start(_ configuration: Configuration) { supervisor.send { $0.start(configuration, then: nil) } }

  /// Polls every feed once, finishes dependent calls and fires timers, then calls back with all of it stored.
  package func runOnce(_ configuration: Configuration, then done: @escaping @Sendable () -> Void) {
    supervisor.send { $0.start(configuration, then: done) }
  }

  /// Feeds and streams that are untouched keep their schedule, their state and their work under way.
  package func reload(_ configuration: Configuration) { supervisor.send { $0.reload(configuration) } }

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

  // MARK: Control

  package func set(input: String, to value: JSON, then answer: @escaping @Sendable (String?) -> Void) {
    ask { $0.submit(.set(input: input, value: value), then: answer) }
  }

  package func fetch(feed: String, each: JSON?, then answer: @escaping @Sendable (String?) -> Void) {
    ask { $0.submit(.fetch(feed: feed, key: each.map { FeedDefinition.Each($0).key }), then: answer) }
  }

  package func status(then answer: @escaping @Sendable (JSONObject) -> Void) { ask { answer($0.status) } }

  package func report(_ error: FetchError, sink: String, then answer: @escaping @Sendable () -> Void) {
    ask { supervisor in
      supervisor.submit(.report(error, sink: sink)) { refusal in
        guard refusal != nil else { return answer() }
        // The sink must not move on from a record whose loss is not on `errors`.
        supervisor.runtime.engine.schedule(after: .seconds(1)) { self.report(error, sink: sink, then: answer) }
      }
    }
  }

  package func send(
    _ request: HTTPRequest, policy: RequestPolicy,
    then answer: @escaping @Sendable (Result<HTTPReply, FetchError>) -> Void
  ) -> @Sendable () -> Void {
    let sent = Locked<Confined<any Cancellable>?>(nil)
    ask { supervisor in
      let handle = Confined(supervisor.gate.send(request, policy: policy, then: answer), to: supervisor.runtime.engine)
      sent.withLock { $0 = handle }
    }
    return { self.ask { _ in sent.current?.value.cancel() } }
  }

  package func pausePolling(because reason: String?) { supervisor.send { $0.pausePolling(because: reason) } }

  private func ask(_ request: @escaping @Sendable (Supervisor) -> Void) {
    supervisor.send { supervisor in supervisor.whenStarted { request(supervisor) } }
  }
}
