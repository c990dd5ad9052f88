import Reactive
import TestSupport
import Testing

private typealias Numbers = AnyPublisher<Int, Boom>

/// One use of each operator. `more` makes further upstreams of the same kind as the first.
private struct Use: Sendable, CustomTestStringConvertible {
  typealias Chain = @Sendable (Numbers, _ more: @escaping () -> Numbers, VirtualScheduler) -> Numbers

  let testDescription: String
  let chain: Chain

  init(_ name: String, _ chain: @escaping Chain) { (testDescription, self.chain) = (name, chain) }

  static let all: [Use] = [
    Use("map") { a, _, _ in a.map { $0 &+ 1 } },
    Use("tryMap") { a, _, _ in a.tryMap { n throws(Boom) in if n == -7 { throw Boom() } else { n } } },
    Use("compactMap") { a, _, _ in a.compactMap { $0 % 3 == 0 ? nil : $0 } },
    Use("scan") { a, _, _ in a.scan(0, &+) },
    Use("reduce") { a, _, _ in a.reduce(0, &+) },
    Use("collect") { a, _, _ in a.collect().map(\.count) },
    Use("collect by count") { a, _, _ in a.collect(3).map(\.count) },
    Use("collect by time") { a, _, clock in a.collect(.byTime(clock, .ticks(2))).map(\.count) },
    Use("collect by time or count") { a, _, clock in a.collect(.byTimeOrCount(clock, .ticks(2), 3)).map(\.count) },
    Use("filter") { a, _, _ in a.filter { $0 % 2 == 0 } },
    Use("removeDuplicates") { a, _, _ in a.removeDuplicates() },
    Use("dropFirst") { a, _, _ in a.dropFirst(2) },
    Use("prefix") { a, _, _ in a.prefix(4) },
    Use("first") { a, _, _ in a.first() },
    Use("merge") { a, more, _ in a.merge(with: more(), more()) },
    Use("combineLatest") { a, more, _ in a.combineLatest(more(), more()).map { $0 &+ $1 &+ $2 } },
    Use("zip") { a, more, _ in a.zip(more(), more()).map { $0 &+ $1 &+ $2 } },
    Use("withLatestFrom") { a, more, _ in a.withLatestFrom(more()).map(&+) },
    Use("append") { a, more, _ in a.append(more()) },
    Use("prepend") { a, more, _ in a.prepend(more()) },
    Use("flatMap") { a, more, _ in a.flatMap { _ in more() } },
    Use("bounded flatMap") { a, more, _ in a.flatMap(maxPublishers: .max(2)) { _ in more() } },
    Use("switchToLatest") { a, more, _ in a.map { _ in more() }.switchToLatest() },
    Use("debounce") { a, _, clock in a.debounce(for: .ticks(2), scheduler: clock) },
    Use("throttle") { a, _, clock in a.throttle(for: .ticks(2), scheduler: clock) },
    Use("delay") { a, _, clock in a.delay(for: .ticks(2), scheduler: clock) },
    Use("timeout") { a, _, clock in a.timeout(.ticks(6), scheduler: clock, customError: Boom.init) },
    Use("catch") { a, more, _ in a.catch { _ in more() } },
    Use("replaceError") { a, _, _ in a.replaceError(with: 0).setFailureType(to: Boom.self) },
    Use("mapError") { a, _, _ in a.mapError { $0 } },
    Use("retry") { a, _, _ in a.retry(2) },
    Use("share") { a, _, _ in a.share() },
    Use("buffer") { a, _, _ in a.buffer(size: 2, prefetch: .keepFull, whenFull: .dropNewest) },
    Use("dropping buffer") { a, _, _ in a.buffer(size: 2, prefetch: .byRequest, whenFull: .dropOldest) },
    Use("print") { a, _, _ in a.print { _ in } },
    Use("receive(on:)") { a, _, clock in a.subscribe(on: clock).receive(on: clock) },
    Use("last") { a, _, _ in a.last() },
    Use("contains") { a, _, _ in a.contains(8).map { $0 ? 1 : 0 } },
    Use("prefix while") { a, _, _ in a.prefix { $0 != 8 } },
    Use("replaceEmpty") { a, _, _ in a.replaceEmpty(with: 0) },
    Use("drop until output") { a, more, _ in a.drop(untilOutputFrom: more()) },
    Use("prefix until output") { a, more, _ in a.prefix(untilOutputFrom: more().dropFirst(2)) },
    Use("autoconnect") { a, _, _ in AnyPublisher(a.makeConnectable().autoconnect()) },
    Use("Unfold") { a, more, _ in AnyPublisher(Unfold(first: a) { $0 % 2 == 0 ? more() : nil }) },
  ]
}

