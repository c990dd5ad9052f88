import Platform
import PluginKit
import TestSupport
import Testing

@testable import Gate

@Suite struct BudgetTests {
  let world: World
  var service: Service { world.service }

  init() throws { world = try World() }

  @Test func requestsWaitForARateInTheirOrder() {
    let gate = world.gate(["a.test": Budget(rate: Rate(2, per: .seconds(1)))])
    for number in 0..<5 { world.get("https://a.test/\(number)", through: gate) }
    world.wait(10)
    #expect(service.times == [0, 0, 1, 1, 2])
    #expect(service.exchanges.map(\.url) == (0..<5).map { "https://a.test/\($0)" })
  }

  @Test func aQuotaOutlastsRestartsAndSlides() {
    let budgets = ["http": Budget(quota: Rate(2, per: .seconds(3600)))]
    for _ in 0..<6 {
      world.get(through: world.gate(budgets))
      world.wait(1000)
    }
    #expect(world.outcomes == ["200", "200", "quota", "quota", "200", "200"])
    #expect(
      world.errors.first?.message == "the quota of 2/1h for http is spent; it has room again at 2026-03-01T09:00:00Z")
    #expect(world.gate(budgets).status == ["http": ["rate": .null, "quota": "2/1h", "used": 2, "left": 0]])
  }

  @Test func aRequestLeavesOnlyOnceItIsCountedAndManyShareACommit() {
    let budgets = ["http": Budget(quota: Rate(100, per: .seconds(3600)), connections: 50)]
    let writer = SlowWriter(world.clock) { .seconds(1) }
    let gate = world.gate(budgets, writer: writer)
    for _ in 0..<50 { world.get(through: gate) }
    world.wait(5)
    #expect(service.times == Array(repeating: 1, count: 50) && writer.calls.current == 1)
    #expect(world.gate(budgets).status["http"]["used"] == 50)
  }

  @Test func retriesAndRedirectsCount() {
    service.answer(.status(503), .status(302, ["location": "/b"]), .status(200))
    world.get(through: world.gate(["http": Budget(quota: Rate(2, per: .seconds(3600)))]))
    world.wait(10)
    #expect(world.outcomes == ["quota"] && service.log.count == 2)
  }

  @Test func aRequestThatOneBudgetRefusesCostsNoOther() {
    let hour = Duration.seconds(3600)
    let gate = world.gate(["http": Budget(quota: Rate(9, per: hour)), "*.a.test": Budget(quota: Rate(1, per: hour))])
    for host in ["x.a.test", "y.a.test", "b.test"] { world.get("https://\(host)/", through: gate) }
    world.wait(1)
    #expect(world.outcomes.sorted() == ["200", "200", "quota"] && gate.status["http"]["used"] == 2)
  }

  @Test func aQuotaThatIsAboutToHaveRoomIsWaitedFor() {
    let gate = world.gate(["http": Budget(quota: Rate(1, per: .seconds(3600)))])
    for pause in [3599.0, 10] {
      world.get(through: gate)
      world.wait(pause)
    }
    #expect(service.times == [0, 3600])
  }

  @Test func connectionsAreCappedByHostAndInAll() {
    service.delay { _ in .seconds(1) }
    var limits = Limits()
    limits.connections = 12
    let gate = world.gate(["c.test": Budget(connections: 2)], limits: limits)
    for host in ["a", "c", "b"] { for _ in 0..<9 { world.get("https://\(host).test/", through: gate) } }
    world.wait(0.5)
    #expect(service.exchanges.map { $0.url.dropFirst(8).prefix(1) }.joined() == "aaaaaaaaccbb")
    world.wait(10)
    #expect(world.outcomes.count == 27)
  }

  @Test func waitersForAStuckHostOrASlowRateDelayNobodyElse() {
    service.delay { $0.url.contains("stuck") ? .seconds(1000) : .zero }
    let gate = world.gate([
      "http": Budget(rate: Rate(20, per: .seconds(1))), "slow.test": Budget(rate: Rate(1, per: .seconds(60))),
    ])
    for host in ["stuck", "slow"] { for _ in 0..<50 { world.get("https://\(host).test/", through: gate) } }
    world.get("https://well.test/", through: gate)
    world.wait(0)
    #expect(service.exchanges.last?.url == "https://well.test/" && service.log.count == 10)
  }

  @Test func aBusyHostServesOnePluginWhileAnotherWaitsForItsRate() {
    service.delay { _ in .seconds(1) }
    let gate = world.gate(["slow": Budget(rate: Rate(1, per: .seconds(60)))])
    for _ in 0..<8 { world.get(through: gate) }
    for _ in 0..<20 { world.send(HTTPRequest("https://a.test/"), through: gate) { $0.plugin = "slow" } }
    for _ in 0..<15 { world.get(through: gate) }
    world.wait(3)
    #expect(world.outcomes.count == 24)
    world.wait(1200)
    #expect(world.outcomes.count == 43)
  }

  @Test func aCancelledRequestGivesUpItsPlaceAndNeverAnswers() {
    service.delay { _ in .seconds(5) }
    let gate = world.gate(["a.test": Budget(connections: 1)])
    let calls = (0..<3).map { world.get("https://a.test/\($0)", through: gate) }
    world.wait(1)
    calls[1].cancel()
    calls[0].cancel()
    world.wait(10)
    #expect(service.times == [0, 1] && service.cancelled == 1 && world.outcomes == ["200"])
    #expect(service.exchanges.last?.url == "https://a.test/2")
  }

  @Test func aReloadKeepsWhatIsUsedAndWhoWaits() {
    let gate = world.gate(["http": Budget(rate: Rate(1, per: .seconds(60)))])
    for _ in 0..<4 { world.get(through: gate) }
    world.wait(1)
    gate.configure(budgets: Budgets(["http": Budget(rate: Rate(2, per: .seconds(60)))]), limits: Limits())
    world.wait(1)
    gate.configure(budgets: Budgets(), limits: Limits())
    world.wait(1)
    #expect(service.times == [0, 1, 2, 2])
  }

  @Test func aReplayHasNoBudgets() {
    let gate = world.gate(["http": Budget(quota: Rate(1, per: .seconds(60)))], isReplay: true)
    for _ in 0..<2 { world.get(through: gate) }
    world.wait(0)
    #expect(world.outcomes == ["200", "200"])
  }

  @Test func connectionsFitTheLimitOnOpenFiles() {
    #expect([20, 256, 1024].map(OpenFiles.connections(within:)) == [1, 48, 240])
  }

  @Test func aWindowStaysSmallAndSurvivesBeingStored() {
    var ledger = Ledger()
    let quota = Allowance(kind: .quota, key: "a", rate: Rate(1_000_000, per: .seconds(1000)))
    for step in 0..<20_000 { _ = ledger.reserve([quota], at: World.start + .milliseconds(step * 100)) }
    let used = ledger.usage(of: quota, at: World.start + .seconds(2000)).used
    #expect((9999...10_020).contains(used) && ledger.bytes.count < 5000 && Ledger(bytes: ledger.bytes) == ledger)
  }

  @Test func aWindowCountsFromWhenItsRequestsLeft() {
    var ledger = Ledger()
    let rate = Allowance(kind: .rate, key: "a", rate: Rate(1, per: .seconds(1)))
    _ = ledger.reserve([rate], at: World.start)
    ledger.note(Ledger.Departure(allowances: [rate.name], reserved: World.start, left: World.start + .seconds(0.5)))
    #expect(
      ledger.reserve([rate], at: World.start + .seconds(1)) == .refused(by: rate, until: World.start + .seconds(1.5)))
  }

  @Test func aReloadLosesNobodyWhoWaitsForABusyHost() {
    service.delay { _ in .seconds(1) }
    let gate = world.gate()
    for _ in 0..<20 { world.get(through: gate) }
    gate.configure(budgets: Budgets(), limits: Limits())
    world.wait(3)
    #expect(world.outcomes.count == 20 && service.times.count { $0 == 0 } == 8)
  }

  /// Up to three nodes with slow disks, random arrivals, latencies, faults, cancellations, restarts and clock steps.
  @Test(arguments: 0..<6) func noWindowIsEverExceeded(seed: Int) {
    var random = SeededRandom(seed: seed)
    let shared = Locked(SeededRandom(seed: seed + 100))
    let rate = Rate(random.int(2...9), per: .milliseconds(random.int(200...2000)))
    let hostRate = Rate(random.int(1...3), per: .milliseconds(random.int(200...2000)))
    let quota = Rate(random.int(10...25), per: .seconds(random.int(10...20)))
    let budgets = ["http": Budget(rate: rate, quota: quota), "a.test": Budget(rate: hostRate, connections: 2)]
    service.delay { _ in .milliseconds(shared.withLock { $0.int(0...700) }) }
    service.answer { _ in .status(shared.withLock { $0.chance(0.1) } ? 503 : 200) }
    let writer = SlowWriter(world.clock) { .milliseconds(shared.withLock { $0.int(0...40) }) }
    func node() -> Gate { world.gate(budgets, isShared: seed % 3 > 0, writer: writer) }
    var nodes = (0...seed % 3).map { _ in node() }
    var expected = 0
    for _ in 0..<120 {
      if random.chance(0.03) { nodes[0] = node() }
      if random.chance(0.05) {
        world.clock.stepWallClock(by: .seconds(random.int(-100...100)))
        for node in nodes { node.checkClock() }
        world.wait(0.05)
      }
      let call = world.get(random.pick(["https://a.test/", "https://b.test/"]), through: random.pick(nodes))
      if random.chance(0.1) { call.cancel() } else { expected += 1 }
      world.clock.advance(by: .milliseconds(random.pick([0, 0, 10, 300, 1500])))
    }
    world.wait(600)
    #expect(world.outcomes.count == expected && service.log.count > quota.count)
    for (rate, prefix) in [(rate, "https://"), (quota, "https://"), (hostRate, "https://a.")] {
      let times = service.log.filter { $0.exchange.url.hasPrefix(prefix) }.map(\.at)
      #expect(zip(times, times.dropFirst(rate.count)).allSatisfy { $1 - $0 >= rate.period }, "\(rate)")
    }
  }
}
