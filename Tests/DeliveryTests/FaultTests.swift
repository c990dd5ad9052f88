import Configuration
import Glibc
import Platform
import Store
import Testing

@testable import Delivery

/// What users hear of a sink that cannot write, and when it is tried again.
struct FaultTests {
  let bench: Bench
  var engine: FakeEngine { bench.engine }

  init() throws { bench = try Bench() }

  func answer(_ status: Int) { engine.receiver.withLock { $0 = { _ in status } } }

  @Test(arguments: [401, 404, 410, 503])
  func healthSpeaksOnceOfALastingFaultAndOnceOfTheRecoveryAcrossRestarts(status: Int) throws {
    answer(status)
    let first = try VirtualRun(bench, [bench.webhook()])
    try bench.store.add([1])
    first.clock.advance(by: .seconds(600))
    let second = try VirtualRun(bench, [bench.webhook()])
    second.clock.advance(by: .seconds(600))
    #expect(engine.health.current == ["hook: failing"] && engine.reports.current.isEmpty)
    answer(200)
    for _ in 0..<2 { #expect(try VirtualRun(bench, [bench.webhook()]).drain() == true) }
    #expect(engine.health.current == ["hook: failing", "hook: ok"])
  }

  @Test func aShortFaultIsOnlyLogged() throws {
    answer(503)
    let run = try VirtualRun(bench, [bench.webhook()])
    try bench.store.add([1])
    run.clock.advance(by: .seconds(1))
    answer(200)
    run.clock.advance(by: .seconds(60))
    #expect(engine.health.current.isEmpty && bench.logged("works again") == 1)
  }

  @Test func aFileThatCannotBeWrittenShowsOnHealthBeforeASingleRoundEnds() throws {
    symlink("/dev/full", bench.folder["out"])
    let run = try VirtualRun(bench, [bench.file()], isOnce: true)
    try bench.store.add([1])
    #expect(run.drain() == false && engine.health.current == ["out: failing"])
    unlink(bench.folder["out"])
    run.clock.advance(by: .seconds(2))
    #expect(engine.health.current == ["out: failing", "out: ok"])
  }

  @Test(arguments: [-86_400, 0, 86_400])
  func thePausesDoubleWhateverTheWallClockDoes(step: Int) throws {
    let run = try VirtualRun(bench, [bench.webhook()])
    let times = Locked<[Int]>([])
    engine.receiver.withLock { [clock = run.clock] in
      $0 = { _ in
        times.withLock { $0.append(clock.uptime.inMilliseconds) }
        clock.stepWallClock(by: .seconds(step))
        return 503
      }
    }
    try bench.store.add([1])
    run.clock.advance(by: .seconds(100))
    #expect(times.current == [0, 250, 750, 1750, 3750, 7750, 15_750, 31_750, 61_750, 91_750])
  }

  @Test(arguments: [
    ("/login?next=/hooks/s3cr3t", "text/plain", "Please log in", false),
    ("/users/sign_in", "text/html", "<p>", false),
    ("/welcome", "text/html", "<INPUT TYPE = 'Password'>", false),
    ("/start?continue=%2Fhooks%2Fs3cr3t", "text/html", "<p>", false),
    ("/oauth2/authorize", "text/html; charset=utf-8", "<script>", false),
    ("/macros/echo?key=1", "application/json", "{}", true),
    ("/thanks", "text/html", "<p>Thank you", true),
    ("/hooks/s3cr3t/", "text/html", "<input type=password>", true),
  ])
  func aRedirectToASignInPageIsNoDelivery(path: String, type: String, body: String, isDelivered: Bool) throws {
    engine.finalReply.withLock {
      $0 = HTTPReply(headers: ["content-type": type], body: Bytes(body.utf8), url: "http://127.0.0.1:9" + path)
    }
    let run = try VirtualRun(bench, [bench.webhook()])
    try bench.store.add([1])
    #expect(run.drain() == isDelivered)
    #expect(engine.health.current == (isDelivered ? [] : ["hook: failing"]) && engine.reports.current.isEmpty)
  }
}
