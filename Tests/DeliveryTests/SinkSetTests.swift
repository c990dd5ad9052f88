import Configuration
import Expressions
import Glibc
import Platform
import Printing
import Store
import TestSupport
import Testing

@testable import Delivery

struct SinkSetTests {
  let bench: Bench
  var store: SQLiteStore { bench.store }

  init() throws { bench = try Bench() }

  @Test func aSinkStartsAtTheHeadAndThenCatchesUpOnWhatItMissed() throws {
    try store.add([1])
    try bench.start(bench.file()).stop()
    try store.add([2])
    #expect(try bench.start(bench.file(), bench.file("later"), bench.socket(), isOnce: true).drain())
    #expect(try bench.ids() == [2])
    #expect(!Files.exists(bench.folder["later"]) && !Files.exists(bench.folder["bus"]))
  }

  @Test func aSinkThatIsRemovedBetweenRunsSaysWhatItLeftAndComesBackAsNew() throws {
    try bench.start(bench.file()).stop()
    try store.add([1])
    let sinks = try bench.start()
    #expect(bench.logged("had not written the records after seq 0") == 1)
    try sinks.configure(Configuration([bench.file()]))
    try store.add([2])
    #expect(try sinks.drain() && bench.ids() == [2])
  }

  @Test func aBrokenSinkDelaysNoOtherSaysSoOnceAndCatchesUp() throws {
    mkdir(bench.folder["broken"], 0o700)
    let sinks = try bench.start(bench.file("broken"), bench.file())
    try store.add([1, 2])
    #expect(try !sinks.drain() && !sinks.drain() && bench.ids() == [1, 2])
    rmdir(bench.folder["broken"])
    #expect(bench.waitForLog("broken: works again"))
    #expect(try bench.ids(in: "broken") == [1, 2] && bench.logged("Is a directory") == 1)
  }

  @Test func aFailedTemplateCostsOneRecordAndAnErrorAboutAnErrorIsOnlyLogged() throws {
    let template = #"template: '{{ if .id == "1" then error("no luck") else .id end }}'"#
    let sinks = try bench.start(
      bench.file("bad", from: ["errors"]), bench.file("out", template, from: ["a", "errors"]))
    try store.add([1, 2])
    #expect(try !sinks.drain() && bench.folder.read("out") == "2\n" && bench.ids(in: "bad") == [1])
    #expect(bench.engine.reports.current.map(\.error.kind) == [.expression])
    #expect(bench.logged("of errors is skipped") == 1)
  }

  @Test func aClosedPipeIsNoFaultAndItsRecordsComeInTheNextRun() throws {
    var ends: [Int32] = [0, 0]
    pipe(&ends)
    close(ends[0])
    let closings = Locked(0)
    let console = try bench.sink("console", "type: stdout")
    let first = try bench.start(console, output: ends[1]) { closings.withLock { $0 += 1 } }
    try store.add([1])
    #expect(first.drain() && closings.current == 1 && bench.lines.current.isEmpty)
    first.stop()
    let file = open(bench.folder["out"], O_WRONLY | O_CREAT | O_CLOEXEC, 0o600)
    for _ in 0..<2 { try bench.start(console, output: file).stop() }
    #expect(try bench.ids() == [1])
    for descriptor in [file, ends[1]] { close(descriptor) }
  }

  @Test func trimmingKeepsWhatASinkHasNotWrittenAndPassesWhatItDoesNotRead() throws {
    mkdir(bench.folder["out"], 0o700)
    var configuration = try Configuration([bench.file(), bench.file("idle", from: ["c"])])
    configuration.state.keep = .seconds(1)
    let sinks = try bench.start()
    try sinks.configure(configuration)
    for (id, stream) in [(1, "b"), (2, "b")] { try store.add([id], to: stream, at: Instant(unixSeconds: 0)) }
    #expect(sinks.drain())
    for id in 3...4 { try store.add([id], at: Instant(unixSeconds: 0)) }
    sinks.stop()
    #expect(try store.trimmedThrough() == 2)
  }

  @Test func pollingPausesAtMaxSizeUntilTheSinkHasCaughtUp() throws {
    var limits = StateDefinition()
    limits.maxSize = 200_000
    for round in 0..<20 {
      try store.add(0..<10) { _ in (0..<200).map { "\(UInt64.random(in: 0 ... .max))\($0 + round)" }.joined() }
    }
    var retention = Retention(store: store, engine: bench.engine, log: bench.log)
    for seq in [0, 0, 200, 200] { retention.trim(to: limits, at: .now) { [("archive", seq)] } }
    #expect(bench.engine.pauses.current.map { $0?.has("the sink archive") } == [true, nil])
    #expect(bench.logged("polling is paused") == 1 && bench.logged("polling goes on") == 1)
  }

  @Test func queuedCallsStopOnlyForALargeBacklog() throws {
    var limits = StateDefinition()
    limits.maxSize = 20_000
    var retention = Retention(store: store, engine: bench.engine, log: bench.log)
    for (ids, seq, stopsCalls) in [(1...1, 0, false), (2...100, 0, true), (101...101, 100, false)] {
      try store.add(ids)
      retention.trim(to: limits, at: .now) { [("archive", seq)] }
      #expect(bench.engine.pauses.current.last != .some(nil) && bench.engine.areCallsStopped.current == stopsCalls)
    }
  }

  /// Notes which `seq`s the journal holds at each copy, or fails.
  private final class Copier: RecordCopier {
    let store: SQLiteStore
    let copies = Locked<[ClosedRange<Int>]>([])
    let fault = Locked<StoreError?>(nil)

    init(_ store: SQLiteStore) { self.store = store }

