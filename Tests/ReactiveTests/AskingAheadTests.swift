import Reactive
import Testing

/// `flatMap` and the folds ask for values before their subscriber does.
@Suite struct AskingAheadTests {
  @Test func aFoldSeesWhatIsSentBeforeItsResultIsDemanded() {
    let subject = PassthroughSubject<Int, Never>()
    let probes = [subject.reduce(0, +), subject.count(), subject.max(), subject.last()].map { Probe($0) }
    for value in [4, 7, 1] { subject.send(value) }
    subject.send(completion: .finished)
    same(probes.flatMap(\.values), [])
    for probe in probes { probe.request(1) }
    same(probes.flatMap(\.values), [12, 3, 7, 1])
  }

  @Test func flatMapHoldsOneValueOfEachInnerPublisher() {
    let inner = (0..<2).map { _ in PassthroughSubject<Int, Never>() }
    let probe = Probe(inner.publisher.flatMap { $0 })
    for value in 0..<4 { inner[value % 2].send(value) }
    probe.request(9)
    same(probe.values, [0, 1])
  }

  @Test func anInnerPublisherCountsUntilItsValueIsTaken() {
    var made = 0
    let probe = Probe(
      (0...).publisher.flatMap(maxPublishers: .max(2)) { (number: Int) in
        made += 1
        return Just(number)
      })
    same(made, 2)
    probe.request(3)
    same(probe.values, [0, 1, 2])
    same(made, 5)
  }

  @Test(arguments: 0..<5) func aRequestWaitsForTheEndOfTheChain(route: Int) {
    let clock = VirtualScheduler()
    var started = 0
    let request = Request<Int, Never> { fulfil in
      started += 1
      fulfil(.success(started))
      return AnyCancellable {}
    }
    let source = AnyPublisher(request)
    let routes = [
      source, source.receive(on: clock), AnyPublisher(source.subscribe(on: clock)), source.share(),
      source.delay(for: 1, scheduler: clock),
    ]
    let probe = Probe(Just(0).flatMap { _ in routes[route] }.collect())
    clock.advance(by: .ticks(5))
    same(started, 0)
    probe.request(1)
    clock.advance(by: .ticks(5))
    same(probe.values, [[1]])
  }

  @Test func pagesBehindFlatMapAreReadOnlyAsTheyAreWanted() {
    var asked = 0
    let pages = LongPoll { (_: Int?) -> Just<Int> in
      asked += 1
      return Just(asked)
    }
    let probe = Probe(pages.flatMap { Just($0) })
    same(asked, 0)
    probe.request(2)
    same(probe.values, [1, 2])
    same(asked, 2)
  }

  @Test func aCostlySubscriptionWaitsAsARequestDoes() {
    final class Pages: Publisher, CostlySubscription {
      typealias Output = Int
      typealias Failure = Never

      var subscriber: (any Subscriber<Int, Never>)?
      var requests: [Demand] = []

      func receive(subscriber: some Subscriber<Int, Never>) {
        self.subscriber = subscriber
        subscriber.receive(subscription: self)
      }

      func request(_ demand: Demand) {
        requests.append(demand)
        _ = subscriber?.receive(requests.count)
      }

      func cancel() { subscriber = nil }
    }
    let pages = Pages()
    let probe = Probe(pages.flatMap { Just($0) })
    same(pages.requests, [])
    probe.request(2)
    same(pages.requests, [.max(1), .max(1)])
    same(probe.values, [1, 2])
  }

  @Test func aBufferFillsWithoutDemandAtTheEnd() {
    var started = false
    let request = Request<Int, Never> { _ in
      started = true
      return AnyCancellable {}
    }
    Probe(request.buffer(size: 1, prefetch: .keepFull, whenFull: .dropNewest)).cancel()
    same(started, true)
  }

  @Test func zipEndsAnEndlessSecondSequence() {
    same(Probe(["a", "b"].publisher.zip((1...).publisher) { "\($0)\($1)" }, demand: .unlimited).values, ["a1", "b2"])
  }
}
