import Configuration
import Platform
import Streams
import Testing

/// The key of a record is the last digit of its number.
@Suite struct KeyedJoinTests {
  private let pair = #""\(.data.a.id)+\(.data.b.id)""#

  private func stream(_ join: String, _ more: String = "") -> String {
    "s: {\(join): [a, b], by: .data.n % 10, \(more)}"
  }

  @Test(arguments: [
    ("withLatestFrom", ["12+52", "11+61", "21+61", "31+71"]),
    ("combineLatest", ["12+52", "21+61", "21+71", "31+71"]),
    ("zip", ["12+52", "11+61", "21+71"]),
  ])
  func eachKeyIsJoinedApart(_ join: String, _ wanted: [String]) throws {
    let bench = try Bench(stream(join))
    bench.send(11, 12, 21)
    try bench.restart()
    bench.send(52, 53, 61, 71, from: "b")
    bench.send(31)
    try bench.expect(pair, wanted.map(JSON.string))
  }

  @Test func keysCompareAsTextAndNullIsAnError() throws {
    let bench = try Bench("s: {zip: [a, q], by: {a: .data.n | numbers, q: .data.q}}")
    bench.send(7, "x")
    bench.send("7", from: "q")
    try bench.expect("[.data.a.data.n, .data.q]", [[7, "7"]])
    same(bench.errors, ["s x expression"])
  }

  @Test func aWholeNumberIsOneKeyHoweverItIsSpelled() throws {
    let bench = try Bench("s: {zip: [a, b], by: .data.n}")
    bench.send(try JSON(parsing: "7.0"), try JSON(parsing: "7.5"))
    bench.send(7, 7, from: "b")
    try bench.expect(pair, ["7.0+7"])
  }

  @Test func aKeyWithAFractionIsNotRoundedToAnotherKey() throws {
    let bench = try Bench("s: {zip: [a, b], by: .data.n}")
    bench.send(try JSON(parsing: "9007199254740993.0"), try JSON(parsing: "7.00000000000000000001"))
    bench.send(9_007_199_254_740_992, 7, 9_007_199_254_740_993, from: "b")
    try bench.expect(pair, ["9007199254740993.0+9007199254740993"])
  }

  @Test func theKeyIsNotTheGroupOfTheSteps() throws {
    let bench = try Bench(stream("zip", "steps: [prefix: 1]"))
    bench.send(1, 2)
    bench.send(1, 2, from: "b")
    try bench.expect(pair, ["1+1"])
  }

  @Test func aRemovalClearsItsSideAndLeavesNoTimer() throws {
    let bench = try Bench(stream("withLatestFrom", "within: 1h"))
    bench.send(51, from: "b")
    bench.deliver([51], from: "b", change: .removed)
    same(bench.graph.nextDeadline, nil)
    bench.send(11)
    bench.send(61, from: "b")
    bench.deliver([11], change: .removed)
    try bench.expect("[.change, \(pair)]", [["added", "11+61"], ["removed", "11+61"]])
  }

  @Test func anIdleKeyIsForgottenAndWhatWaitedIsReported() throws {
    let bench = try Bench(stream("withLatestFrom"))
    bench.send((0..<200).map { JSON($0 * 10 + 1) })
    bench.send(52, 53, from: "b")
    try bench.edit(stream("withLatestFrom", "within: 1m"))
    same(bench.graph.flushDeadlines(limit: 10), false)
    bench.advance(59)
    bench.send(12)
    same(bench.errors, [])
    bench.advance(1)
    same(bench.errors, (0..<200).map { "s \($0 * 10 + 1) timeout" })
    bench.send(22, 13)
    bench.send(61, from: "b")
    try bench.expect(pair, ["12+52", "22+52"])
  }

  @Test func aRecordDoesNotMeetAKeyWhoseTimerIsOverdue() throws {
    let bench = try Bench(stream("zip", "within: 1m"))
    bench.send(11)
    bench.now += .seconds(60)
    bench.send(51, from: "b")
    bench.send(21)
    try bench.expect(pair, ["21+51"])
    same(bench.errors, ["s 11 timeout"])
  }

  @Test(arguments: [
    ("s: {merge: [a, b], by: .id}", "'by' goes with combineLatest, withLatestFrom or zip"),
    ("s: {zip: [a, b], within: 1h}", "'within' goes with 'by'"),
    ("s: {zip: [a, b], by: {a: .id}}", "'by' needs a key for 'b'"),
    ("s: {zip: [a, b], by: {a: .id, c: .id}}", "'c' is not a source of this stream; expected a or b"),
    ("s: {from: a, was: b}", "'b' is still in use"),
    ("s: {from: a, was: x}, t: {from: a, was: x}", "has 'was: x' already"),
    ("s: {from: a, steps: [window: {value: .id}]}", "'window' needs count or within"),
    ("s: {from: a, steps: [switchToLatest: {plugin: service, retry: {for: 1h}}]}", "unknown key 'for'"),
  ])
  func aMistakeIsNamed(_ streams: String, _ message: String) throws {
    let found = #expect(throws: Diagnostics.self) { try Bench(streams) }
    #expect(String(describing: found).holds(message))
  }
}
