import Configuration
import Platform

/// The names whose records an embedding program can read.
struct ReadableNames: Sendable {
  let all: Set<String>
  /// What a sink without `from` reads: every feed and stream that no stream reads.
  private let defaults: [String]

  init(of configuration: Configuration) {
    let emitters = configuration.feeds.map(\.name) + configuration.streams.map(\.name)
    let readByStreams = Set(configuration.streams.flatMap(\.sources))
    all = Set(emitters + configuration.inputs.map(\.name) + [BuiltInStream.errors, BuiltInStream.health])
    defaults = emitters.filter { !readByStreams.contains($0) }
  }

  /// The names or globs to read, given a query's `from`.
  func resolve(_ patterns: [String]?) throws(SchedulerError) -> [String] {
    guard let patterns else { return defaults }
    guard let unknown = patterns.first(where: { !all.contains(where: Glob($0).matches) }) else { return patterns }
    let message = "from: there is no feed, stream or input '\(unknown)'" + hint(for: unknown, among: all.sorted())
    throw SchedulerError(.badRequest, message)
  }
}
