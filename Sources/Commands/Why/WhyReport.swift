import Configuration
import Delivery
import Engine
import Platform
import Steps
import Streams

/// The answer of `why`: the feed's verdict on an item, and how far the item would then come.
struct WhyReport {
  private let sighting: Sighting
  private let feed: FeedDefinition
  private let secrets: Secrets
  private var streams: [StreamVerdict] = []
  private var sinks: [String] = []
  /// Reasons why the item may not come, or come later, that the verdicts do not show.
  private var notes: [String] = []

  init(of sighting: Sighting, in feed: FeedDefinition, state: StoredState) throws {
    self.sighting = sighting
    self.feed = feed
    secrets = state.secrets
    notes = sighting.notes
    if try StoredFeeds.isPaused(feed, in: state.store) { notes.append("the feed is paused") }
    if state.configuration.state.location == .nowhere {
      notes.append("with `path: none`, what a running program has seen is unknown to this command")
    }
    if sighting.verdict == .unchanged, feed.skipsFirstRun {
      notes.append("if the feed's first poll had it, `firstRun: skip` kept it from being emitted")
    }
    guard let record = sighting.record, sighting.verdict != .filtered else { return }
    guard let emitted = emitted(record) else {
      notes.append("the feed's `emit` leaves out \(sighting.verdict == .changed ? "changed" : "added") items")
      return
    }
    let configuration = state.configuration
    streams = try StoredStreams.follow(emitted, from: feed.name, through: configuration, on: state.store, now: .now)
    let reached = Set([feed.name] + streams.filter { $0.verdict == .passes }.map(\.stream))
    for sink in configuration.sinks where !reached.isDisjoint(with: sink.from) {
      if try StoredSinks.isPaused(sink, in: state.store) {
        notes.append("the sink \(sink.name) is paused, and would get it once it is resumed")
      } else {
        sinks.append(sink.name)
      }
    }
  }

  /// The record as the feed would emit it, if it would. An unchanged item is taken as a new one.
  private func emitted(_ record: Record) -> Record? {
    guard case .changes(let changes) = feed.emit else {
      var snapshot = Record(
        snapshot: sighting.list.map(withoutUnaskedExtras), feed: feed.name, plugin: feed.source.name, at: .now)
      snapshot[extra: .each] = record[extra: .each]
      return snapshot
    }
    let change: Change =
      switch sighting.verdict {
      case .changed: .changed
      case .unchanged where changes.contains(.unchanged): .unchanged
      default: .added
      }
    return changes.contains(change) ? withoutUnaskedExtras(record.with(change)) : nil
  }

  private func withoutUnaskedExtras(_ record: Record) -> Record {
    var record = record
    if !feed.addsPrevious { record[extra: .previous] = nil }
    if !feed.addsDiff { record[extra: .diff] = nil }
    return record
  }

  private var diff: [JSON]? { sighting.verdict == .changed ? sighting.record?[extra: .diff]?.array : nil }

  var json: JSON {
    var report: JSONObject = [
      "feed": .string(feed.name), "id": .string(sighting.id), "verdict": .string(sighting.verdict.rawValue),
    ]
    report["each"] = sighting.record?[extra: .each]
    report["error"] = sighting.filterError.map(JSON.string)
    report["diff"] = diff.map(JSON.array)
    report["streams"] = .object(JSONObject(streams.map { ($0.stream, json(of: $0)) }))
    report["sinks"] = .array(sinks.map(JSON.string))
    report["notes"] = .array(notes.map(JSON.string))
    return .object(report)
  }

  private func json(of stream: StreamVerdict) -> JSON {
    var members: JSONObject = ["verdict": .string(stream.verdict.rawValue), "step": JSON(stream.step)]
    members["error"] = stream.error.map { .string(secrets.masked($0)) }
    return .object(members)
  }

  var text: String {
    let value = sighting.record?[extra: .each].map { "[\(FeedDefinition.Each($0).key)]" } ?? ""
    var rows = [["feed", feed.name + value, "\(sighting.verdict.rawValue): \(explanation)"]]
    rows += (diff ?? []).map { ["", "", "\($0["path"].text ?? ""): \($0["from"]) → \($0["to"])"] }
    rows += streams.map { stream in
      let error = stream.error.map { ": " + secrets.masked($0) } ?? ""
      return ["stream", stream.stream, stream.verdict.rawValue + (stream.step.map { " by \($0)" } ?? "") + error]
    }
    rows += sinks.map { ["sink", $0, "would get it"] }
    let ending = sinks.isEmpty && sighting.verdict != .absent ? ["no sink would get it now"] : []
    return (Table(rows: rows).lines() + ending + notes.map { "note: " + $0 }).joined(separator: "\n")
  }

  private var explanation: String {
    switch sighting.verdict {
    case .absent:
      guard sighting.itemCount > 0 else { return "the poll gave no items" }
      let examples = sighting.firstIDs.map(\.quoted).joined(separator: ", ")
      return "the poll gave \(counted(sighting.itemCount, "item")), with ids such as \(examples)"
    case .filtered:
      return sighting.filterError.map { "the feed's filter fails on it: \($0)" }
        ?? "it does not satisfy the feed's filter, \(secrets.masked(feed.filter?.source ?? ""))"
    case .unchanged: return "the feed has seen it as it is. If it were new:"
    case .changed: return "it differs from what the feed last saw"
    case .added: return "the feed has not seen it"
    }
  }
}
