import Platform
import PluginKit
import Testing

/// Paging, with services that misbehave as real ones do.
@Suite struct ServicePagingTests {
  private static let removals = "emit: [added, removed]"
  private static let cursor = #"cursor: {value: .at, initial: 0}, query: {since: "{{ $cursor }}"}"#

  /// The items after `since`, oldest first, two to a page.
  private static func page(of times: [Int: Int], for request: Service.Request) -> JSON {
    let later = times.filter { $0.value > request.number("since") }.sorted { ($0.value, $0.key) < ($1.value, $1.key) }
    return .array(later.dropFirst(request.number("skip")).prefix(2).map { ["id": JSON($0.key), "at": JSON($0.value)] })
  }

  @Test(arguments: [[1, 2, 2, 2], [1, 2, 1, 2]]) func aListEndsWhenItsPagesRepeat(pages: [Int]) throws {
    let rig = try Rig(with: "paginate: {param: p, page: 0}")
    rig.service.answer { .ok([["id": JSON(pages[$0.number("p") % 4]), "views": JSON($0.number("p"))]]) }
    #expect(try rig.once().column("id") == ["1", "2"])
    #expect(rig.service.requests.count == 4 && !rig.hasLogged("paginate"))
  }

  @Test func oneRepeatedPageDoesNotEndTheList() throws {
    let rig = try Rig(with: "paginate: {param: p, page: 0}")
    rig.service.inTurn(bodies: items(1, 2), items(1, 2), items(3), [])
    #expect(try rig.once().column("id") == ["1", "2", "3"])
  }

  @Test(arguments: ["{param: s, token: .more}", "{next: .more}"], [items(), items(3)])
  func aScrollIsFollowedWhileItGivesNewPages(paginate: String, lastPage: JSON) throws {
    let rig = try Rig(with: "items: .list, paginate: \(paginate)")
    let pages = [items(1), items(2), items(3), lastPage]
    rig.service.answer { [service = rig.service] _ in
      .ok(["list": pages[service.requests.count - 1], "more": "/scroll"])
    }
    #expect(try rig.once().column("id") == ["1", "2", "3"])
  }

  @Test(arguments: ["token: .more", "page: 1", "offset: 0"])
  func anIgnoredParameterIsReportedAndRemovesNothing(style: String) throws {
    let rig = try Rig(with: "items: .list, paginate: {param: p, \(style)}", keys: Self.removals)
    rig.service.answer { _ in .ok(["list": items(2, 1), "more": "t"]) }
    #expect(try rig.once().count == 2 && rig.hasLogged("seems to ignore the parameter 'p'"))
    rig.service.answer { _ in .ok(["list": items(3, 2), "more": "t"]) }
    #expect(try rig.polls(3).column("id", "change") == ["3 added"])
  }

  @Test(arguments: [("page: 0", 404, 0), ("offset: 0", 416, 0), ("page: 0", 400, 1), ("token: length", 404, 1)])
  func onlyACountedListEndsAtA404Or416(style: String, status: Int, errors: Int) throws {
    let rig = try Rig(with: "paginate: {param: p, \(style)}")
    rig.service.inTurn(.ok(items(1)), .status(status))
    #expect(try rig.once(of: ["errors"]).count == errors)
  }

  @Test func a404ForTheStoredPageEndsTheListAndMovesTheCursor() throws {
    let rig = try Rig(with: Self.cursor + ", paginate: {param: p, page: 0}, maxPages: 1")
    rig.service.answer { $0.number("p") == 0 ? .ok([["id": 2, "at": 2], ["id": 1, "at": 1]]) : .status(404) }
    try rig.polls(3)
    #expect(rig.service.requests.map { $0.number("since") } == [0, 0, 2])
  }

