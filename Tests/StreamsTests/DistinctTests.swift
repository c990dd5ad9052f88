import Streams
import TestSupport
import Testing

@Suite struct DistinctTests {
  /// With no room in memory, the values are stored as the first release stored them.
  @Test(arguments: 0..<6) func itAgreesWithAListWhereverItsValuesAreKept(seed: Int) throws {
    var random = SeededRandom(seed: seed)
    var window = 20
    var streams: String { "s: {from: a, steps: [distinct: {by: .id, within: \(window)s}]}" }
    let bench = try Bench(streams, valuesInMemory: 0)
    var passed: [Int: Instant] = [:]
    for _ in 0..<60 {
      if random.chance(0.3) { try bench.sweep() }
      // A value that has expired may or may not come back with a longer window, so none is left in that state.
      let expired = passed.filter { $0.value + .seconds(window) <= bench.now }.keys.sorted()
      let values = expired + (0..<random.int(1...80)).map { _ in random.int(0...300) }
      let new = values.filter { value in
        if let time = passed[value], bench.now < time + .seconds(window) { return false }
        passed[value] = bench.now
        return true
      }
      bench.send(values.map { JSON($0) })
      try bench.expect(".data.n", new.map { JSON($0) })
      if random.chance(0.2) {
        window += random.pick([0, 10])
        bench.valuesInMemory = random.pick([0, 30, 1000])
        try bench.edit(streams)
      }
      if random.chance(0.7) { bench.advance(random.int(1...15)) }
    }
  }

  @Test func valuesInMemoryCostNoRead() throws {
    let bench = try Bench(steps: "distinct: {by: .id}")
    bench.send((0..<100).map { JSON($0) })
    try bench.restart()
    let before = bench.store.reads.current
    bench.send((50..<150).map { JSON($0) })
    same(bench.store.reads.current, before)
    try bench.expect(".data.n", (0..<150).map { JSON($0) })
  }
}
