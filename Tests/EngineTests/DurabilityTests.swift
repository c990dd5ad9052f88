import Configuration
import Control
import Delivery
import Engine
import Platform
import StandardPlugins
import Store
import TestSupport
import Testing

@Suite struct DurabilityTests {
  private static let counting = Rig.feed(
    with: #"cursor: {value: .id, initial: 0}, query: {since: "{{ $cursor }}"}, paginate: {param: skip, offset: 0}"#,
    every: "1s")

  /// A service with three more items each second, up to `last`, in pages of two; a dependent call gives one item.
  private func serve(_ rig: Rig, last: Int) {
    rig.service.answer { request in
      if let parent = request.query["of"] { return .ok([["id": "m\(parent)"]], delay: .milliseconds(300)) }
      let newest = min(last, 3 * (request.at.unixSeconds - Rig.start.unixSeconds + 1))
      let (since, skip) = (Int(request.query["since"] ?? "") ?? 0, Int(request.query["skip"] ?? "") ?? 0)
      return .ok(items((0...newest).dropFirst(since + 1 + skip).prefix(2)), delay: .milliseconds(10))
    }
  }

  @Test(arguments: 1...12) func crashesAtRandomMomentsLeaveEachRecordInTheFileOnce(seed: Int) throws {
    var random = SeededRandom(seed: seed)
    let folder = try TemporaryFolder()
    let rig = try Rig(
      Self.counting + """

        streams:
          s:
            from: a
            steps:
              - delay: 2s
              - flatMap: {plugin: http, maxConcurrent: 2, with: {url: "$URL/more?of={{ .id }}"}}
        """)
    serve(rig, last: 60)
    let sinks = try ConfigurationLoader(plugins: [], sinks: standardSinks, environment: [:])
      .load(text: "inputs: {s: 0}\nsinks: {out: {type: file, path: out.ndjson, from: s}}", path: folder["plugins.yaml"])
    /// Starts the sink, and kills it after this many actions.
    func runSink(actions: Int) throws {
      let clock = VirtualScheduler(now: rig.clock.now)
      let set = SinkSet(SinkRuntime(store: rig.store, engine: rig.boot(), log: Log { _ in }) { clock })
      try set.configure(sinks)
      for _ in 0..<actions { clock.runNext() }
      withExtendedLifetime(set) {}
    }
    try runSink(actions: 0)
    for _ in 0..<25 {
      try rig.crash(afterActions: random.int(1...80))
      try runSink(actions: random.int(1...5))
    }
    try rig.run(for: .seconds(60)).stop()
    try runSink(actions: 100)
    let ids = try folder.read("out.ndjson").split(separator: "\n").map {
      try JSON(parsing: String($0))["id"].text ?? ""
    }
    #expect(ids.sorted() == (1...60).map { "m\($0)" }.sorted())
  }

  @Test(arguments: [FaultyStore.Fault.before(.full), .before(.unavailable), .after])
  func aStoreThatFailsPausesPollingAndLosesNothing(fault: FaultyStore.Fault) throws {
    let rig = try Rig(Self.counting)
    serve(rig, last: 300)
    try rig.run(for: .seconds(5))
    rig.store.fault.withLock { $0 = fault }
    let before = rig.service.requests.count
    try rig.run(for: .seconds(60))
    if case .before = fault {
      #expect(rig.service.requests.count - before < 40)
      #expect(try rig.status()["paused"] == "the disk says no")
    }
    rig.store.fault.withLock { $0 = nil }
    #expect(try rig.run(for: .seconds(60)).take().column("id") == (1...300).map(String.init))
    #expect(rig.logged.current.map { $0.contains("is paused") } == [true, false])
  }

  @Test func aSetIsAnsweredOnlyOnceItIsStored() throws {
    let rig = try Rig("inputs: {x: 1}\nstreams: {s: {from: x}}").run()
    rig.store.fault.withLock { $0 = .before(.unavailable) }
    #expect(try rig.refusalMessage(of: SetRequest(input: "x", value: 2)) == "the disk says no")
    rig.store.fault.withLock { $0 = nil }
    try rig.run(for: .seconds(10))
    #expect(try rig.refusalMessage(of: SetRequest(input: "x", value: 3)) == nil)
    try rig.crash(afterActions: 0)
    #expect(try rig.run().take().column("data.x") == ["1", "3"])
  }

  @Test func aStreamAddedLaterGetsAnInputsValueAndAnEditSetsIt() throws {
    let rig = try Rig("inputs: {x: 1}\nstreams: {s: {from: x}}")
    try rig.once()
    try rig.edit("inputs: {x: 1}\nstreams: {s: {from: x}, t: {from: x}}")
    #expect(try rig.once().column("stream", "data.x") == ["t 1"])
    try rig.edit("inputs: {x: 2}\nstreams: {s: {from: x}, t: {from: x}}")
    #expect(try (rig.once() + rig.once()).column("stream", "data.x") == ["s 2", "t 2"])
  }

  @Test func anErrorAboutAnErrorIsOnlyLogged() throws {
    let rig = try Rig(more: "streams: {s: {from: errors, steps: [{filter: error}]}}")
    rig.service.inTurn(.status(500))
    #expect(try rig.once(of: ["errors"]).column("feed", "data.type", "data.status") == ["a http 500"])
    #expect(rig.logged.current.count == 2)
  }

