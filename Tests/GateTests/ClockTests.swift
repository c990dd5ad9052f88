import Gate
import PluginKit
import Testing

/// A step of the wall clock, in either direction, changes no wait and frees no quota.
@Suite struct ClockTests {
  static let steps = [-86_400, -20, 20, 86_400]

  let world: World
  var service: Service { world.service }
  let hourly = ["http": Budget(quota: Rate(1, per: .seconds(3600)))]

  init() throws { world = try World() }

  @Test(arguments: steps, [false, true]) func aRateKeepsItsPace(step: Int, isShared: Bool) {
    let gate = world.gate(["http": Budget(rate: Rate(1, per: .seconds(30)))], isShared: isShared)
    for _ in 0..<3 { world.get(through: gate) }
    world.wait(1)
    world.clock.stepWallClock(by: .seconds(step))
    world.wait(100)
    #expect(service.times == [0, 30, 60])
  }

  @Test(arguments: steps, [false, true]) func aHoldLastsAsLongAsWasAsked(step: Int, isShared: Bool) {
    service.answer(.status(429, ["retry-after": "30"]), .status(200))
    let gate = world.gate(isShared: isShared)
    world.get(through: gate)
    world.wait(1)
    world.clock.stepWallClock(by: .seconds(step))
    world.get(through: gate, sender: "other")
    world.wait(100)
    #expect(service.times == [0, 30, 30])
  }

  @Test(arguments: steps, [false, true]) func aQuotaHasRoomAfterItsPeriodAndNotBefore(step: Int, restarts: Bool) {
    var gate = world.gate(hourly)
    world.get(through: gate)
    world.wait(1000)
    world.clock.stepWallClock(by: .seconds(step))
    gate.checkClock()
    let opening = (World.start + .seconds(3600 + step)).iso8601
    for pause in [2590.0, 10] {
      world.wait(pause)
      if restarts { gate = world.gate(hourly) }
      world.get(through: gate)
    }
    world.wait(1)
    #expect(world.outcomes == ["200", "quota", "200"] && world.errors.first?.message.hasSuffix(opening) == true)
  }

  @Test(arguments: steps) func aHoldOutlastsAStepAndARestart(step: Int) {
    service.answer(.status(429, ["retry-after": "600"]), .status(200))
    let gate = world.gate()
    world.get(through: gate)
    world.wait(1)
    world.clock.stepWallClock(by: .seconds(step))
    gate.checkClock()
    world.wait(560)
    world.get(through: world.gate())
    world.wait(100)
    #expect(service.times == [0, 600])
  }

  @Test func aClockSetBackWhileNothingRunsCostsAtMostOnePeriod() {
    service.answer(.status(429, ["retry-after": "600"]), .status(200))
    world.get(through: world.gate(hourly))
    world.wait(1)
    world.clock.stepWallClock(by: .seconds(-365 * 86_400))
    for _ in 0..<2 {
      world.get(through: world.gate(hourly))
      world.wait(3600)
    }
    #expect(world.outcomes == ["429", "quota", "200"])
  }
}