    func copyRecords() throws(StoreError) {
      if let fault = fault.current { throw fault }
      let seqs = try store.trimmedThrough() + 1...store.head()
      copies.withLock { $0.append(seqs) }
    }
  }

  @Test func aServerCopiesRecordsOnlyWhenSomeThatItLacksAreAboutToGo() throws {
    var limits = StateDefinition()
    limits.keep = .seconds(100)
    let copier = Copier(store)
    var retention = Retention(store: store, engine: bench.engine, log: bench.log)
    retention.copies.copiers = [copier]
    var trimmed: [Int] = []
    for id in 1...8 {
      try store.add([id], at: Instant(unixSeconds: id * 40))
      retention.trim(to: limits, at: Instant(unixSeconds: id * 40)) { [] }
      trimmed.append(try store.trimmedThrough())
    }
    #expect(trimmed == [0, 0, 0, 1, 2, 3, 4, 5] && copier.copies.current == [1...4, 5...8])
  }

  @Test(arguments: [(StoreError.Kind.unavailable, 0), (.full, 1)])
  func aFailedCopyHoldsUpTrimmingUnlessTheDiskIsFull(kind: StoreError.Kind, trimmed: Int) throws {
    let copier = Copier(store)
    copier.fault.withLock { $0 = StoreError(kind, "no luck") }
    var retention = Retention(store: store, engine: bench.engine, log: bench.log)
    retention.copies.copiers = [copier]
    try store.add([1], at: Instant(unixSeconds: 0))
    retention.trim(to: StateDefinition(), at: .now) { [] }
    #expect(try store.trimmedThrough() == trimmed)
  }

  @Test func aFastFeedIsTrimmedAsItGrowsWithoutWaitingForTheClock() throws {
    var random = SeededRandom(seed: 1)
    let run = try VirtualRun(bench, [], maxSize: 1 << 20)
    for round in 0..<40 {
      try store.add([round]) { _ in (0..<8000).map { _ in String(random.next(), radix: 36) }.joined() }
      run.clock.runUntilIdle()
      let kept = try store.read(after: 0, streams: nil, maxBytes: .max).entries.reduce(0) { $0 + $1.body.count }
      #expect(kept < 3 << 19)
    }
  }

  @Test func aFullStatePausesPollingBeforeTheFirstPoll() throws {
    mkdir(bench.folder["out"], 0o700)
    try bench.start(bench.file()).stop()
    try store.add([1])
    var configuration = try Configuration([bench.file()])
    configuration.state.maxSize = 1
    try bench.unstartedSinks().configure(configuration)
    #expect(bench.engine.pauses.current.map { $0?.has("the sink out") } == [true])
  }

  @Test func eachNodeHasItsOwnFileCursorAndOneLongGoneHoldsNothing() throws {
    try bench.start(bench.file(), node: "gone").stop()
    try store.add([1])
    let here = try bench.start(bench.file(), node: "here")
    try store.add([2])
    #expect(try here.drain() && bench.ids() == [2])
    let roster = StoredSinkList(store: store, log: bench.log, isShared: true)
    #expect(
      try roster.liveCursors(at: .now).map { "\($0.sink): \($0.seq)" } == [
        "out on gone:\(bench.folder["out"]): 0", "out on here:\(bench.folder["out"]): 2",
      ])
    #expect(try roster.liveCursors(at: .now + StoredSinkList.nodeTimeout).isEmpty)
  }

  @Test func aNodesSinkThatWritesNothingForHoursStillHoldsItsRecords() throws {
    try bench.start(bench.file(), node: "here").stop()
    let cursor = try Cursor(sink: "out", scope: .node("stuck"), store: store, now: .now)
    try store.add([1])
    let later = Instant.now + StoredSinkList.nodeTimeout * 2
    try cursor.renew(at: later)
    let live = try StoredSinkList(store: store, log: bench.log, isShared: true).liveCursors(at: later)
    #expect(live.map { "\($0.sink): \($0.seq)" } == ["out on stuck: 0"])
  }

  @Test func aClaimMovesOnlyAfterItsHolderHasStoppedDelivering() throws {
    var (first, second) = (Claim(sink: "hook", store: store), Claim(sink: "hook", store: store))
    for time in stride(from: 0, through: 30, by: 2) {
      #expect(try first.renew(at: .seconds(time)) == .seconds(time + 8) && second.renew(at: .seconds(time)) == nil)
    }
    #expect(try [39, 40].map { try second.renew(at: .seconds($0)) } == [nil, .seconds(48)])
    #expect(try first.renew(at: .seconds(41)) == nil)
    try second.release()
    #expect(try first.renew(at: .seconds(42)) != nil)
  }

  @Test func eachLayoutKeepsFetchedTextHarmless() throws {
    try store.add([1]) { _ in "=red\u{1B}[31m\u{9B}\nforged" }
    let entry = try #require(try store.read(after: 0, streams: nil, maxBytes: 1).entries.first)
    let cases: [(Layout, isTerminal: Bool, String)] = [
      (.automatic, false, entry.line.text + "\n"),
      (.automatic, true, "2026-03-01T09:00:00Z  a  =red [31m  forged\n"),
      (.text(try Template("{{ .seq }} {{ .title }}")), false, "1 =red [31m  forged\n"),
      (
        .csv(columns: try [Column].read(OptionInput(.value(["Title", "data.n", "url"]), scope: Scope(now: 0)))), true,
        "\"'=red [31m  forged\",1,\n"
      ),
    ]
    for (layout, isTerminal, expected) in cases {
      #expect(try RecordPrinter(layout, isTerminal: isTerminal).line(for: SinkRecord(entry)).text == expected)
    }
    #expect(try entry.record().object?.keys == Record.names)
  }
}
