import Configuration
import Store

/// The configuration's streams at work. The engine drives it, always on its own scheduler.
///
/// A record goes through the streams depth first, in the order of the file, to its end before the next. All that the
/// operators hold is in the host's draft, so after a failed commit the engine cancels the graph and makes a new one.
package final class StreamGraph {
  /// One deadline may let many records out, so firing also stops once an event has written this much.
  private static let bytesAnEvent = 2 << 20

  private unowned let host: any StreamHost
  private let clock: StreamClock
  private var pipelines: [Pipeline] = []
  private var readers: [String: [(pipeline: Pipeline, port: Int)]] = [:]
  private var timedStages: [any TimedStage] = []
  private var callQueues: [CallQueue] = []

  package init(host: any StreamHost) {
    self.host = host
    clock = StreamClock(host: host)
  }

  /// Takes up the streams, with the deadlines and calls that they have in the store: at start and at each reload.
  ///
  /// A stream with the same fingerprint keeps its calls under way. The state of a step that was edited or is gone is
  /// reset, with a notice. A stream that holds state runs only while it `isMine`; another node may own it.
  package func configure(_ streams: [StreamDefinition], inputs: Set<String>, isMine: (String) -> Bool) {
    var running = Dictionary(pipelines.map { ($0.definition.name, $0) }) { first, _ in first }
    StepStateIndex.reconcile(streams, isMine: isMine, host: host)
    pipelines = streams.filter { !Self.holdsState($0) || isMine($0.name) }.map { stream in
      let (name, inputs) = (stream.name, inputs.intersection(stream.sources))
      if let same = running[name], same.definition.fingerprint == stream.fingerprint, same.inputs == inputs {
        running[name] = nil
        return same
      }
      let context = StreamContext(name: name, host: host, clock: clock)
      return Pipeline(stream, inputs: inputs, context: context) { [unowned self] in emit($0, on: name) }
    }
    for replaced in running.values { for queue in replaced.callQueues { queue.cancel() } }
    readers = [:]
    for pipeline in pipelines {
      for (port, source) in pipeline.definition.sources.enumerated() {
        readers[source, default: []].append((pipeline, port))
      }
    }
    timedStages = pipelines.flatMap(\.timedStages)
    callQueues = pipelines.flatMap(\.callQueues)
    resumeCalls()
  }

  /// Pushes a record of a feed, an input, `errors` or `health` through every stream that reads it.
  ///
  /// - Parameter streams: narrows the readers, to give an input's value to streams that were added later.
  package func send(_ record: Record, from name: String, only streams: Set<String>? = nil) {
    guard let readers = readers[name] else { return }
    var record = record
    if record[.stream].string != name { record[.stream] = .string(name) }
    for (pipeline, port) in readers where streams?.contains(pipeline.definition.name) ?? true {
      pipeline.receive(record, port)
    }
  }

  /// The earliest deadline.
  package var nextDeadline: Instant? { earliest { $0.deadline }?.deadline }

  /// Fires the deadlines that are due, in order, but no more than `limit`.
  package func fireDeadlines(limit: Int) {
    let full = host.bufferedStore.pendingBytes + Self.bytesAnEvent
    for _ in 0..<limit {
      guard let (stage, deadline) = earliest(by: { $0.deadline }), deadline <= host.now else { return }
      stage.fire()
      if host.bufferedStore.pendingBytes > full { return }
    }
  }

  /// For `run --once`: fires up to `limit` of the earliest deadlines, due or not. False if there were none.
  ///
  /// A `cron` one fires only when due, and the repeat of a `switchToLatest` never.
  package func flushDeadlines(limit: Int) -> Bool {
    defer { clock.firing = nil }
    let full = host.bufferedStore.pendingBytes + Self.bytesAnEvent
    for fired in 0..<limit {
      guard let (stage, deadline) = earliest(by: { $0.flushableDeadline }) else { return fired > 0 }
      clock.firing = deadline
      stage.fire()
      if host.bufferedStore.pendingBytes > full { break }
    }
    return limit > 0
  }

  /// Starts queued calls again after the host had no room.
  package func resumeCalls() {
    for queue in callQueues { queue.resume() }
  }

  /// Whether calls are under way or queued.
  package var isCalling: Bool { callQueues.contains { $0.isBusy } }

  /// Cancels all calls under way. They stay queued in the store.
  package func cancel() {
    for queue in callQueues { queue.cancel() }
  }

  /// Whether the stream holds anything in the store, and so must be run by one node.
  package static func holdsState(_ stream: StreamDefinition) -> Bool { !StepStateID.kept(by: stream).isEmpty }

  /// Forgets one stream's state, while no graph runs.
  package static func forget(stream: String, in bufferedStore: BufferedStore) {
    bufferedStore.clear(subject: StepStateID.subject(of: stream))
  }

  private func emit(_ record: Record, on stream: String) {
    host.emit(record, on: stream)
    send(record, from: stream)
  }

  /// Of stages with the same deadline, the first in the file.
  private func earliest(by deadline: (any TimedStage) -> Instant?) -> (stage: any TimedStage, deadline: Instant)? {
    var found: (stage: any TimedStage, deadline: Instant)?
    for stage in timedStages {
      if let due = deadline(stage), found.map({ due < $0.deadline }) ?? true { found = (stage, due) }
    }
    return found
  }
}
