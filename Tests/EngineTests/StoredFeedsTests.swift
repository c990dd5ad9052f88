import Configuration
import Control
import Platform
import Store
import Testing

@testable import Engine

/// The last polls, pausing, renaming, and the effects of an edit.
struct StoredFeedsTests {
  private func status(of yaml: String, _ rig: Rig) throws -> JSON {
    let configuration = try Rig.load(yaml)
    return .object(
      try StoredFeeds.status(
        of: configuration.feeds[0], configuration: configuration, in: rig.store, secrets: Secrets()))
  }

  private func effects(of yaml: String, _ rig: Rig) throws -> [String] {
    try StoredFeeds.effects(of: Rig.load(yaml), on: rig.store).map { "\($0.name) \($0.kind.rawValue) \($0.records)" }
  }

  private func feed(_ name: String, with options: String = "", keys: String = "") -> String {
    Rig.feed(with: options, keys: keys).replacing("{a: ", with: "{\(name): ")
  }

  // MARK: The last polls

  @Test func theLastTwentyPollsAreKeptWithTheirErrors() throws {
    let rig = try Rig()
    rig.service.inTurn(
      .ok(items(1, 2), headers: ["ETag": "1"], delay: .milliseconds(250)), .status(304), .status(404), .status(404),
      .ok(items(1, 2, 3)))
    try rig.run(for: .seconds(4 * 3600))
    let polls = try status(of: Rig.feed(), rig)["polls"].array ?? []
    let expected = ["ok 1 2 2 0.25", "unchanged 0 0 0 0", "failed 0 0 0 0", "failed 0 0 0 0", "ok 1 3 1 0"]
    #expect(polls.column("outcome", "pages", "items", "records", "seconds") == expected)
    #expect(polls.column("error").map { $0.contains("no luck") } == [false, false, true, true, false])
    try rig.run(for: .seconds(18 * 3600))
    let later = try status(of: Rig.feed(), rig)["polls"].array ?? []
    #expect(later.count == 20 && later[0] == polls[3])
  }