/// Upstreams, a subscriber and a clock that all do random things, and the breaches of the contract that they notice.
private final class Trial {
  var random: SeededRandom
  var breaches: [String] = []
  var taps: [Tap] = []
  var received = 0
  let clock = VirtualScheduler()
  /// Ends the feedback of values that the subscriber sends from inside `receive`.
  private var fuel = 300

  init(seed: Int) { random = SeededRandom(seed: seed) }

  /// One subscription to an upstream. An eager one emits from inside `request`.
  final class Tap: Subscription {
    var subscriber: (any Subscriber<Int, Boom>)?
    var demand = Demand.none
    var onRequest: (Tap) -> Void = { _ in }

    func request(_ more: Demand) {
      demand += more
      onRequest(self)
    }

    func cancel() { subscriber = nil }
  }

  struct Upstream: Publisher {
    typealias Output = Int
    typealias Failure = Boom

    unowned let trial: Trial

    func receive(subscriber: some Subscriber<Int, Boom>) {
      let tap = Tap()
      tap.subscriber = subscriber
      if trial.random.chance(0.3) { tap.onRequest = { [trial] in for _ in 0..<3 { trial.act($0) } } }
      trial.taps.append(tap)
      subscriber.receive(subscription: tap)
    }
  }

  final class Judge: Subscriber {
    unowned let trial: Trial
    var subscription: (any Subscription)?
    var demand = Demand.none
    var isOver = false
    var isReceiving = false

    init(_ trial: Trial) { self.trial = trial }

    func receive(subscription: any Subscription) {
      if self.subscription != nil { trial.breaches.append("a second subscription") }
      self.subscription = subscription
      if trial.random.chance(0.5) { act() }
    }

    func receive(_ input: Int) -> Demand {
      check("a value")
      if demand == .none { trial.breaches.append("a value without demand") }
      demand -= .max(1)
      trial.received += 1
      isReceiving = true
      if trial.random.chance(0.3) { act() }
      if trial.random.chance(0.2) { trial.actUpstream() }
      isReceiving = false
      let more = Demand.max(trial.random.int(0...1))
      demand += more
      return more
    }

    func receive(completion: Completion<Boom>) {
      check("a completion")
      isOver = true
    }

    func act() {
      if trial.random.chance(0.04) { return cancel() }
      ask(trial.random.chance(0.05) ? .unlimited : .max(trial.random.int(0...3)))
    }

    func ask(_ more: Demand) {
      demand += more
      subscription?.request(more)
    }

    func cancel() {
      isOver = true
      subscription?.cancel()
    }

    private func check(_ event: String) {
      if subscription == nil { trial.breaches.append("\(event) before the subscription") }
      if isOver { trial.breaches.append("\(event) after the end") }
      if isReceiving { trial.breaches.append("\(event) inside another") }
    }
  }

  func actUpstream() {
    if let tap = taps.filter({ $0.subscriber != nil }).randomElement(using: &random) { act(tap) }
  }

  func act(_ tap: Tap) {
    fuel -= 1
    guard fuel > 0 else { return }
    if random.chance(0.08) {
      tap.subscriber.take()?.receive(completion: random.chance(0.7) ? .finished : .failure(Boom()))
    } else if tap.demand > .none {
      tap.demand -= .max(1)
      let more = tap.subscriber?.receive(random.pick([0, 1, 1, 2, 3, 4, 5, 6, 8, -7])) ?? .none
      tap.demand += more
    }
  }

  /// Finishes every upstream and asks for everything, after which nothing may be left hanging.
  func windUp(_ judge: Judge) {
    fuel = 0
    judge.ask(.unlimited)
    for _ in 0..<500 where !judge.isOver {
      clock.advance(by: .ticks(3))
      for tap in taps { tap.subscriber.take()?.receive(completion: .finished) }
    }
    if !judge.isOver { breaches.append("no completion") }
  }
}

