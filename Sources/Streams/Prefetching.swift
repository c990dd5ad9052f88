import Configuration

/// Tells steps of the records that are about to reach them, so that they can read their rows for all of those at once.
final class Prefetching {
  /// The longest that it spends on telling the steps.
  private static let maxTime = Duration.milliseconds(50)

  private let clock: any Scheduler
  /// By the name of a feed, input or stream, the streams that read it. Empty if no step prefetches.
  private var readers: [String: [String]] = [:]
  /// The streams that have a step that prefetches, by name.
  private var pipelines: [String: Pipeline] = [:]
  /// What `reached` has found for each name.
  private var knownReach: [String: [Pipeline]] = [:]

  init(_ pipelines: [Pipeline], clock: any Scheduler) {
    self.clock = clock
    guard pipelines.contains(where: { !$0.prefetchers.isEmpty }) else { return }
    for pipeline in pipelines {
      if !pipeline.prefetchers.isEmpty { self.pipelines[pipeline.streamName] = pipeline }
      for source in pipeline.definition.sources { readers[source, default: []].append(pipeline.streamName) }
    }
  }

  func hasSteps(after name: String) -> Bool {
    !pipelines.isEmpty && reached(from: name).contains { $0.prefetchers.contains { $0.readsRows } }
  }

  /// - Parameter records: each with the feed that it comes from, or the stream that it is in.
  func read(for records: [(source: String, record: Record)]) {
    let end = clock.uptime + Self.maxTime
    var expecting: [Pipeline] = []
    var sources: Set<String> = []
    var known: Set<ObjectIdentifier> = []
    for (name, record) in records where !pipelines.isEmpty && clock.uptime < end {
      let reached = reached(from: name)
      if sources.insert(name).inserted { expecting += reached.filter { known.insert(ObjectIdentifier($0)).inserted } }
      for pipeline in reached { pipeline.expect(record) }
    }
    for prefetcher in expecting.flatMap(\.prefetchers) { prefetcher.prefetch() }
  }

  /// The pipelines with a step that prefetches, among the stream of this name and all that read it, directly or not.
  private func reached(from start: String) -> [Pipeline] {
    if let known = knownReach[start] { return known }
    var found: [Pipeline] = []
    var visited: Set<String> = []
    var unvisited = [start]
    while let name = unvisited.popLast() {
      guard visited.insert(name).inserted else { continue }
      if let pipeline = pipelines[name] { found.append(pipeline) }
      unvisited += readers[name] ?? []
    }
    knownReach[start] = found
    return found
  }
}
