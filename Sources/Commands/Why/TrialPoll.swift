import Configuration
import Control
import Delivery
import Engine
import Expressions
import Gate
import Platform

/// What one poll of a feed shows about an item.
struct Sighting {
  enum Verdict: String {
    // Where several `forEach` values have the id, the one that comes last here is reported.
    case absent, filtered, unchanged, changed, added

    fileprivate var rank: Int { [.absent, .filtered, .unchanged, .changed, .added].firstIndex(of: self) ?? 0 }
  }

  let id: String
  var verdict = Verdict.absent
  /// The item, with `previous` and `diff` if its last record is stored. Nil if it is absent.
  var record: Record?
  /// Why the feed's filter failed on the item.
  var filterError: String?
  /// How many items the poll had, and the ids of the first few.
  var itemCount = 0
  var firstIDs: [String] = []
  /// For `emit: snapshot`, the items that are in the same list and pass the filter.
  var list: [Record] = []
  /// How this poll differs from the feed's next one, where that bears on the verdict.
  var notes: [String] = []
}

/// Polls a feed as `try` does, but against a copy of what the feed has seen, so that it can tell what is new.
struct TrialPoll {
  let feed: FeedDefinition
  let state: StoredState

  func look(for id: String, _ arguments: Arguments, _ environment: CommandEnvironment) throws -> Sighting {
    let values = try values(chosenBy: arguments[.each])
    let configuration = configuration(for: values)
    let scratch = try Scratch(for: configuration, arguments, environment)
    defer { scratch.store.close() }
    try Gate.lendSessions(of: state.store, to: scratch.store)
    let polled = values?.map(Optional.some) ?? [nil]
    for each in polled {
      try StoredFeeds.copy(feed, each: each, from: state.store, to: scratch.store)
    }
    waitFor { done in scratch.engine.runOnce(configuration) { done(()) } }
    let hasFailed = scratch.stop()
    var sighting = Sighting(id: id)
    try scratch.store.forEachEntry { entry in
      guard var record = (try? entry.record()).flatMap(Record.init(json:)) else { return }
      record[.seq] = .null
      note(record, in: &sighting)
    }
    guard !hasFailed || sighting.itemCount > 0 else { throw Exit.failure("the poll failed, so there is no verdict") }
    sighting.list.removeAll { $0[extra: .each] != sighting.record?[extra: .each] }
    sighting.notes = try notes(on: sighting, polled: polled, hasFailed: hasFailed)
    return sighting
  }

  private func notes(on sighting: Sighting, polled: [FeedDefinition.Each?], hasFailed: Bool) throws -> [String] {
    var notes: [String] = []
    if let parent = feed.parent, polled.isEmpty {
      notes.append("the feed has no values from \(parent) yet, so nothing was polled")
    }
    if sighting.verdict == .absent, hasFailed { notes.append("a part of the poll failed, and the item may be there") }
    if sighting.verdict == .absent, try StoredFeeds.hasCursor(feed, values: polled, in: state.store) {
      notes.append("this poll began at the start of the list, and the feed's next one goes on from its cursor")
    }
    guard sighting.verdict == .added, feed.skipsFirstRun else { return notes }
    let key = sighting.record?[extra: .each].map { FeedDefinition.Each($0).key }
    if let each = polled.first(where: { $0?.key == key }),
      try StoredFeeds.isBeforeFirstRun(feed, each: each, in: state.store)
    {
      notes.append("the next poll is the first, so `firstRun: skip` will keep the item from being emitted")
    }
    return notes
  }

  /// Nil for a feed without `forEach`.
  private func values(chosenBy key: String?) throws -> [FeedDefinition.Each]? {
    let values = try StoredFeeds.values(of: feed, configuration: state.configuration, in: state.store)
    guard let key else { return values }
    guard let values else {
      throw Refusal.badRequest("the feed '\(feed.name)' has no forEach, so --each does not apply")
    }
    guard let value = values.first(where: { $0.key == key }) else {
      throw Refusal.unknown("forEach value", key, among: values.map(\.key), secrets: state.secrets)
    }
    return [value]
  }

  /// The feed alone, made to emit every item with how it has changed.
  private func configuration(for values: [FeedDefinition.Each]?) -> Configuration {
    var trial = feed
    trial.isTrial = true
    trial.was = nil
    trial.parent = nil
    trial.forEach = values
    trial.filter = nil
    trial.skipsFirstRun = false
    trial.emit = .changes([.added, .changed, .unchanged])
    trial.addsPrevious = true
    trial.addsDiff = true
    trial.source.replaceError = nil
    var configuration = state.configuration
    configuration.feeds = [trial]
    configuration.inputs = []
    configuration.streams = []
    configuration.sinks = [SinkDefinition(name: "why", from: [feed.name])]
    return configuration
  }

  private func note(_ record: Record, in sighting: inout Sighting) {
    sighting.itemCount += 1
    if sighting.firstIDs.count < 3 { sighting.firstIDs.append(record.id) }
    guard record.id == sighting.id || feed.emit == .snapshot else { return }
    let filtering = Result { try passesFilter(record) }
    let passes = (try? filtering.get()) == true
    if passes, feed.emit == .snapshot { sighting.list.append(record) }
    let verdict = passes ? record[.change].string.flatMap(Sighting.Verdict.init) ?? .added : .filtered
    guard record.id == sighting.id, verdict.rank > sighting.verdict.rank else { return }
    sighting.verdict = verdict
    sighting.record = record
    sighting.filterError = if case .failure(let error) = filtering { state.secrets.masked("\(error)") } else { nil }
  }

  /// A poll applies the filter before it compares, so the filter sees every item as added.
  private func passesFilter(_ record: Record) throws -> Bool {
    var item = record.with(.added)
    item[extra: .previous] = nil
    item[extra: .diff] = nil
    let scope = Scope(now: Instant.now, variables: record[extra: .each].map { ["each": $0] } ?? [:])
    return try feed.filter?.first(item.json, in: scope).isTruthy ?? true
  }
}
