import Configuration
import Engine
import Platform
import Testing

/// A store that keeps failing must not make the engine ask a service again and again.
@Suite struct DamageTests {
  private let hour = Duration.seconds(3600)

  @Test func aPollThatCannotBeStoredIsRepeatedLessAndLessOften() throws {
    let rig = try Rig()
    rig.service.inTurn(bodies: items(1))
    rig.store.fault.withLock { $0 = .damagedJournal }
    #expect(try rig.run(for: hour * 3).times() == [0, 0, 30, 150, 630, 2550, 6150, 9750])
    #expect(try rig.take(of: ["errors"]).column("feed", "title").first?.hasPrefix("state the state in") == true)
    rig.store.fault.withLock { $0 = nil }
    #expect(try rig.run(for: hour).take().column("id") == ["1"])
  }

  @Test func aCallThatCannotBeStoredIsRepeatedLessAndLessOften() throws {
    let rig = try Rig(
      #"inputs: {q: 1}\#nstreams: {s: {from: q, steps: [{flatMap: {plugin: http, with: {url: "$URL/a"}}}]}}"#)
    rig.service.inTurn(.ok(items(1), delay: .seconds(1)))
    try rig.run().store.fault.withLock { $0 = .damagedJournal }
    #expect((5...10).contains(try rig.run(for: hour).times().count))
    rig.store.fault.withLock { $0 = nil }
    #expect(try rig.run(for: hour).take().column("id") == ["1"])
  }

  @Test func noServiceIsAskedWhileTheStoreIsAway() throws {
    let rig = try Rig(every: "1s").run(for: .seconds(5))
    rig.store.fault.withLock { $0 = .before(.unavailable) }
    #expect(try rig.run(for: hour).times() == Array(0...6))
  }
}
