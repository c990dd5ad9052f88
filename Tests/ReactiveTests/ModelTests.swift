import Reactive
import TestSupport
import Testing

private typealias Numbers = AnyPublisher<Int, any Error>

/// An operator, and what it must make of two arrays of values.
private struct Rule: Sendable, CustomTestStringConvertible {
  typealias Chain = @Sendable (Numbers, Numbers, VirtualScheduler) -> Numbers
  /// Appends the values in order, and throws where the operator fails.
  typealias Model = @Sendable ([Int], [Int], inout [Int]) throws -> Void

  /// How much of the output does not depend on timing.
  enum Match {
    case exactly, inAnyOrder, lastValue
  }

  let testDescription: String
  let match: Match
  let chain: Chain
  let model: Model

  init(_ name: String, _ match: Match = .exactly, _ chain: @escaping Chain, model: @escaping Model) {
    testDescription = name
    self.match = match
    self.chain = chain
    self.model = model
  }

  /// A rule for an operator with one upstream and no clock.
  init(
    _ name: String, _ chain: @escaping @Sendable (Numbers) -> Numbers,
    is model: @escaping @Sendable ([Int]) throws -> [Int]
  ) {
    self.init(name, .exactly, { a, _, _ in chain(a) }, model: { a, _, output in output = try model(a) })
  }

  /// A rule for an operator that may fail after some values. `step` takes one value, and gives false to finish.
  init(
    _ name: String, _ chain: @escaping @Sendable (Numbers) -> Numbers,
    stepping step: @escaping @Sendable (Int, inout [Int]) throws -> Bool
  ) {
    self.init(
      name, .exactly, { a, _, _ in chain(a) },
      model: { a, _, output in for value in a where try !step(value, &output) { return } })
  }
}

private func isEven(_ value: Int) -> Bool { value.isMultiple(of: 2) }
private func isSmall(_ value: Int) -> Bool { value < 7 }
private func isLess(_ left: Int, _ right: Int) -> Bool { left % 4 < right % 4 }
private func number(_ truth: Bool) -> Int { truth ? 1 : 0 }
private func list(_ value: Int?) -> [Int] { value.map { [$0] } ?? [] }
private func digits(_ values: [Int]) -> Int { values.reduce(1) { $0 &* 10 &+ $1 } }
private func numbers(_ values: [Int]) -> Numbers { values.publisher.setFailureType(to: (any Error).self) }

/// The value, unless it is a 9.
private func checked(_ value: Int) throws -> Int {
  if value == 9 { throw Boom() }
  return value
}

private func failingAtNine(_ publisher: Numbers) -> Numbers { publisher.tryMap(checked) }
private func beforeNine(_ values: [Int]) -> [Int] { Array(values.prefix { $0 != 9 }) }

private let transforming: [Rule] = [
  Rule("map", { $0.map { $0 * 3 } }, is: { $0.map { $0 * 3 } }),
  Rule("map with key paths", { $0.map(\.bigEndian, \.self).map { $1 } }, is: { $0 }),
  Rule("compactMap", { $0.compactMap { isEven($0) ? $0 : nil } }, is: { $0.filter(isEven) }),
  Rule(
    "replaceNil", { $0.map { isEven($0) ? $0 : nil }.replaceNil(with: -1) }, is: { $0.map { isEven($0) ? $0 : -1 } }),
  Rule("scan", { $0.scan(0, +) }, is: { a in a.indices.map { a[...$0].reduce(0, +) } }),
  Rule(
    "collect by count", { $0.collect(3).map(digits) },
    is: { a in stride(from: 0, to: a.count, by: 3).map { digits(Array(a[$0...].prefix(3))) } }),
  Rule("handleEvents", { $0.handleEvents() }, is: { $0 }),
  Rule("buffer", { $0.buffer(size: 2, prefetch: .keepFull, whenFull: .dropNewest) }, is: { $0 }),
  Rule("assertNoFailure", { $0.assertNoFailure().setFailureType(to: (any Error).self) }, is: { $0 }),
]

