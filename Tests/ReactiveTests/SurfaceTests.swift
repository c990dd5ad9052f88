import Reactive
import Testing

@Suite struct ReentrancyTests {
  @Test func whatASubscriberSendsComesAfterTheCurrentValueForAll() {
    let subject = CurrentValueSubject<Int, Never>(0)
    let probes = (0..<3).map { _ in Probe(subject, demand: .unlimited) }
    probes[1].onValue = { value in
      if value == 1 { subject.send(2) }
      same(subject.value, 2)
      return .none
    }
    subject.send(1)
    for probe in probes { same(probe.values, [0, 1, 2]) }
  }

  @Test func aSubjectThatFeedsItselfNeedsNoStack() {
    let subject = PassthroughSubject<Int, Never>()
    let probe = Probe(subject, demand: .max(1))
    probe.onValue = { value in
      if value < 50_000 { subject.send(value + 1) } else { subject.send(completion: .finished) }
      return .max(1)
    }
    subject.send(1)
    same(probe.values.count, 50_000)
    same(probe.isFinished, true)
  }
}

@Suite struct ObservableObjectTests {
  class Order: ObservableObject {
    @Published var items = 0
    @Published private(set) var price = 0

    init() { $items.map { $0 * 5 }.assign(to: &$price) }
  }

  final class GiftOrder: Order {
    @Published var card = ""
  }

  @Test func inheritedPropertiesAnnounceTheirChangesBeforeTheyHappen() {
    let order = GiftOrder()
    var seen: [String] = []
    let subscription = order.objectWillChange.sink { seen.append("\(order.items) \(order.price) \(order.card)") }
    order.card = "thanks"
    order.items = 2
    subscription.cancel()
    same(seen, ["0 0 ", "0 0 thanks", "0 0 thanks"])
    same(order.price, 10)
  }

  @Test func anObjectWithoutPublishedPropertiesKeepsItsPublisher() {
    final class Plain: ObservableObject {}
    for _ in 0..<200 {
      let object = Plain()
      let probe = Probe(object.objectWillChange, demand: .unlimited)
      Plain().objectWillChange.send()
      object.objectWillChange.send()
      same(probe.values.count, 1)
    }
  }

  @Test func anAssignmentEndsWithItsObject() {
    var isCancelled = false
    let source = PassthroughSubject<Int, Never>()
    do {
      let order = Order()
      source.handleEvents(receiveCancel: { isCancelled = true }).assign(to: &order.$items)
      source.send(3)
      same(order.price, 15)
    }
    same(isCancelled, true)
  }

  @Test func assigningToAnythingElseTrapsWithAMessage() async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      var target = AnyPublisher(Just(1))
      Just(2).assign(to: &target)
    }
    let words = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self).split(separator: " " as Character)
    same(words.contains("@Published"), true)
  }
}

@Suite struct ConnectableTests {
  @Test func aMulticastRunsFromConnectUntilCancel() {
    let source = PassthroughSubject<Int, Never>()
    let shared = source.multicast(subject: CurrentValueSubject(0))
    let early = Probe(shared, demand: .unlimited)
    source.send(1)
    let connection = shared.connect()
    source.send(2)
    let late = Probe(shared, demand: .unlimited)
    connection.cancel()
    source.send(3)
    same([early.values, late.values], [[0, 2], [2]])
  }

  @Test func aSecondPublisherOpensAndClosesTheWay() {
    expect("abcde", becomes: "--cd|") {
      $0.drop(untilOutputFrom: $1.play("--x")).prefix(untilOutputFrom: $1.play("----x"))
    }
    expect("abcde", becomes: "--|") { $0.drop(untilOutputFrom: $1.play("--|")) }
  }

  @Test func aRecordGivesItsValuesBeforeItsFailure() {
    let probe = Probe(Publishers.Record(output: [1, 2], completion: .failure(Boom())), demand: .max(1))
    probe.request(1)
    same(probe.values, [1, 2])
    same(probe.completions, [.failure(Boom())])
  }

  @Test func aRepeatedActionRunsUntilItIsCancelled() {
    let clock = VirtualScheduler()
    var times: [Int] = []
    let work = clock.schedule(after: clock.now.advanced(by: 1), interval: 2) { times.append(clock.now.unixSeconds) }
    clock.advance(by: .seconds(6))
    work.cancel()
    clock.advance(by: .seconds(6))
    same(times, [1, 3, 5])
  }
}

/// What compiled against the first release, and whose names the newer operators could have taken.
@Suite struct SourceCompatibilityTests {
  @Test func minAndMaxInsideAPublisherAreSwiftsOwn() {
    same(Probe([0, 5, 99].publisher.clamped(), demand: .unlimited).values, [1, 5, 9])
  }

  @Test func anEmptyArrayIsPrependedAsAValue() {
    same(Probe(Just([1]).prepend([]), demand: .unlimited).values, [[], [1]])
  }

  @Test func zeroIsADuration() {
    expect("a|", becomes: "a|") { $0.delay(for: .zero, scheduler: $1) }
  }
}

extension Publisher where Output == Int {
  fileprivate func clamped() -> AnyPublisher<Int, Failure> { map { min(max($0, 1, -4), 9) } }
}
