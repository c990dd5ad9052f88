import Platform
import Reactive
import Testing

/// Runs each job on a thread of its own, and returns when all have ended.
private func together(_ count: Int, _ job: @escaping (Int) -> Void) {
  let job = Unchecked(job)
  let threads = (0..<count).map { number in SystemThread(name: "test") { job.value(number) } }
  for thread in threads { same(thread.join(atMost: .seconds(120)), true) }
}

/// Something that one thread waits for and another makes happen.
private struct Signal: Sendable {
  private let isRaised = Locked(false)

  func raise() { isRaised.withLock { $0 = true } }
  func wait() { same(isRaised.wait(atMost: .seconds(60)) { $0 ? true : nil }, true) }
}

// The closures here use plain variables, so the thread sanitizer reports any two calls that overlap.
@Suite struct ThreadTests {
  @Test func everySubscriberGetsAllSendersValuesInOneOrder() {
    let subject = PassthroughSubject<Int, Never>()
    let probes = (0..<2).map { _ in Probe(subject.map { $0 }, demand: .unlimited) }
    together(4) { sender in for step in 0..<1000 { subject.send(step * 4 + sender) } }
    same(probes[0].values, probes[1].values)
    for sender in 0..<4 { same(probes[0].values.filter { $0 % 4 == sender }, (0..<1000).map { $0 * 4 + sender }) }
  }

  @Test func joinsTakeValuesFromSeveralThreads() {
    let subjects = (0..<2).map { _ in PassthroughSubject<Int, Never>() }
    let merged = Probe(subjects[0].merge(with: subjects[1]).count(), demand: .unlimited)
    let flattened = Probe(subjects.publisher.flatMap { $0 }.count(), demand: .unlimited)
    let zipped = Probe(subjects[0].zip(subjects[1]).filter(==).count(), demand: .unlimited)
    let latest = Probe(subjects[0].combineLatest(subjects[1], +).last(), demand: .unlimited)
    together(2) { side in
      for value in 1...1000 { subjects[side].send(value) }
      subjects[side].send(completion: .finished)
    }
    same([merged, flattened, zipped, latest].flatMap(\.values), [2000, 2000, 1000, 2000])
  }

  @Test func aPromiseMayRaceWithItsSubscription() {
    var promises: [Future<Int, Never>.Promise] = []
    let futures = (0..<300).map { _ in Future<Int, Never> { promises.append($0) } }
    var probe: Probe<Int, Never>?
    together(3) { number in
      guard number > 0 else {
        probe = Probe(Publishers.MergeMany(futures), demand: .unlimited)
        return
      }
      for (index, promise) in promises.enumerated() { promise(.success(index)) }
    }
    same(probe?.values.sorted(), Array(0..<300))
  }

  @Test func aLateSubscriberOfAPropertyMissesNothingAfterItsFirstValue() {
    final class Counter: ObservableObject {
      @Published var count = 0
    }
    let counter = Counter()
    var probes: [Probe<Int, Never>] = []
    together(3) { number in
      switch number {
      case 0: for count in 1...500 { counter.count = count }
      case 1: for _ in 0..<20 { probes.append(Probe(counter.$count, demand: .unlimited)) }
      default: for _ in 0..<200 { counter.$count.sink { _ in _ = counter.count }.cancel() }
      }
    }
    for probe in probes { same(probe.values, Array((probe.values.first ?? 0)...500)) }
  }

  @Test func requestAndCancelDoNotWaitForABusySubscriber() {
    let subject = PassthroughSubject<Int, Never>()
    let (isBusy, mayGoOn) = (Signal(), Signal())
    let probe = Probe(subject.map { $0 }, demand: .max(1))
    probe.onValue = { _ in
      isBusy.raise()
      mayGoOn.wait()
      return .none
    }
    together(2) { number in
      guard number == 1 else { return [1, 2].forEach(subject.send) }
      isBusy.wait()
      probe.request(5)
      probe.cancel()
      mayGoOn.raise()
    }
    same(probe.values, [1])
  }