  @Test(arguments: [("", []), (", maxPages: 100", ["99 removed"])])
  func onlyTheDefaultMaxPagesWarnsAndRemovesNothing(option: String, removed: [String]) throws {
    let rig = try Rig(with: "paginate: {param: p, page: 0}" + option, keys: Self.removals)
    rig.service.answer { .ok(items($0.number("p"))) }
    #expect(try rig.once().count == 100 && rig.hasLogged("maxPages") == option.isEmpty)
    rig.service.answer { .ok(items($0.number("p") - 1)) }
    #expect(try rig.polls(2).column("id", "change") == ["-1 added"] + removed)
  }

  @Test func anItemThatSlipsBetweenPagesIsNotRemoved() throws {
    let rig = try Rig(with: "paginate: {param: p, page: 0}", keys: Self.removals)
    rig.service.inTurn(bodies: items(1, 2), items(3), [], items(1, 2), [], items(2, 3), [], items(2, 3), [])
    #expect(try rig.polls(4).column("id", "change") == ["1 added", "2 added", "3 added", "1 removed"])
  }

  @Test(arguments: [2, 4]) func anItemThatSlipsBetweenPagesIsNotLeftBehindTheCursor(editedAt: Int) throws {
    let rig = try Rig(with: Self.cursor + ", paginate: {param: skip, offset: 0}", keys: "emit: added")
    let times = Locked(Dictionary(uniqueKeysWithValues: (1...7).map { ($0, $0) }))
    rig.service.answer { request in
      if request.number("skip") == editedAt { times.withLock { $0[2] = 20 } }
      return .ok(Self.page(of: times.current, for: request))
    }
    #expect(try rig.polls(3).column("id").sorted() == (1...7).map(String.init))
    #expect(rig.service.requests.last?.number("since") == 20)
  }

  @Test(arguments: [(422, 100), (400, 100), (403, 2), (422, 1)])
  func aCapOnResultsDoesNotPinTheCursorNorSplitEqualValues(status: Int, maxPages: Int) throws {
    let rig = try Rig(with: Self.cursor + ", paginate: {param: skip, offset: 0}, maxPages: \(maxPages)")
    let times = [1: 1, 2: 2, 3: 3, 4: 4, 5: 4, 6: 5, 7: 6, 8: 7, 9: 8]
    rig.service.answer { $0.number("skip") >= 4 ? .status(status) : .ok(Self.page(of: times, for: $0)) }
    #expect(try rig.polls(12).column("id") == (1...9).map(String.init))
    #expect(rig.hasLogged("refused a later page"))
  }

  @Test func aCapOnAListThatIsNewestFirstFailsWithAdviceAndKeepsTheCursor() throws {
    let rig = try Rig(with: Self.cursor + ", paginate: {param: skip, offset: 0}")
    rig.service.answer { $0.number("skip") > 0 ? .status(422) : .ok([["id": 9, "at": 9], ["id": 8, "at": 8]]) }
    try rig.polls(2)
    #expect(rig.hasLogged("ask for the oldest first") && rig.service.requests.allSatisfy { $0.number("since") == 0 })
  }

  @Test func cookiesGoWithThePagesOfOnePollOnly() throws {
    let rig = try Rig(with: "paginate: {param: p, page: 0}")
    rig.service.answer {
      let number = $0.number("p")
      return .ok(number < 2 ? items(number) : [], headers: ["set-cookie": number == 0 ? "node=7" : nil])
    }
    try rig.polls(2)
    #expect(rig.service.requests.map { $0.headers["Cookie"] } == [nil, "node=7", "node=7", nil, "node=7", "node=7"])
  }
}

extension Service.Request {
  fileprivate func number(_ name: String) -> Int { query[name].flatMap { Int($0) } ?? 0 }
}

extension Rig {
  /// The records of that many runs of `run --once`.
  @discardableResult
  func polls(_ count: Int) throws -> [JSON] { try (0..<count).flatMap { _ in try once() } }

  func hasLogged(_ text: String) -> Bool { logged.current.contains { $0.firstRange(of: text) != nil } }
}
