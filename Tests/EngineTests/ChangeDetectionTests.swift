import Configuration
import Engine
import Platform
import Testing

@Suite struct ChangeDetectionTests {
  private let day = Duration.seconds(86_400)

  @Test func addedChangedAndRemovedAreToldApart() throws {
    let rig = try Rig(keys: "emit: [added, changed, removed], previous: true")
    rig.service.inTurn(
      bodies: items(1, 2, 3), [["title": "Item 1", "id": 1], ["id": 2, "title": "New"], ["id": 4]], items(3))
    #expect(try rig.once().column("id", "change") == ["1 added", "2 added", "3 added"])
    #expect(
      try rig.once().column("id", "change", "title", "previous.title") == [
        "2 changed New Item 2", "4 added null null", "3 removed Item 3 null",
      ])
    #expect(try rig.once().column("id", "change") == ["3 added", "1 removed", "2 removed", "4 removed"])
  }

  @Test func aRemovedRecordIsAsLastSeenThoughWatchIgnoredTheChange() throws {
    let rig = try Rig(keys: "emit: [changed, removed], watch: .title")
    rig.service.inTurn(bodies: [["id": 1, "views": 1]], [["id": 1, "views": 2]], [])
    #expect(try (rig.once() + rig.once() + rig.once()).column("change", "data.views") == ["removed 2"])
  }

  @Test func anIDIsRememberedFromThePollThatFirstLackedIt() throws {
    let rig = try Rig(keys: "remember: 2d")
    rig.service.inTurn(bodies: items(1, 1), [], items(1), [], items(1))
    var seen: [[String]] = []
    for pause in [0, 30, 1, 0, 3] {
      rig.sleep(for: day * pause)
      seen.append(try rig.once().column("id"))
    }
    #expect(seen == [["1"], [], [], [], ["1"]])
  }

  @Test func firstRunSkipLastsUntilAPollIsComplete() throws {
    let rig = try Rig(keys: "firstRun: skip, emit: [added, removed]")
    rig.service.inTurn(.status(503), .ok(items(1, 2)), .ok(items(2, 3)))
    #expect(try (rig.once() + rig.once() + rig.once()).column("id", "change") == ["3 added", "1 removed"])
  }

  @Test func aFailedPageRemovesNothingAndLosesNothing() throws {
    let rig = try Rig(with: "paginate: {param: p, page: 1}", keys: "emit: [added, removed]")
    rig.service.inTurn(.ok(items(1)), .ok(items(2)), .ok([]), .ok(items(1, 3)), .status(500))
    #expect(try (rig.once() + rig.once()).column("id", "change") == ["1 added", "2 added", "3 added"])
    rig.service.answer { .ok(["1": items(1, 3), "2": items(4)][$0.query["p"] ?? ""] ?? []) }
    #expect(try (rig.once() + rig.once()).column("id", "change") == ["4 added", "2 removed"])
  }

  @Test func anItemThatSlipsBetweenTwoPagesIsNotRemoved() throws {
    let rig = try Rig(with: "paginate: {param: skip, offset: 0}", keys: "emit: [added, removed]")
    let list = Locked([1, 2, 3, 4])
    let isDeleting = Locked(false)
    rig.service.answer { request in
      let skip = Int(request.query["skip"] ?? "") ?? 0
      if skip > 0 && isDeleting.current { list.withLock { $0.removeAll { $0 == 1 } } }
      return .ok(items(list.current.dropFirst(skip).prefix(2)))
    }
    try rig.once()
    isDeleting.withLock { $0 = true }
    #expect(try (0..<4).map { _ in try rig.once().column("id", "change") } == [[], [], ["1 removed"], []])
  }

  @Test func aReplyAsBeforeIsReadAgainAfterAPollThatFailedHalfway() throws {
    let rig = try Rig(with: "paginate: link")
    let edited: JSON = [["id": 1, "title": "Edited"]]
    rig.service.inTurn(.ok(items(1)), .ok(edited, headers: ["link": "</a?2>; rel=next"]), .status(500), .ok(items(1)))
    #expect(try (rig.once() + rig.once() + rig.once()).column("title") == ["Item 1", "Edited", "Item 1"])
  }

  @Test func anItemThatCannotBeReadIsNotRemoved() throws {
    let rig = try Rig(keys: "emit: [added, removed], filter: .data.n + 1 > 0")
    rig.service.inTurn(bodies: [["id": 1, "n": 1]], [["id": 1, "n": "text"]], [["id": 1, "n": 2]], [])
    #expect(try (0..<4).map { _ in try rig.once().column("change") } == [["added"], [], [], ["removed"]])
  }

  @Test(arguments: [("", "filter: .data.n + 1 > 0"), ("fields: {title: .n + 1}", "")])
  func onlyTheItemThatIsGoneIsRemovedBesideOneThatFails(options: String, keys: String) throws {
    let rig = try Rig(with: options, keys: "emit: removed, " + keys)
    rig.service.inTurn(
      bodies: [["id": 1, "n": 1], ["id": 2, "n": 1], ["id": 3, "n": 1]], [["id": 1, "n": "x"], ["id": 2, "n": 1]])
    #expect(try (rig.once() + rig.once()).column("id") == ["3"])
  }

  @Test func nothingIsRemovedWhileAnItemWithoutAnIDMayHideIt() throws {
    let rig = try Rig(with: "fields: {id: .id + 0}", keys: "emit: removed")
    let unreadable: JSON = [["id": 1], ["id": "x"]]
    rig.service.inTurn(bodies: items(1, 2, 3, 4), unreadable, [["id": 1], ["id": 2], ["id": "x"]], items(1, 2, 3))
    #expect(try (0..<4).map { _ in try rig.once().column("id") } == [[], [], [], ["4"]])
    #expect(rig.logged.current.contains { $0.contains("no item is reported as removed") })
  }

  @Test func anItemThatNeverHadAnIDBlocksNoRemoval() throws {
    let rig = try Rig(with: "fields: {id: .id + 0}", keys: "emit: removed")
    rig.service.inTurn(bodies: [["id": 1], ["id": 2], ["id": "x"]], [["id": 1], ["id": "x"]])
    #expect(try (rig.once() + rig.once()).column("id") == ["2"])
  }

  @Test func aPollReportsAHundredUnreadableItemsAndCountsTheRest() throws {
    let rig = try Rig(with: "paginate: {param: p, page: 1}, fields: {title: .title + 1}")
    rig.service.answer {
      .ok(["1": items(0..<80), "2": items(80..<160), "3": items(160..<240)][$0.query["p"] ?? ""] ?? [])
    }
    let titles = try rig.once(of: ["errors"]).column("title")
    #expect(titles.count == 101 && titles.last == "140 more items could not be read")
  }

  @Test func editingWatchReplaysNothingAndMissesNothing() throws {
    let rig = try Rig(keys: "watch: .title")
    rig.service.answer {
      $0.headers["If-None-Match"] == nil ? .ok([["id": 1, "n": 1]], headers: ["etag": "v"]) : .status(304)
    }
    try rig.once()
    try rig.edit(Rig.feed(keys: "watch: .data.n"))
    #expect(try rig.once() == [])
    rig.service.inTurn(bodies: [["id": 1, "n": 2]])
    #expect(try rig.once().column("change") == ["changed"])
  }

  @Test func unchangedRecordsAreEmittedInOrderAfterA304() throws {
    let rig = try Rig(keys: "emit: unchanged")
    rig.service.inTurn(.ok(items(3, 1, 2)), .ok(items(2, 3, 1), headers: ["etag": "v"]), .status(304))
    #expect(try (0..<3).map { _ in try rig.once().column("id") } == [[], ["2", "3", "1"], ["2", "3", "1"]])
  }

  @Test func aSnapshotComesWhenIDsOrderOrValuesDiffer() throws {
    let rig = try Rig(keys: "emit: snapshot")
    rig.service.inTurn(bodies: items(1, 2), items(1, 2), items(2, 1), [["id": 2], ["id": 1]], [], [])
    let lists = try (0..<6).map { _ in try rig.once().map { $0["data"]["items"].array?.column("id").joined() } }
    #expect(lists == [["12"], [], ["21"], ["21"], [""], []])
  }

  @Test func aFilterThatReadsTheClockIsAppliedToAnUnchangedReply() throws {
    let rig = try Rig(keys: "filter: now >= .data.due")
    rig.service.inTurn(bodies: [["id": 1, "due": JSON(Rig.start.unixSeconds + 5000)]])
    #expect(try rig.run(for: .seconds(3700)).take() == [])
    #expect(try rig.run(for: .seconds(3600)).take().column("id") == ["1"])
  }

  @Test func anUnchangedPollWritesOneRow() throws {
    let rig = try Rig()
    rig.service.inTurn(bodies: items(1...50), .array(items(1...50).array?.reversed() ?? []))
    try rig.run()
    rig.store.batches.withLock { $0 = [] }
    try rig.run(for: .seconds(7200))
    #expect(rig.store.batches.current.map { $0.rows.values.map(\.count) } == [[1], [1]])
  }

  @Test func validatorsAndTheCursorAreDroppedByTheEditsThatOutdateThem() throws {
    let cursor = #"cursor: {value: .id}, query: {since: "{{ $cursor }}""#
    let rig = try Rig(with: cursor + "}")
    rig.service.inTurn(.ok(items(7), headers: ["etag": "v"]))
    for _ in 0..<3 { try rig.once() }
    try rig.edit(Rig.feed(with: cursor + ", more: x}"))
    try rig.once()
    try rig.edit(Rig.feed(with: cursor + "}").replacing("/a", with: "/b"))
    #expect(try rig.once() == [])
    let sent = rig.service.requests.map { "\($0.query["since"] ?? "-") \($0.headers["If-None-Match"] ?? "-")" }
    #expect(sent == ["- -", "7 -", "7 v", "7 -", "- -"])
  }

  @Test func aSecretIsMaskedInRecordsAndKeptOutOfAStoredCursor() throws {
    let secret = "s3cr3t-9f8e7d6c"
    let rig = try Rig(
      with: #"items: .list, cursor: {next: .next}, query: {api_key: "${MY_TOKEN}", from: "{{ $cursor }}"}"#)
    rig.service.inTurn(
      .ok(["list": [["id": 1, "title": "key \(secret)"]], "next": "go-\(secret)"], headers: ["etag": secret]))
    #expect(try (rig.once() + rig.once()).column("title") == ["key ***"])
    #expect(rig.service.requests.last?.query["from"] == "go-\(secret)")
    let stored = rig.store.batches.current.flatMap {
      $0.rows.values.joined().compactMap(\.value?.value) + $0.entries.map(\.body)
    }
    #expect(!stored.contains { $0.text.contains(secret) })
  }

  @Test(arguments: [(1, [String]()), (91, ["1"])])
  func aFeedThatLeavesTheFileIsForgottenAfterItsRemember(days: Int, replayed: [String]) throws {
    let rig = try Rig()
    rig.service.inTurn(bodies: items(1))
    try rig.once()
    try rig.edit("feeds: {b: {plugin: values, with: {items: []}}}")
    rig.sleep(for: day * days)
    try rig.once()
    try rig.edit(Rig.feed())
    #expect(try rig.once().column("id") == replayed)
  }
}
