import Foundation
import FoundationNetworking
import Platform
import ReactiveFoundation
import TestSupport
import Testing

extension Publisher {
  /// All the values, once the publisher has finished.
  func all() async throws -> [Output] {
    var all: [Output] = []
    for try await value in values { all.append(value) }
    return all
  }
}

/// Runs the body with a run loop that sleeps on a thread of its own.
func withRunLoop(_ body: (RunLoop) async throws -> Void) async rethrows {
  let made = Locked<Unchecked<RunLoop>?>(nil)
  let isDone = Locked(false)
  Thread.detachNewThread {
    RunLoop.current.add(Timer(timeInterval: 3600, repeats: true) { _ in }, forMode: .default)
    made.withLock { $0 = Unchecked(RunLoop.current) }
    while !isDone.current { _ = RunLoop.current.run(mode: .default, before: .distantFuture) }
  }
  guard let runLoop = made.wait(for: { $0 })?.value else { return }
  defer { runLoop.schedule { isDone.withLock { $0 = true } } }
  try await body(runLoop)
}

@Suite(.timeLimit(.minutes(10))) struct FoundationSchedulerTests {
  @Test func aConcurrentQueueKeepsTheOrder() async throws {
    for scheduler in [DispatchQueue.global(), OperationQueue()] as [any Scheduler] {
      var seen: [Int] = []
      let numbers = (0..<2000).publisher.subscribe(on: scheduler).receive(on: scheduler)
      #expect(try await numbers.map { seen.append($0) }.count().all() == [2000])
      #expect(seen == Array(0..<2000))
    }
  }

  @Test func operatorsOfTimeEmitOnTheirQueue() async throws {
    let key = DispatchSpecificKey<Bool>()
    let queue = DispatchQueue(label: "test")
    queue.setSpecific(key: key, value: true)
    let one = Just(1)
    let chains = [
      one.throttle(for: 60, scheduler: queue), one.debounce(for: 60, scheduler: queue),
      one.timeout(60, scheduler: queue), one.delay(for: .milliseconds(1), scheduler: queue),
      one.collect(.byTime(queue, 60)).map(\.count),
    ]
    for chain in chains { #expect(try await chain.map { _ in DispatchQueue.getSpecific(key: key) }.all() == [true]) }
  }

  @Test func optionsReachTheQueue() {
    let group = DispatchGroup()
    let queue = DispatchQueue(label: "test")
    queue.suspend()
    let subscription = Just(1).receive(on: queue, options: .init(group: group)).sink { _ in }
    #expect(group.wait(timeout: .now()) == .timedOut)
    queue.resume()
    group.wait()
    subscription.cancel()
  }

  @Test func aCancelledAlarmNeverRings() async throws {
    let queue = DispatchQueue(label: "test")
    let rung = Locked(false)
    queue.suspend()
    queue.schedule(after: .zero) { rung.withLock { $0 = true } }.cancel()
    queue.schedule(after: .seconds(Int.max)) {}.cancel()
    queue.resume()
    _ = try await Just(1).delay(for: 0.01, scheduler: queue).all()
    #expect(!rung.current)
  }

  @Test func aSleepingRunLoopIsWoken() async throws {
    try await withRunLoop { runLoop async throws in
      let places = (0..<50).publisher.receive(on: runLoop).map { _ in RunLoop.current === runLoop }
      #expect(try await places.all() == Array(repeating: true, count: 50))
      #expect(try await Just(1).delay(for: 0.01, scheduler: runLoop).all() == [1])
    }
  }

  @Test func aTimerTicksOnItsRunLoop() async throws {
    try await withRunLoop { runLoop async throws in
      let ticks = Timer.publish(every: 0.005, on: runLoop, in: .default).autoconnect()
      #expect(try await ticks.prefix(3).allSatisfy { _ in RunLoop.current === runLoop }.all() == [true])
    }
  }
}

@Suite(.timeLimit(.minutes(10))) struct FoundationPublisherTests {
  @Test func notificationsComeFromTheirSenderUntilCancelled() {
    final class Sender {}
    let center = NotificationCenter()
    let name = Notification.Name("edited")
    let senders = [Sender(), Sender()]
    var count = 0
    let subscription = center.publisher(for: name, object: senders[0]).sink { _ in count += 1 }
    for sender in senders { center.post(name: name, object: sender) }
    subscription.cancel()
    center.post(name: name, object: senders[0])
    #expect(count == 1)
  }

  @Test func valuesSurviveTheCoders() async throws {
    let json = Just(["a": 1]).encode(encoder: JSONEncoder()).decode(type: [String: Int].self, decoder: JSONDecoder())
    let list = json.encode(encoder: PropertyListEncoder())
    #expect(try await list.decode(type: [String: Int].self, decoder: PropertyListDecoder()).all() == [["a": 1]])
  }

  @Test func aDataTaskGivesAnyStatusAndFailsOnlyWithoutAReply() async throws {
    let server = try LoopbackServer()
    server.route("/missing") { _ in LoopbackServer.Reply("none", status: 404) }
    server.route("/dropped") { _ in .raw { _ in } }
    let session = URLSession(configuration: .ephemeral)
    let missing = session.dataTaskPublisher(for: try #require(URL(string: server.url + "/missing")))
    let reply = try #require(try await missing.all().first)
    #expect((reply.response as? HTTPURLResponse)?.statusCode == 404)
    #expect(reply.data == Data("none".utf8))
    let dropped = session.dataTaskPublisher(for: try #require(URL(string: server.url + "/dropped")))
    await #expect(throws: URLError.self) { _ = try await dropped.all() }
    #expect(server.requests.first?.path == "/missing")
  }
}
