import Configuration
import Glibc
import Platform
import Store
import Testing

@testable import Delivery

struct ExecSinkTests {
  let bench: Bench
  var store: SQLiteStore { bench.store }
  var errors: [FetchError] { bench.engine.reports.current.map(\.error) }

  init() throws {
    bench = try Bench()
    bench.logLevel = .debug
  }

  func command(_ words: String, _ keys: String = "") throws -> SinkDefinition {
    try bench.sink("run", "type: exec, command: [\(words)], env: {ID: '{{ .id }}'}, \(keys)")
  }

  /// Drains the sink with real commands. The clock stands still, except as `pause` moves it between two tries.
  func drain(_ run: VirtualRun, pause: (_ number: Int) throws -> Void = { _ in }) throws -> Bool? {
    let outcome = Locked<Bool?>(nil)
    run.sinks.drain { isDelivered in outcome.withLock { $0 = isDelivered } }
    let deadline = SystemClock.monotonic.now + patience
    var pauses = 0
    while outcome.current == nil, SystemClock.monotonic.now < deadline {
      if !run.clock.runNext() { usleep(1000) }
      guard bench.logged("will be tried again") > pauses else { continue }
      pauses += 1
      try pause(pauses)
    }
    return outcome.current
  }

  @Test func aCommandGetsTheRecordOnItsInputAndTemplatesAsWholeWords() throws {
    let words = #"sh, -c, 'cat >> out; echo "$ID $1 $2" >> words', sh, '{{ .url }}', '{{ .title }}'"#
    let sinks = try bench.start(command(words))
    try store.add([1, 2]) { _ in "$(id); x" }
    #expect(try sinks.drain() && bench.ids() == [1, 2])
    #expect(try bench.folder.read("words") == "1  $(id); x\n2  $(id); x\n")
  }

  @Test func aCommandThatFailsThreeTimesCostsThatRecord() throws {
    let run = try VirtualRun(
      bench, [command("sh, -c, 'echo $ID >> out; [ $ID = 2 ] || { echo no luck >&2; exit 3; }'")])
    try store.add([1, 2])
    #expect(try drain(run) { run.clock.advance(by: .seconds($0 == 1 ? 1 : 9)) } == false)
    #expect(try bench.folder.read("out") == "1\n1\n1\n2\n")
    #expect(errors.map { $0.message.has("no luck") } == [true])
  }

  @Test func aReceiverThatIsDownForNineSecondsLosesNothing() throws {
    let run = try VirtualRun(bench, [command("sh, -c, 'test -e up && cat >> out'")])
    try store.add([1, 2])
    let isDelivered = try drain(run) { pause in
      if pause == 2 {
        run.clock.advance(by: .seconds(8))
        try bench.folder.write("up", "")
      }
      run.clock.advance(by: .seconds(1))
    }
    #expect(try isDelivered == true && bench.ids() == [1, 2] && errors.isEmpty)
  }

  @Test func aSingleRoundWaitsLongForOnlyOneRecord() throws {
    let run = try VirtualRun(bench, [command("'false'")], isOnce: true)
    try store.add([1, 2])
    #expect(try drain(run) { run.clock.advance(by: .milliseconds([1000, 9000, 100, 400][$0 - 1])) } == false)
    #expect(errors.count == 2)
  }

  @Test func aCommandThatHangsIsEnded() throws {
    let run = try VirtualRun(bench, [command("sleep, 60", "timeout: 50ms")])
    try store.add([1])
    #expect(try drain(run) { _ in run.clock.advance(by: .seconds(9)) } == false)
    #expect(errors.map(\.kind) == [.timeout])
  }

  @Test func aCommandThatIsMissingLosesNoRecord() throws {
    let sinks = try bench.start(command("./later"))
    try store.add([1])
    #expect(!sinks.drain() && errors.isEmpty)
    symlink("/bin/true", bench.folder["later"])
    #expect(bench.waitForLog("run: works again"))
  }

  @Test func slowCommandsTakeNoneOfTheSharedThreads() throws {
    let slow = try (0...SinkThreads.mostThreads).map { try bench.sink("slow\($0)", "type: exec, command: [sleep, 60]") }
    try bench.unstartedSinks().configure(Configuration(slow + [command("./later")]))
    try store.add([1])
    #expect(bench.waitForLog("run: cannot run ./later"))
  }
}
