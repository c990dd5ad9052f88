import Configuration
import Engine
import Platform
import Store
import Testing

@Suite struct ReplayStateTests {
  private let rig: Rig

  init() throws { rig = try Rig(more: "streams: {s: {from: a, steps: [{distinct: {by: .id}}]}}") }

  private func poll(_ body: JSON, isReplay: Bool) throws -> String {
    rig.isReplay = isReplay
    rig.service.inTurn(bodies: body)
    return try rig.once().column("id").joined()
  }

  @Test func aReplayGoesOnFromTheLiveStateAndFromTheLastReplay() throws {
    #expect(try poll(items(1), isReplay: false) == "1")
    #expect(try poll(items(1, 2), isReplay: true) == "2")
    #expect(try poll(items(1, 2, 3), isReplay: true) == "3")
  }

  @Test func aLiveRunMissesNothingThatAReplayHasSeen() throws {
    #expect(try poll(items(1), isReplay: false) == "1")
    #expect(try poll(items(2), isReplay: true) == "2")
    #expect(try poll(items(1, 2, 3), isReplay: false) == "23")
    #expect(try poll(items(1, 2, 3, 4), isReplay: true) == "4")
  }

  @Test func resetAlsoForgetsWhatAReplayHasSeen() throws {
    #expect(try poll(items(1), isReplay: true) == "1")
    for store in try rig.store.withReplayCopies() {
      for name in ["a", "s"] { try Engine.reset(name, in: store, now: rig.clock.now) }
    }
    #expect(try poll(items(1), isReplay: true) == "1")
  }
}
