import Configuration
import Control
import Engine
import Platform
import Store
import Testing

/// Feeds with `forEach.from`.
struct ParentTests {
  private static let parent =
    #"list: {plugin: http, every: 1m, emit: [added, changed, removed], with: {url: "$URL/list"}}"#

  private static func child(_ name: String = "child", from parent: String = "list", keys: String = "every: 1h")
    -> String
  {
    #"\#(name): {plugin: http, forEach: {from: \#(parent)}, with: {url: "$URL/\#(name)/{{ $each.id }}"}, \#(keys)}"#
  }

  private static func feeds(_ entries: String...) -> String { "feeds: {\(entries.joined(separator: ", "))}\n" }

  private func serve(_ list: JSON, on rig: Rig, others: Service.Reply = .ok(items(7))) {
    rig.service.answer { $0.path == "/list" ? .ok(list) : others }
  }

  /// The paths below a prefix that are asked for while the action runs.
  private func asked(_ prefix: String = "/child/", of rig: Rig, during action: () throws -> Any) rethrows -> [String] {
    let before = rig.service.requests.count
    _ = try action()
    return rig.service.requests[before...].map(\.path).filter { $0.hasPrefix(prefix) }.sorted()
  }

  @Test func aValueIsPolledWhenItsParentComesOrChangesAndThenOnItsOwnSchedule() throws {
    let rig = try Rig(Self.feeds(Self.parent, Self.child()))
    serve(items(1, 2), on: rig)
    let records = try rig.run().take(of: ["child"])
    #expect(records.column("id", "parent", "each").sorted() == ["7 1 1", "7 2 2"])
    serve([["id": 1, "title": "Edited"], ["id": 3]], on: rig)
    try rig.run(for: .seconds(3700))
    #expect(rig.times(of: "/child/1") == [0, 60, 3660])
    #expect(rig.times(of: "/child/2") == [0])
    #expect(rig.times(of: "/child/3") == [60, 3660])
    #expect(try rig.status()["feeds"]?["child"]["each"] == 2)
  }

  @Test func everyNeverPollsAgainOnlyAfterAFailureOrOnFetch() throws {
    let rig = try Rig(Self.feeds(Self.parent, Self.child(keys: "every: never")))
    serve(items(1), on: rig, others: .status(503))
    try rig.run(for: .seconds(5))
    rig.stop()
    serve(items(1), on: rig)
    try rig.run(for: .seconds(600))
    #expect(rig.times(of: "/child/1") == [0, 1, 3, 7])
    #expect(try asked(of: rig) { try rig.refusalMessage(of: FetchRequest(feed: "child")) as Any } == ["/child/1"])
  }

  @Test(arguments: 1...60) func noCrashLosesAValueOrRepeatsARecord(actions: Int) throws {
    let never = "every: never"
    let rig = try Rig(Self.feeds(Self.parent, Self.child(keys: never), Self.child("leaf", from: "child", keys: never)))
    serve(items(1, 2), on: rig)
    try rig.crash(afterActions: actions)
    let records = try rig.run(for: .seconds(1)).take()
    let expected = ["child 1", "child 2", "leaf 1/7", "leaf 2/7", "list null", "list null"]
    #expect(records.column("feed", "each").sorted() == expected)
  }

  @Test func theValuesBelowARemovedOneEndAndComeBackWithItWithoutRepeats() throws {
    let rig = try Rig(Self.feeds(Self.parent, Self.child(), Self.child("leaf", from: "child")))
    let both: JSON = [["id": "a"], ["id": "a/b"]]
    func leaves() throws -> [String] {
      let configuration = try Rig.load(Self.feeds(Self.parent, Self.child(), Self.child("leaf", from: "child")))
      return try StoredFeeds.values(of: configuration.feeds[2], configuration: configuration, in: rig.store)?.map(\.key)
        ?? []
    }
    serve(both, on: rig)
    try rig.once()
    #expect(try leaves() == ["a/7", "a/b/7"])
    serve([["id": "a/b"]], on: rig)
    #expect(try asked("/leaf/", of: rig) { try rig.once() }.count == 1)
    #expect(try leaves() == ["a/b/7"])
    serve(both, on: rig)
    rig.sleep(for: .seconds(1))
    #expect(try rig.once().column("feed") == ["list"])
    #expect(try leaves() == ["a/7", "a/b/7"])
  }

  @Test func aValueWhoseOriginWasRemovedInItsAbsenceGoesOnWhenThatIsBack() throws {
    let chain = Self.feeds(Self.parent, Self.child(), Self.child("leaf", from: "child"))
    let rig = try Rig(chain)
    serve(items(1), on: rig)
    try rig.run().edit(Self.feeds(Self.parent, Self.child()))
    serve([], on: rig)
    try rig.run(for: .seconds(60)).edit(chain)
    #expect(try rig.status()["feeds"]?["leaf"]["each"] == 0)
    serve(items(1), on: rig)
    #expect(try rig.run(for: .seconds(60)).status()["feeds"]?["leaf"]["each"] == 1)
  }

