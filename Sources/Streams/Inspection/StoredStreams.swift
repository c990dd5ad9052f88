import Configuration
import Platform
import Store

/// What would become of a record in one stream.
package struct StreamVerdict: Equatable, Sendable {
  package enum Kind: String, Sendable {
    case passes, dropped, held
  }

  package let stream: String
  package let verdict: Kind
  /// The operator that stops the record.
  package let step: String?
  /// Why an expression failed. Its secrets are not masked.
  package let error: String?
}

/// Answers questions about streams from the store alone, whether or not the program runs. It never writes.
package enum StoredStreams {
  /// The most timers that `follow` fires first.
  private static let maxOverdueTimers = 100_000

  /// Which steps would be reset, and how many held records dropped, if the program started with this configuration.
  package static func effects(of configuration: Configuration, on store: any Store, now: Instant) throws(StoreError)
    -> [EditEffect]
  {
    let host = ScratchHost(store: store, now: now)
    let graph = StreamGraph(host: host)
    var effects: [EditEffect] = []
    var dropped: [String: (records: Int, places: [String])] = [:]
    func noteDropped(_ count: Int, at place: String, of stream: String) {
      var entry = dropped[stream] ?? (0, [])
      entry.records += count
      if !entry.places.contains(place) { entry.places.append(place) }
      if count > 0 { dropped[stream] = entry }
    }
    let names = Set(configuration.streams.map(\.name))
    let newStreams = configuration.streams.filter {
      $0.was == nil && StreamGraph.holdsState($0)
        && StepStateIndex.storedEntries(of: $0.name, in: host.bufferedStore).isEmpty
    }
    graph.index.willLose = { loss in
      noteDropped(loss.heldRecords, at: loss.label, of: loss.stream)
      if loss.wasEdited {
        let explanation = "\(loss.label) was edited, so it starts with an empty state"
        effects.append(EditEffect(name: loss.stream, kind: .reset, records: 0, explanation: explanation))
      } else if !names.contains(loss.stream),
        let heir = newStreams.first(where: { $0.stateIDs.contains(where: loss.entry.fits) })
      {
        let advice = "if this is \(loss.stream) renamed, add 'was: \(loss.stream)'"
        let explanation = "\(loss.label) starts with an empty state; \(advice)"
        effects.append(EditEffect(name: heir.name, kind: .reset, records: 0, explanation: explanation))
      }
    }
    graph.configure(configuration) { _ in true }
    Backlog.forEachWaitingRecord(in: host.bufferedStore) { stored in
      let record = stored.renamed(by: graph.renames)
      guard graph.pipeline(named: record.stream)?.stage(after: record.checkpoint) == nil else { return }
      noteDropped(1, at: "its backlog", of: record.stream)
    }
    if let failure = host.bufferedStore.failure { throw failure }
    return effects
      + dropped.sorted { $0.key < $1.key }.map { stream, entry in
        let explanation = "what waits in \(entry.places.listed(with: "and")) is never emitted"
        return EditEffect(name: stream, kind: .dropped, records: entry.records, explanation: explanation)
      }
  }

  /// Sends a record of a feed through the streams. Returns a verdict for each that it reaches, in the file's order.
  package static func follow(
    _ record: Record, from name: String, through configuration: Configuration, on store: any Store, now: Instant
  ) throws(StoreError) -> [StreamVerdict] {
    let host = ScratchHost(store: store, now: now)
    let graph = StreamGraph(host: host, isTraced: true)
    graph.configure(configuration) { _ in true }
    // Fire the overdue timers first, as a start would. What they release must not be taken for this record.
    for _ in 0..<maxOverdueTimers {
      guard let deadline = graph.nextDeadline, deadline <= now else { break }
      graph.fireDeadlines(limit: 1)
    }
    host.emitting = []
    host.failures = [:]
    let pipelines = configuration.streams.compactMap { graph.pipeline(named: $0.name) }
    for running in pipelines.flatMap(\.operators) { running.forgetTrace() }
    graph.send(record, from: name)
    if let failure = host.bufferedStore.failure { throw failure }
    return pipelines.compactMap { pipeline in
      let sources = pipeline.definition.sources
      guard sources.contains(name) || sources.contains(where: host.emitting.contains) else { return nil }
      return verdict(of: pipeline, host: host)
    }
  }

  private static func verdict(of pipeline: Pipeline, host: ScratchHost) -> StreamVerdict {
    let stream = pipeline.streamName
    if host.emitting.contains(stream) { return StreamVerdict(stream: stream, verdict: .passes, step: nil, error: nil) }
    // Of the parts that a `split` has made, some may be held and others dropped. Held ones may still come out.
    if let holder = pipeline.operators.last(where: \.holdsTracedRecord) {
      return StreamVerdict(stream: stream, verdict: .held, step: holder.name, error: nil)
    }
    let step = pipeline.operators.last(where: \.wasReached)?.name
    return StreamVerdict(stream: stream, verdict: .dropped, step: step, error: host.failures[stream]?.message)
  }
}
