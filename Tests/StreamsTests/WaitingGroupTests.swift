import Configuration
import TestSupport
import Testing

@Suite struct WaitingGroupTests {
  /// With no room in memory, every group has a row, as all had in the first release.
  @Test(arguments: ["debounce: 3s", "throttle: 3s", "collect: {count: 3, within: 3s}"], 0..<4)
  func groupsInMemoryBehaveAsThoseWithRowsAcrossRestarts(step: String, seed: Int) throws {
    let streams = "s: {from: a, groupBy: '.data.n | if . == 0 then null else . end', steps: [\(step)]}"
    let withRows = try Bench(streams, valuesInMemory: 0)
    let mixed = try Bench(streams)
    var random = SeededRandom(seed: seed)
    for _ in 0..<80 {
      let values = (0..<random.int(0...6)).map { _ in JSON(random.int(0...9)) }
      let seconds = random.int(0...2)
      mixed.graph.prefetch(for: values.map { ("a", mixed.record($0)) })
      for bench in [withRows, mixed] {
        bench.send(values)
        bench.advance(seconds)
      }
      if random.chance(0.3) { try mixed.commit() }
      guard random.chance(0.2) else { continue }
      mixed.valuesInMemory = random.pick([0, 2, 100])
      try mixed.restart()
    }
    for bench in [withRows, mixed] {
      bench.advance(10)
      try bench.commit()
    }
    #expect(try withRows.journal().count > 50)
    same(try mixed.journal(), try withRows.journal())
  }

  @Test func newGroupsCostNoRead() throws {
    let bench = try Bench("s: {from: a, groupBy: .id, steps: [debounce: 1h]}")
    bench.send(0)
    try bench.commit()
    let before = bench.store.reads.current
    bench.send((1..<300).map { JSON($0) })
    same(bench.store.reads.current, before)
  }
}
