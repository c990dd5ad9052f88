import Configuration
import Glibc
import Platform
import Store
import Testing

@testable import Delivery

/// An edit of the configuration costs a sink only what it changes.
struct ReloadTests {
  let bench: Bench
  var store: SQLiteStore { bench.store }
  var delivered: [Int] { bench.engine.requests.current.map { (try? JSON(parsing: $0.body ?? []).id) ?? -1 } }

  init() throws { bench = try Bench() }

  /// Leaves a file sink that is broken, so that record 1 waits for it.
  func runWithBacklog(maxSize: Int = 1 << 30) throws -> VirtualRun {
    mkdir(bench.folder["out"], 0o700)
    let run = try VirtualRun(bench, [bench.file()])
    try store.add([1], at: run.clock.now)
    run.clock.runUntilIdle()
    try run.reload([], keep: .seconds(1), maxSize: maxSize)
    run.clock.runUntilIdle()
    rmdir(bench.folder["out"])
    return run
  }

  @Test(arguments: 0..<12)
  func aReloadAtAnyMomentOfAWriteRepeatsNothingInAFile(actions: Int) throws {
    let run = try VirtualRun(bench, [bench.file("out", "template: '{{ .id }}'")])
    try store.add(1...3)
    for _ in 0..<actions { run.clock.runNext() }
    // After an edit of the format, the new sink could not recognize the old one's lines.
    try run.reload([bench.file("out", "template: 'new {{ .id }}'")])
    try store.add([4])
    #expect(run.drain() == true)
    #expect(try bench.folder.read("out").split(separator: "\n").map(\.last) == ["1", "2", "3", "4"])
  }

  @Test func aChangedSinkWaitsForItsOldSelfHoweverLongThatWrites() throws {
    // The old sink has a scheduler of its own, which stands still as if it were blocked in the write.
    let clock = VirtualScheduler()
    let blocked = VirtualScheduler()
    let schedulers = Locked([clock, blocked])
    let sinks = SinkSet(
      SinkRuntime(store: store, engine: bench.engine, log: bench.log) {
        schedulers.withLock { $0.isEmpty ? clock : $0.removeFirst() }
      })
    try sinks.configure(Configuration([bench.file()]))
    try store.add(1...3)
    while !Files.exists(bench.folder["out"]) { try #require(blocked.runNext()) }
    try sinks.configure(Configuration([bench.file("out", "rotate: {size: 1GB}")]))
    clock.advance(by: .seconds(600))
    #expect(try bench.ids() == [])
    blocked.runUntilIdle()
    clock.runUntilIdle()
    #expect(try bench.ids() == [1, 2, 3])
  }

  @Test func aChangedWebhookGoesOnAfterAnUnansweredRequest() throws {
    bench.engine.receiver.withLock { $0 = { _ in nil } }
    let run = try VirtualRun(bench, [bench.webhook()])
    try store.add([1, 2])
    run.clock.runUntilIdle()
    bench.engine.receiver.withLock { $0 = { _ in 200 } }
    try run.reload([bench.webhook("timeout: 5s")])
    run.clock.advance(by: SinkWorker.grace - .milliseconds(1))
    #expect(delivered == [1])
    run.clock.advance(by: .milliseconds(1))
    #expect(delivered == [1, 1, 2])
  }

  @Test func aSinkThatComesBackWithinTheHourGetsAllThatItMissed() throws {
    let run = try runWithBacklog()
    #expect(run.journaled == ["a"])
    try store.add([2], at: run.clock.now)
    try store.add([3], at: run.clock.now)
    run.clock.advance(by: .seconds(3500))
    run.clock.stepWallClock(by: .seconds(86_400))
    run.clock.advance(by: .seconds(10))
    try run.reload([bench.file()])
    #expect(try run.drain() == true && bench.ids() == [1, 2, 3])
  }

  @Test func aSinkThatStaysAwayIsForgottenWithAWarning() throws {
    let run = try runWithBacklog()
    run.clock.advance(by: SetAsideSink.lifetime + Retention.longestInterval)
    #expect(bench.logged("had not written the records after seq 0") == 1)
    try run.reload([])
    #expect(run.journaled.isEmpty)
    try run.reload([bench.file()])
    try store.add([2])
    #expect(try run.drain() == true && bench.ids() == [2])
  }

  @Test(arguments: [(minutes: 59, ids: [1]), (minutes: 61, ids: [])])
  func aSinkStaysSetAsideThroughARestart(minutes: Int, ids: [Int]) throws {
    let left = try runWithBacklog().clock.now
    try bench.folder.write("out", "")
    let run = try VirtualRun(bench, [], at: left + .seconds(minutes * 60))
    #expect(run.journaled.isEmpty == ids.isEmpty)
    try run.reload([bench.file()])
    #expect(try run.drain() == true && bench.ids() == ids)
  }

  @Test func aRemovedSinkDoesNotKeepTheStateFull() throws {
    let run = try runWithBacklog(maxSize: 1)
    run.clock.advance(by: .seconds(4))
    #expect(try store.trimmedThrough() == 0)
    run.clock.advance(by: .seconds(4))
    #expect(try store.trimmedThrough() == 1 && bench.logged("this sink is gone") == 1)
  }

  @Test(arguments: [(declared: ["b"], ids: [1, 2]), (declared: ["a", "b"], ids: [2])])
  func aNamesUnwrittenRecordsAreSkippedOnlyIfTheNameStaysInTheFile(declared: [String], ids: [Int]) throws {
    let run = try VirtualRun(bench, [bench.file()])
    try store.add([1])
    try run.reload([bench.file(from: ["b"])], inputs: declared)
    try store.add([2], to: "b")
    #expect(try run.drain() == true && bench.ids() == ids)
    #expect(bench.logged("no longer reads a") == 2 - ids.count)
  }

  @Test func aReloadThatFailsStopsNoWriter() throws {
    let run = try VirtualRun(bench, [bench.file()])
    try bench.folder.write("taken", "")
    #expect(throws: SinkError.self) { try run.reload([bench.socket("taken")]) }
    try store.add([1])
    #expect(try run.drain() == true && bench.ids() == [1])
  }
}
