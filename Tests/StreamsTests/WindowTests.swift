import Streams
import TestSupport
import Testing

@Suite struct WindowTests {
  @Test(arguments: 0..<8) func itAgreesWithAListOfTheLatestValues(seed: Int) throws {
    var random = SeededRandom(seed: seed)
    let count = random.int(1...12)
    let seconds = random.int(5...40)
    let bench = try Bench(
      "s: {merge: [a, b], groupBy: .feed, steps: [window: {value: .data.n, count: \(count), within: \(seconds)s}]}")
    var lists: [String: [(time: Instant, value: Int)]] = [:]
    for _ in 0..<120 {
      bench.advance(random.pick([0, 0, 0, 1, 1, 2, 5, 15]))
      if random.chance(0.1) { try bench.restart() }
      let feed = random.pick(["a", "b"])
      let value = random.int(-50...50)
      lists[feed, default: []].append((bench.now, value))
      bench.send(JSON(value), from: feed)
      let values = lists[feed, default: []].suffix(count).filter { bench.now < $0.time + .seconds(seconds) }.map(
        \.value)
      let sum = values.reduce(0, +)
      let wanted: JSON = [
        "count": JSON(values.count), "sum": JSON(sum), "mean": JSON(Double(sum) / Double(values.count)),
        "min": JSON(values.min()), "max": JSON(values.max()), "first": JSON(values.first), "last": JSON(value),
      ]
      try bench.expect(".data.window", [wanted])
    }
    bench.advance(2 * seconds)
    same(bench.graph.nextDeadline, nil)
  }

  @Test func aHugeValueLeavesNoRoundingError() throws {
    let bench = try Bench(steps: "window: {value: .data.n, count: 2}")
    bench.send(0.25, 1e300, 0.5, 0.25, 1)
    try bench.expect(".data.window.sum", [0.25, 1e300, 1e300, 0.75, 1.25])
  }

  @Test func whatIsNoNumberIsAnErrorAndLeavesTheWindowAlone() throws {
    let bench = try Bench(steps: "window: {value: .data.n, count: 2}")
    bench.send(1, "2", true, 3)
    try bench.expect(".data.window.sum", [1, 4])
    same(bench.errors, ["s 2 expression", "s true expression"])
  }

  @Test func anEditedCountAppliesToTheStoredValues() throws {
    let bench = try Bench(steps: "window: {value: .data.n, count: 3000}, filter: .data.n == 0")
    bench.send((1...2500).map { JSON($0) })
    try bench.edit("s: {from: a, steps: [window: {value: .data.n, count: 2001}, filter: .data.n == 0]}")
    bench.send(0, 0)
    try bench.expect(".data.window | [.first, .max, .sum]", [[501, 2500, 3_001_000], [502, 2500, 3_000_499]])
  }
}