private let selecting: [Rule] = [
  Rule("filter", { $0.filter(isEven) }, is: { $0.filter(isEven) }),
  Rule(
    "removeDuplicates", { $0.removeDuplicates() },
    stepping: { (value: Int, output: inout [Int]) in
      if output.last != value { output.append(value) }
      return true
    }),
  Rule("dropFirst", { $0.dropFirst(2) }, is: { Array($0.dropFirst(2)) }),
  Rule("drop while", { $0.drop(while: isSmall) }, is: { Array($0.drop(while: isSmall)) }),
  Rule("prefix", { $0.prefix(3) }, is: { Array($0.prefix(3)) }),
  Rule("prefix while", { $0.prefix(while: isSmall) }, is: { Array($0.prefix(while: isSmall)) }),
  Rule("first", { $0.first(where: isEven) }, is: { list($0.first(where: isEven)) }),
  Rule("last", { $0.last(where: isEven) }, is: { list($0.last(where: isEven)) }),
  Rule("output at", { $0.output(at: 2) }, is: { list($0.dropFirst(2).first) }),
  Rule("output in", { $0.output(in: 1...3) }, is: { Array($0.prefix(4).dropFirst()) }),
  Rule("output from", { $0.output(in: 2...) }, is: { Array($0.dropFirst(2)) }),
  Rule("ignoreOutput", { $0.ignoreOutput().count() }, is: { _ in [0] }),
  Rule("replaceEmpty", { $0.replaceEmpty(with: -1) }, is: { $0.isEmpty ? [-1] : $0 }),
  Rule("drop until output", { $0.drop(untilOutputFrom: numbers([1])) }, is: { $0 }),
  Rule("prefix until output", { $0.prefix(untilOutputFrom: numbers([])) }, is: { $0 }),
]

private let summingUp: [Rule] = [
  Rule("reduce", { $0.reduce(5, +) }, is: { [$0.reduce(5, +)] }),
  Rule("collect", { $0.collect().map(digits) }, is: { [digits($0)] }),
  Rule("count", { $0.count() }, is: { [$0.count] }),
  Rule("min", { $0.min() }, is: { list($0.min()) }),
  Rule("max", { $0.max() }, is: { list($0.max()) }),
  Rule("min by", { $0.min(by: isLess) }, is: { list($0.min(by: isLess)) }),
  Rule("max by", { $0.max(by: isLess) }, is: { list($0.max(by: isLess)) }),
  Rule("contains", { $0.contains(3).map(number) }, is: { [number($0.contains(3))] }),
  Rule("allSatisfy", { $0.allSatisfy(isSmall).map(number) }, is: { [number($0.allSatisfy(isSmall))] }),
]

@Sendable private func isEvenOrThrows(_ value: Int) throws -> Bool { isEven(try checked(value)) }
@Sendable private func isSmallOrThrows(_ value: Int) throws -> Bool { isSmall(try checked(value)) }
@Sendable private func isLessOrThrows(_ left: Int, _ right: Int) throws -> Bool {
  isLess(try checked(left), try checked(right))
}
@Sendable private func addOrThrow(_ sum: Int, _ value: Int) throws -> Int { sum + (try checked(value)) }

private let throwing: [Rule] = [
  Rule("tryMap", failingAtNine) { (value: Int, output: inout [Int]) in
    output.append(try checked(value))
    return true
  },
  Rule(
    "tryFilter", { $0.tryFilter(isEvenOrThrows) },
    stepping: { (value: Int, output: inout [Int]) in
      if try isEvenOrThrows(value) { output.append(value) }
      return true
    }),
  Rule(
    "tryCompactMap", { $0.tryCompactMap { try isEvenOrThrows($0) ? -1 : nil } },
    stepping: {
      (value: Int, output: inout [Int]) in
      if try isEvenOrThrows(value) { output.append(-1) }
      return true
    }),
  Rule(
    "tryScan", { $0.tryScan(0, addOrThrow) },
    stepping: { (value: Int, output: inout [Int]) in
      output.append(try addOrThrow(output.last ?? 0, value))
      return true
    }),
  Rule(
    "tryRemoveDuplicates", { $0.tryRemoveDuplicates(by: isLessOrThrows) },
    stepping: { (value: Int, output: inout [Int]) in
      if try output.last.map({ try isLessOrThrows($0, value) }) != true { output.append(value) }
      return true
    }),
  Rule(
    "tryPrefix", { $0.tryPrefix(while: isSmallOrThrows) },
    stepping: { (value: Int, output: inout [Int]) in
      guard try isSmallOrThrows(value) else { return false }
      output.append(value)
      return true
    }),
  Rule("tryDrop", { $0.tryDrop(while: isSmallOrThrows) }, is: { Array(try $0.drop(while: isSmallOrThrows)) }),
  Rule("tryReduce", { $0.tryReduce(5, addOrThrow) }, is: { [try $0.reduce(5, addOrThrow)] }),
  Rule("tryFirst", { $0.tryFirst(where: isEvenOrThrows) }, is: { list(try $0.first(where: isEvenOrThrows)) }),
  Rule("tryLast", { $0.tryLast(where: isEvenOrThrows) }, is: { list(try $0.filter(isEvenOrThrows).last) }),
  Rule("tryMin", { $0.tryMin(by: isLessOrThrows) }, is: { list(try $0.min(by: isLessOrThrows)) }),
  Rule("tryMax", { $0.tryMax(by: isLessOrThrows) }, is: { list(try $0.max(by: isLessOrThrows)) }),
  Rule(
    "tryContains", { $0.tryContains(where: isEvenOrThrows).map(number) },
    is: { [number(try $0.contains(where: isEvenOrThrows))] }),
  Rule(
    "tryAllSatisfy", { $0.tryAllSatisfy(isSmallOrThrows).map(number) },
    is: { [number(try $0.allSatisfy(isSmallOrThrows))] }),
]