  @Test func theLastPollsOfManyValuesAreTheLatestOfAllAndEachValueKeepsFew() throws {
    let yaml = Rig.feed(with: #"query: {n: "{{ $each }}"}"#, keys: "forEach: \(Array(0..<50))")
    let rig = try Rig(yaml).run(for: .seconds(5 * 3600))
    for _ in 0..<5 { _ = try rig.run(for: .seconds(1)).refusalMessage(of: FetchRequest(feed: "a", each: "7")) }
    let polls = try status(of: yaml, rig)["polls"].array ?? []
    #expect(polls.count == 20 && polls.column("each").suffix(5) == ["7", "7", "7", "7", "7"])
    #expect(polls.column("at").allSatisfy { $0.hasPrefix("2026-03-01T05:") })
    let rows = try rig.store.scan(Tables.Feed(name: "a").memories, after: nil, limit: 100)
    #expect(rows.map { FeedMemory($0.row.value).history.entries.count }.reduce(0, +) <= 2 * 50 + 5)
  }

  // MARK: Pausing

  @Test func aPausedFeedIsNotPolledAndItsExpectRests() throws {
    func text(_ keys: String) -> String { Rig.feed(keys: "expect: {record: 90m}, " + keys) }
    let rig = try Rig(text(""))
    rig.service.answer { _ in .ok(items(1)) }
    try rig.run(for: .seconds(1800)).edit(text("paused: true"))
    try rig.run(for: .seconds(5 * 3600))
    #expect(try rig.status()["feeds"]?["a"]["state"] == "paused" && rig.times() == [0])
    rig.stop()
    try rig.run(for: .seconds(3600)).edit(text(""))
    #expect(rig.times() == [0, 23_400])
    #expect(try rig.run(for: .seconds(3590)).take(of: ["health"]).isEmpty)
    #expect(try rig.run(for: .seconds(20)).take(of: ["health"]).column("data.state") == ["silent"])
  }

  @Test func aStoredPauseHoldsInASingleRoundAndThroughARename() throws {
    let rig = try Rig()
    try StoredFeeds.setPaused(true, feed: Rig.load(Rig.feed()).feeds[0], in: rig.store)
    for yaml in [Rig.feed(), feed("b", keys: "was: a"), feed("b")] {
      try rig.edit(yaml)
      #expect(try status(of: yaml, rig)["state"] == "paused")
      try rig.once()
    }
    #expect(rig.service.requests.isEmpty)
    try StoredFeeds.setPaused(false, feed: Rig.load(feed("b")).feeds[0], in: rig.store)
    try rig.once()
    #expect(rig.service.requests.count == 1)
  }

  // MARK: Renaming

  @Test func wasCarriesOverWhatEachValueHasSeenAndItsRecords() throws {
    let keys = "forEach: [x, y], emit: [added, removed]"
    let rig = try Rig(feed("old", keys: keys))
    rig.service.answer { _ in .ok(items(1, 2)) }
    #expect(try rig.run().take().count == 4)
    #expect(try status(of: feed("new", keys: keys + ", was: old"), rig)["polls"].array?.count == 2)
    try rig.edit(feed("new", keys: keys + ", was: old"))
    rig.service.answer { _ in .ok(items(2, 3)) }
    let records = try rig.run(for: .seconds(3600)).take().column("feed", "id", "change")
    #expect(records.sorted() == ["new 1 removed", "new 1 removed", "new 3 added", "new 3 added"])
    #expect(rig.times() == [0, 0, 3600, 3600])
    rig.stop()
    #expect(try rig.once().isEmpty)
  }

  @Test func wasThatComesTooLateLeavesTheNewerStateAlone() throws {
    let rig = try Rig(feed("old"))
    rig.service.inTurn(bodies: items(1), items(1, 2))
    try rig.once()
    rig.sleep(for: .seconds(60))
    try rig.edit(feed("new"))
    #expect(try rig.once().count == 2)
    try rig.edit(feed("new", keys: "was: old"))
    #expect(try rig.once().isEmpty)
  }

  @Test func theEffectsOfAnEditAreFoundWithoutAChangeToTheState() throws {
    let rig = try Rig()
    rig.service.answer { _ in .ok(items(1, 2, 3)) }
    try rig.once()
    let commits = rig.store.batches.current.count
    let other = feed("b", with: "query: {page: 2}")
    #expect(try effects(of: Rig.feed(with: "query: {page: 2}", every: "5m"), rig) == [])
    #expect(try effects(of: feed("b"), rig) == ["a forgotten 3", "b anew 3"])
    #expect(try StoredFeeds.renames(in: Rig.load(feed("b")), on: rig.store) == ["a": "b"])
    #expect(try effects(of: feed("b", keys: "was: a"), rig) == [])
    #expect(try effects(of: other, rig) == ["a forgotten 3"])
    #expect(try effects(of: Rig.feed(with: "fields: {id: .title}"), rig) == ["a anew 3"])
    #expect(rig.store.batches.current.count == commits)
    try rig.edit(other)
    try rig.once()
    #expect(try effects(of: other, rig) == [])
  }

  @Test(arguments: [
    ("fields: {title: .id, summary: .title}", "", 3),
    ("fields: {title: .title}", "", 3),
    ("fields: {summary: .title, title: .title}", "", 0),
    ("fields: {title: .id}", "emit: [added]", 0),
    ("fields: {title: .id}", "watch: .data", 0),
  ])
  func anEditOfTheFieldsIsNamedIfItemsComeAgain(fields: String, keys: String, repeated: Int) throws {
    let rig = try Rig(feed("a", with: "fields: {title: .title, summary: .title}"))
    rig.service.answer { _ in .ok(items(1, 2, 3)) }
    try rig.once()
    let edited = feed("a", with: fields, keys: keys)
    #expect(try effects(of: edited, rig) == (repeated > 0 ? ["a anew \(repeated)"] : []))
    try rig.edit(edited)
    #expect(try rig.once().count == repeated)
    #expect(try effects(of: edited, rig) == [])
  }
}