  @Test func aFeedThatAReloadAddsStartsWithAllItemsAndCatchesUpAfterAnAbsence() throws {
    let rig = try Rig(Self.feeds(Self.parent))
    serve(items(1, 2), on: rig)
    _ = try rig.run(for: .seconds(10)).take()
    #expect(try asked(of: rig) { try rig.edit(Self.feeds(Self.parent, Self.child())) } == ["/child/1", "/child/2"])
    #expect(try rig.take().column("feed") == ["child", "child"])
    try rig.edit(Self.feeds(Self.parent))
    serve(items(2, 3), on: rig)
    try rig.run(for: .seconds(120)).edit(Self.feeds(Self.parent, Self.child()))
    #expect(try asked(of: rig) { try rig.run(for: .seconds(3600)) } == ["/child/2", "/child/3"])
  }

  @Test func aParentThatSkipsItsFirstRunGivesItsItemsAllTheSame() throws {
    let rig = try Rig(Self.feeds(#"list: {plugin: http, firstRun: skip, with: {url: "$URL/list"}}"#, Self.child()))
    serve(items(1, 2), on: rig)
    #expect(try rig.once().column("feed", "each").sorted() == ["child 1", "child 2"])
  }

  @Test func aFeedThatIsAddedBelowAFilterStartsWithTheItemsThatPassIt() throws {
    let stream = #"streams: {some: {from: list, steps: [{filter: '.id != "2"'}]}}"#
    let rig = try Rig(Self.feeds(Self.parent) + stream)
    serve(items(1, 2, 3), on: rig)
    try rig.once()
    try rig.edit(Self.feeds(Self.parent, Self.child(from: "some")) + stream)
    #expect(try rig.once().column("stream", "each").sorted() == ["child 1", "child 3"])
    serve(items(3), on: rig)
    #expect(try asked(of: rig) { try rig.once() } == ["/child/3"])
  }

  @Test func aSingleRoundWaitsForAStreamThatHoldsTheParents() throws {
    let stream = "streams: {late: {from: list, steps: [{delay: 1h}]}}"
    let rig = try Rig(Self.feeds(Self.parent, Self.child(from: "late")) + stream)
    serve(items(1, 2), on: rig)
    #expect(try asked(of: rig) { try rig.once() } == ["/child/1", "/child/2"])
    serve(items(2, 3), on: rig)
    #expect(try asked(of: rig) { try rig.once() } == ["/child/2", "/child/3"])
  }

  @Test func theValuesBelowOneThatLeavesAListRestUntilItIsBack() throws {
    func text(_ values: String) -> String {
      Self.feeds(#"list: {plugin: http, every: 1d, forEach: [\#(values)], with: {url: "$URL/list"}}"#, Self.child())
    }
    let rig = try Rig(text("x, y"))
    serve(items(1), on: rig)
    #expect(try rig.run().take(of: ["child"]).column("each").sorted() == ["x/1", "y/1"])
    try rig.edit(text("x"))
    #expect(try rig.status()["feeds"]?["child"]["each"] == 1)
    try rig.edit(text("x, y"))
    #expect(try rig.status()["feeds"]?["child"]["each"] == 2 && rig.service.requests.count == 4)
  }

  @Test func renamingBothFeedsKeepsTheValuesAndWhatTheyHaveSeen() throws {
    let rig = try Rig(Self.feeds(Self.parent, Self.child()))
    serve(items(1, 2), on: rig)
    try rig.once()
    let parent = #"index: {plugin: http, with: {url: "$URL/list"}"#
    for (wasParent, wasChild) in [(", was: list}", "was: child"), ("}", "")] {
      try rig.edit(Self.feeds(parent + wasParent, Self.child("page", from: "index", keys: wasChild)))
      #expect(try asked("/page/", of: rig) { try rig.once() } == ["/page/1", "/page/2"])
    }
    #expect(try rig.store.head() == 4)
  }

  @Test func aFetchedAddressGetsNoCredentials() throws {
    let child =
      #"child: {plugin: http, forEach: {from: list}, with: {url: "{{ $each.id }}", auth: {bearer: "${MY_TOKEN}"}}}"#
    let call =
      #"streams: {s: {from: child, steps: [{flatMap: {plugin: http, with: {url: "{{ $each }}", auth: {bearer: "${MY_TOKEN}"}}}}]}}"#
    let rig = try Rig(Self.feeds(Self.parent, child) + call + "\nlimits: {allowPrivate: true}")
    serve([["id": "http://127.0.0.1:10/elsewhere"]], on: rig)
    try rig.once()
    #expect(rig.service.requests.map(\.path) == ["/list", "/elsewhere", "/elsewhere"])
    #expect(rig.service.requests.allSatisfy { $0.headers["authorization"] == nil })
  }
}