private let recovering: [Rule] = [
  Rule(
    "catch", .exactly, { a, b, _ in failingAtNine(a).catch { _ in b } },
    model: { a, b, output in
      output = a.contains(9) ? beforeNine(a) + b : a
    }),
  Rule(
    "tryCatch", .exactly, { a, b, _ in failingAtNine(a).tryCatch { _ in b } },
    model: { a, b, output in
      output = a.contains(9) ? beforeNine(a) + b : a
    }),
  Rule(
    "replaceError", { failingAtNine($0).replaceError(with: -1).setFailureType(to: (any Error).self) },
    is: { $0.contains(9) ? beforeNine($0) + [-1] : $0 }),
  Rule(
    "retry", .exactly, { a, _, _ in failingAtNine(a).retry(1) },
    model: { a, _, output in
      output = beforeNine(a)
      guard a.contains(9) else { return }
      output += beforeNine(a)
      throw Boom()
    }),
]

private func pairs(_ a: [Int], _ b: [Int]) -> [Int] { zip(a, b).map { digits([$0, $1]) } }
private func lastOfEach(_ lists: [Int]...) -> [Int] {
  lists.contains([]) ? [] : [digits(lists.compactMap(\.last))]
}

private let combining: [Rule] = [
  Rule(
    "append", .exactly, { a, b, _ in a.append(b).append([1, 2]) }, model: { a, b, output in output = a + b + [1, 2] }),
  Rule(
    "prepend", .exactly, { a, b, _ in a.prepend(b).prepend(1...2) }, model: { a, b, output in output = [1, 2] + b + a }),
  Rule("merge", .inAnyOrder, { a, b, _ in a.merge(with: b) }, model: { a, b, output in output = a + b }),
  Rule(
    "Merge8", .inAnyOrder, { a, b, _ in AnyPublisher(Publishers.Merge8(a, b, a, b, a, b, a, b)) },
    model: { a, b, output in
      for _ in 0..<4 { output += a + b }
    }),
  Rule("zip", .exactly, { a, b, _ in a.zip(b) { digits([$0, $1]) } }, model: { a, b, output in output = pairs(a, b) }),
  Rule(
    "Zip4", .exactly, { a, b, _ in Publishers.Zip4(a, b, b, a).map { digits([$3, $2]) } },
    model: { a, b, output in
      output = pairs(a, b)
    }),
  Rule(
    "combineLatest", .lastValue, { a, b, _ in a.combineLatest(b) { digits([$0, $1]) } },
    model: { a, b, output in
      output = lastOfEach(a, b)
    }),
  Rule(
    "CombineLatest4", .lastValue,
    { a, b, _ in Publishers.CombineLatest4(a, b, b, a).map { digits([$0, $1, $2, $3]) } },
    model: {
      a, b, output in output = lastOfEach(a, b, b, a)
    }),
  Rule(
    "withLatestFrom", .exactly, { a, b, _ in a.withLatestFrom(b).map { $0.0 } },
    model: { a, b, output in
      output = b.isEmpty ? [] : a
    }),
  Rule(
    "flatMap", .inAnyOrder, { a, b, _ in a.flatMap { first in b.map { digits([first, $0]) } } },
    model: { a, b, output in
      for first in a { output += b.map { digits([first, $0]) } }
    }),
  Rule(
    "flatMap in turn", .exactly, { a, b, _ in a.flatMap(maxPublishers: .max(1)) { b.prepend($0) } },
    model: {
      a, b, output in
      for first in a { output += [first] + b }
    }),
  Rule(
    "switchToLatest", .lastValue, { a, b, _ in a.map { b.append($0) }.switchToLatest() },
    model: { a, _, output in
      output = a
    }),
]