  @Test func anEndlessSequenceOnASchedulerCanBeCancelled() {
    let thread = ThreadScheduler(name: "test")
    let hasBegun = Signal()
    let subscription = (0...).publisher.subscribe(on: thread).sink { _ in hasBegun.raise() }
    hasBegun.wait()
    subscription.cancel()
    thread.stop()
    same(thread.join(atMost: .seconds(60)), true)
  }

  @Test func chainsThatFeedEachOtherDoNotDeadlock() {
    let subjects = (0..<2).map { _ in PassthroughSubject<Int, Never>() }
    let isInside = [Signal(), Signal()]
    let probes = subjects.map { Probe($0, demand: .unlimited) }
    for side in 0..<2 {
      probes[side].onValue = { value in
        guard value == 1 else { return .none }
        isInside[side].raise()
        isInside[1 - side].wait()
        subjects[1 - side].send(2)
        return .none
      }
    }
    together(2) { subjects[$0].send(1) }
    same(probes.map(\.values), [[1, 2], [1, 2]])
  }

  @Test func aPublisherWithALockOfItsOwnCanBeCancelledWhileItEmits() {
    final class Locking: Publisher, Subscription {
      typealias Output = Int
      typealias Failure = Never

      let subscriber = Locked<(any Subscriber<Int, Never>)?>(nil)
      let isEmitting = Signal()
      let isCancelling = Signal()

      func receive(subscriber: some Subscriber<Int, Never>) {
        self.subscriber.withLock { $0 = subscriber }
        subscriber.receive(subscription: self)
      }

      func emit() {
        subscriber.withLock { subscriber in
          isEmitting.raise()
          isCancelling.wait()
          _ = subscriber?.receive(1)
        }
      }

      func request(_ demand: Demand) {}

      func cancel() {
        isCancelling.raise()
        subscriber.withLock { $0 = nil }
      }
    }
    let source = Locking()
    let probe = Probe(source.map { $0 }, demand: .unlimited)
    together(2) { number in
      guard number == 1 else { return source.emit() }
      source.isEmitting.wait()
      probe.cancel()
    }
    same(probe.values, [])
  }

  @Test func sharedSubscriptionsComeAndGoOnAnyThread() {
    let open = Locked(0)
    let source = PassthroughSubject<Int, Never>()
    let counted = source.handleEvents(
      receiveSubscription: { _ in open.withLock { $0 += 1 } }, receiveCancel: { open.withLock { $0 -= 1 } })
    let shared = [counted.share(), AnyPublisher(counted.makeConnectable().autoconnect())]
    together(5) { number in
      for value in 0..<300 {
        if number == 4 { source.send(value) } else { shared[number % 2].sink { _ in }.cancel() }
      }
    }
    same(open.current, 0)
  }

  @Test func anOperatorOfTimeEmitsOnItsScheduler() {
    let thread = ThreadScheduler(name: "test")
    defer { thread.stop() }
    let subject = PassthroughSubject<Int, Never>()
    let hasEnded = Signal()
    var places: [Bool] = []
    let subscription = subject.throttle(for: 600, scheduler: thread).timeout(600, scheduler: thread).sink { _ in
      hasEnded.raise()
    } receiveValue: { _ in
      places.append(thread.isCurrent)
    }
    together(2) { _ in for value in 0..<100 { subject.send(value) } }
    subject.send(completion: .finished)
    hasEnded.wait()
    subscription.cancel()
    same(places, [true, true])
  }

  @Test func aFutureCanBeAwaited() async {
    let thread = ThreadScheduler(name: "test")
    defer { thread.stop() }
    let future = Future<Int, Never> { promise in thread.schedule(options: nil) { promise(.success(3)) } }
    same(await future.value, 3)
    await #expect(throws: Boom()) { try await Future<Int, Boom> { $0(.failure(Boom())) }.value }
  }
}