@Suite struct ContractTests {
  @Test(arguments: Use.all) fileprivate func everyOperatorKeepsTheContract(_ use: Use) {
    var received = 0
    for seed in 0..<60 {
      let trial = Trial(seed: seed)
      // Half of the trials put a second operator behind the first.
      let second = seed % 2 == 0 ? nil : trial.random.pick(Use.all)
      weak var leaked: AnyObject?
      weak var subscriber: AnyObject?
      var subscription: (any Subscription)?
      do {
        let token = Trial.Tap()
        leaked = token
        let more = { withExtendedLifetime(token) { Numbers(Trial.Upstream(trial: trial)) } }
        let first = use.chain(more().map { value in withExtendedLifetime(token) { value } }, more, trial.clock)
        let judge = Trial.Judge(trial)
        (second?.chain(first, more, trial.clock) ?? first).subscribe(judge)
        for _ in 0..<40 {
          switch trial.random.int(0...4) {
          case 0: judge.act()
          case 1: trial.clock.advance(by: .ticks(1))
          default: trial.actUpstream()
          }
        }
        if trial.random.chance(0.5) { trial.windUp(judge) } else { for _ in 0..<2 { judge.cancel() } }
        trial.clock.runUntilIdle()
        (subscriber, subscription) = (judge, judge.subscription)
      }
      if trial.taps.contains(where: { $0.subscriber != nil }) { trial.breaches.append("an upstream is still open") }
      if trial.clock.timeToNextAlarm != nil { trial.breaches.append("an alarm is still set") }
      withExtendedLifetime(subscription) { if subscriber != nil { trial.breaches.append("the subscriber is held") } }
      if leaked != nil { trial.breaches.append("the chain has leaked") }
      #expect(trial.breaches == [], "seed \(seed), then \(second?.testDescription ?? "nothing")")
      received += trial.received
    }
    #expect(received > 0)
  }

  @Test(arguments: Use.all) fileprivate func theStackDoesNotGrowWithTheValues(_ use: Use) {
    let clock = VirtualScheduler()
    var depths = StackDepths()
    let upstream = (0..<1000).publisher.setFailureType(to: Boom.self).map { depths.note($0) }
    let probe = Probe(use.chain(upstream, { Result.success(1).publisher }, clock))
    probe.onValue = { [unowned probe] in
      _ = depths.note($0)
      probe.request(1)
      return .none
    }
    probe.request(1)
    clock.advance(by: .ticks(5000))
    #expect(probe.isFinished)
    #expect(depths.spread < StackDepths.allowance)
  }

  @Test func aMillionValuesAskedForOneByOneNeedNoStack() {
    let probe = Probe((0..<1_000_000).publisher)
    probe.onValue = { [unowned probe] _ in
      probe.request(1)
      return .none
    }
    probe.request(1)
    same(probe.values.count, 1_000_000)
  }

  @Test func publishersThatEndAtOnceFollowEachOtherWithoutStack() {
    var depths = StackDepths()
    let pages = Unfold(first: AnyPublisher(Just(1))) { depths.note($0) < 2000 ? AnyPublisher(Just($0 + 1)) : nil }
    same(Probe(pages, demand: .unlimited).values.count, 2000)
    let tries = Deferred { Fail<Int, Boom>(error: depths.note(Boom())) }.retry(2000)
    same(Probe(tries).completions, [.failure(Boom())])
    #expect(depths.spread < StackDepths.allowance)
  }
}

/// How far apart in the stack some calls were.
private struct StackDepths {
  /// A few dozen frames of a debug build, and far less than a frame for each value.
  static let allowance = 32_000

  private var (lowest, highest) = (Int.max, Int.min)

  var spread: Int { highest - lowest }

  mutating func note<Value>(_ value: Value) -> Value {
    var marker = 0
    let address = withUnsafeMutablePointer(to: &marker) { Int(bitPattern: $0) }
    (lowest, highest) = (min(lowest, address), max(highest, address))
    return value
  }
}