private let timing: [Rule] = [
  Rule("delay", .exactly, { a, _, clock in a.delay(for: 2, scheduler: clock) }, model: { a, _, output in output = a }),
  Rule(
    "debounce", .lastValue, { a, _, clock in a.debounce(for: 2, scheduler: clock) },
    model: { a, _, output in output = a }),
  Rule(
    "throttle", .lastValue, { a, _, clock in a.throttle(for: 2, scheduler: clock) },
    model: { a, _, output in output = a }),
  Rule(
    "timeout", .exactly, { a, _, clock in a.timeout(9999, scheduler: clock) }, model: { a, _, output in output = a }),
  Rule(
    "collect by time", .exactly,
    { a, _, clock in a.collect(.byTime(clock, 2)).flatMap(maxPublishers: .max(1), numbers) },
    model: {
      a, _, output in output = a
    }),
  Rule(
    "measureInterval", .exactly, { a, _, clock in a.measureInterval(using: clock).map { number($0 >= .zero) } },
    model: {
      a, _, output in output = a.map { _ in 1 }
    }),
  Rule("receive on", .exactly, { a, _, clock in a.receive(on: clock) }, model: { a, _, output in output = a }),
  Rule(
    "subscribe on", .exactly, { a, _, clock in AnyPublisher(a.subscribe(on: clock)) },
    model: { a, _, output in output = a
    }),
  Rule("immediately", { $0.delay(for: 5, scheduler: ImmediateScheduler.shared) }, is: { $0 }),
]

/// A publisher written from the protocols, which emits from inside `request` or else one value at each tick.
private struct Feeder: Publisher {
  typealias Output = Int
  typealias Failure = any Error

  final class Run: Subscription {
    var subscriber: (any Subscriber<Int, any Error>)?
    var values: ArraySlice<Int> = []
    var demand = Demand.none
    var isTicking = false

    func request(_ more: Demand) {
      demand += more
      while !isTicking, step() {}
    }

    func cancel() { subscriber = nil }

    @discardableResult func step() -> Bool {
      if values.isEmpty { subscriber.take()?.receive(completion: .finished) }
      guard demand > 0, let subscriber, let value = values.popFirst() else { return false }
      demand -= 1
      let more = subscriber.receive(value)
      demand += more
      return true
    }
  }

  let values: [Int]
  let isTicking: Bool
  let started: (Run) -> Void

  func receive(subscriber: some Subscriber<Int, any Error>) {
    let run = Run()
    run.subscriber = subscriber
    run.values = values[...]
    run.isTicking = isTicking
    started(run)
    subscriber.receive(subscription: run)
  }
}

@Suite struct ModelTests {
  @Test(arguments: [transforming, selecting, summingUp, throwing, recovering, combining, timing].flatMap { $0 })
  fileprivate func everyOperatorAgreesWithItsModel(_ rule: Rule) {
    for seed in 0..<80 { check(rule, seed: seed) }
  }

  private func check(_ rule: Rule, seed: Int) {
    var random = SeededRandom(seed: seed)
    var runs: [Feeder.Run] = []
    let inputs = (0..<2).map { _ in (0..<random.int(0...7)).map { _ in random.int(0...9) } }
    let upstreams: [Numbers] = inputs.map { values in
      if random.chance(0.3) { return numbers(values) }
      return AnyPublisher(Feeder(values: values, isTicking: random.chance(0.6)) { runs.append($0) })
    }
    var expected: [Int] = []
    let fails = (try? rule.model(inputs[0], inputs[1], &expected)) == nil

    let clock = VirtualScheduler()
    var demanded = random.pick([Demand.none, .none, .max(2), .unlimited])
    let probe = Probe(rule.chain(upstreams[0], upstreams[1], clock), demand: demanded)
    let cancelAfter = random.chance(0.3) ? random.int(1...4) : .max
    var isCancelled = false
    probe.onValue = { [unowned probe] _ in
      if isCancelled { Issue.record("seed \(seed): a value after the cancel") }
      isCancelled = probe.values.count >= cancelAfter
      if isCancelled { probe.cancel() }
      let more = random.int(0...1)
      demanded += more
      return .max(more)
    }
    for _ in 0..<1000 where probe.completions.isEmpty && !isCancelled {
      let more = random.int(0...2)
      demanded += more
      probe.request(more)
      for run in runs where run.isTicking && random.chance(0.6) { run.step() }
      clock.advance(by: .ticks(1))
      if demanded < probe.values.count { Issue.record("seed \(seed): a value without demand") }
    }
    clock.runUntilIdle()

    let note: Comment = "seed \(seed), with \(inputs)"
    #expect(runs.allSatisfy { $0.subscriber == nil }, note)
    if isCancelled {
      #expect(rule.match != .exactly || expected.starts(with: probe.values), note)
      return
    }
    #expect(probe.completions.count == 1 && probe.isFinished != fails, note)
    let view: ([Int]) -> [Int] = {
      rule.match == .exactly ? $0 : rule.match == .inAnyOrder ? $0.sorted() : $0.suffix(1)
    }
    #expect(view(probe.values) == view(expected), note)
  }
}