  @Test func aFailingStepOverHealthReachesErrors() throws {
    let rig = try Rig(more: "streams: {s: {from: health, steps: [{filter: error}]}}")
    rig.service.inTurn(.status(500))
    #expect(try rig.once(of: ["errors"]).column("feed", "data.type", "parent") == ["a http null", "s expression a"])
  }

  @Test func aSingleRoundRepeatsACallThatIsOverdue() throws {
    let rig = try Rig(
      #"inputs: {q: a}\#nstreams: {s: {from: q, steps: [{switchToLatest: {plugin: http, every: 10m, with: {url: "$URL/a"}}}]}}"#
    )
    for pause in [0, 60, 600] {
      rig.sleep(for: .seconds(pause))
      try rig.once()
    }
    #expect(rig.times() == [0, 660])
  }

  @Test func underLoadEventsShareCommitsButARequestIsStoredAtOnce() throws {
    let rig = try Rig(keys: "forEach: \(Array(0..<400))", more: "inputs: {x: null}")
    rig.commitIntervalUnderLoad = .milliseconds(20)
    rig.service.inTurn(.ok(items(1), delay: .milliseconds(1)))
    #expect(try rig.run(for: .milliseconds(19)).take() == [])
    #expect(try rig.run(for: .milliseconds(6)).take().count >= 19 * 8)
    #expect(try rig.refusalMessage(of: SetRequest(input: "x", value: 1)) == nil)
    try rig.run(for: .milliseconds(25))
    #expect(rig.store.batches.current.flatMap(\.entries).count { $0.stream == "a" } == 400)
    #expect(rig.store.batches.current.count < 10)
  }

  @Test func aStopLetsNoWaitingRequestLeave() throws {
    let rig = try Rig(keys: "forEach: \(Array(0..<40))")
    rig.service.inTurn(.ok([], delay: .seconds(20)))
    try rig.run(for: .seconds(1)).stop()
    #expect(rig.service.requests.count == 8)
  }

  @Test func largeRepliesAreAllReadThoughTheyMustWaitForRoom() throws {
    let rig = try Rig(keys: "forEach: \(Array(0..<40))")
    rig.service.inTurn(bodies: [["id": 1, "padding": .string(String(repeating: "x", count: 1 << 20))]])
    #expect(try rig.once().count == 40)
    #expect(rig.store.batches.current.allSatisfy { $0.entries.count <= 12 })
  }

  @Test func distinctHoldsAcrossRunsOnceItIsBusy() throws {
    let rig = try Rig(more: "streams: {s: {from: a, steps: [{distinct: {by: .data.id % 3000}}]}}")
    rig.service.inTurn(bodies: items(0..<2000), items(2000..<7000))
    #expect(try (rig.once() + rig.once()).column("id") == (0..<3000).map(String.init))
  }

  @Test func aStreamThatIsResetGetsTheInputsAgain() throws {
    let rig = try Rig(more: "inputs: {q: 1}\nstreams: {s: {withLatestFrom: [a, q]}}")
    rig.service.inTurn(bodies: items(1), items(2))
    try rig.once()
    try Engine.reset("s", in: rig.store, now: rig.clock.now)
    #expect(try rig.once().column("id", "data.q") == ["2 1"])
  }

  @Test func aPlaceholderDoesNotEndACallsRunOfFailures() throws {
    let call = #"{plugin: http, every: 1m, replaceError: {title: None}, with: {url: "$URL/a"}}"#
    let rig = try Rig("inputs: {q: 1}\nstreams: {s: {from: q, steps: [{switchToLatest: \(call)}]}}")
    rig.service.inTurn(.status(404), .status(404), .ok(items(1)), .status(404))
    #expect(try rig.run(for: .seconds(190)).take(of: ["errors"]).column("data.count") == ["1", "2", "1"])
  }

  @Test func aRoundThatAPauseCutsShortHasFailed() throws {
    let rig = try Rig()
    rig.service.inTurn(.ok(items(1), delay: .seconds(20)))
    let engine = Engine(Runtime(store: rig.store, transport: rig.service, scheduler: rig.clock, log: Log { _ in }))
    let hasFailed = Locked<Bool?>(nil)
    engine.runOnce(try Rig.load(Rig.feed())) { engine.stop { failed in hasFailed.withLock { $0 = failed } } }
    rig.clock.runUntilIdle()
    engine.pausePolling(because: "the state is full")
    rig.clock.runUntilIdle()
    #expect(hasFailed.current == true)
  }

  @Test func aReplacedCallIsClosed() throws {
    let rig = try Rig(
      #"inputs: {q: slow}\#nstreams: {s: {from: q, steps: [{switchToLatest: {plugin: http, with: {url: "$URL/{{ .data.q }}"}}}]}}"#
    )
    rig.service.answer { .ok(["id": .string($0.path)], delay: .seconds($0.path == "/slow" ? 5 : 0)) }
    _ = try rig.run(for: .seconds(1)).refusalMessage(of: SetRequest(input: "q", value: "fast"))
    #expect(try rig.run(for: .seconds(10)).take().column("id", "parent") == ["/fast q"])
    #expect(rig.service.state.withLock { $0.cancelled } == 1)
  }
}
