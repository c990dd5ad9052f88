import Platform
import Testing

@testable import Reactive

@Suite struct SchedulerTests {
  @Test func alarmsRunInOrderAtTheirOwnMoment() {
    let clock = VirtualScheduler(now: Instant(unixSeconds: 100))
    var log: [String] = []
    for (name, delay) in [("c", 5), ("a", 2), ("b", 2), ("late", 6)] {
      clock.after(.seconds(delay)) { log.append("\(name) \(clock.now.unixSeconds)") }
    }
    clock.soon { log.append("now") }
    clock.advance(to: Instant(unixSeconds: 105))
    same(log, ["now", "a 102", "b 102", "c 105"])
  }

  @Test func anAlarmThatIsDueCanStillBeCancelled() {
    let clock = VirtualScheduler()
    var second: Alarm?
    var hasRun = false
    clock.after(.seconds(1)) { second?.cancel() }
    second = clock.after(.seconds(1)) { hasRun = true }
    clock.advance(by: .seconds(1))
    same(hasRun, false)
  }

  @Test func cancelledAlarmsDoNotPileUp() {
    var agenda = Agenda()
    for _ in 0..<1000 { _ = agenda.cancel(agenda.add({}, after: .seconds(60), uptime: .zero)) }
    #expect(agenda.timetableSize < 100)
  }

  @Test func aThreadRunsActionsInOrderThenAlarmsAndStops() {
    let thread = ThreadScheduler(name: "test")
    let log = Locked<[Int]>([])
    thread.schedule(after: .seconds(Int.max)) { log.withLock { $0.append(-1) } }
    for number in 0..<500 { thread.schedule { log.withLock { $0.append(number) } } }
    thread.schedule(after: .milliseconds(2)) {
      thread.schedule { log.withLock { $0.append(500) } }
      thread.stop()
    }
    same(thread.join(atMost: .seconds(60)), true)
    same(log.current, Array(0...500))
  }

  @Test func instantsSaturateAndRoundDown() {
    same(Instant(unixSeconds: .max), .distantFuture)
    same(Instant(unixSeconds: 1) + .seconds(Int.max), .distantFuture)
    same(Instant(unixSeconds: -5) - .seconds(Int.max), .distantPast)
    same(Instant(unixMicroseconds: -1).iso8601Milliseconds, "1969-12-31T23:59:59.999Z")
    same(Instant.distantFuture.iso8601, "9999-12-31T23:59:59Z")
    same([Duration.seconds(5400), .milliseconds(250), .zero].map(\.readable), ["1h30m", "250ms", "0s"])
  }
}

@Suite struct CrossingTests {
  @Test func valuesCrossThreadsInOrderAndEndWithTheFailure() async {
    let (near, far) = (ThreadScheduler(name: "near"), ThreadScheduler(name: "far"))
    defer { for thread in [near, far] { thread.stop() } }
    let source = (0..<300).publisher.setFailureType(to: Boom.self).append(Fail(error: Boom()))
    var received: [Int] = []
    do throws(Boom) {
      for try await value in source.subscribe(on: far).receive(on: near).subscribe(on: near).values {
        received.append(value)
      }
      Issue.record("the failure was lost")
    } catch {}
    same(received, Array(0..<300))
  }

  @Test(.timeLimit(.minutes(1))) func leavingTheLoopCancelsTheUpstream() async {
    let thread = ThreadScheduler(name: "test")
    defer { thread.stop() }
    let (cancels, cancelled) = AsyncStream.makeStream(of: Void.self)
    let values = (0...).publisher.handleEvents(receiveCancel: { cancelled.yield() }).subscribe(on: thread).values
    same(await values.first { $0 == 3 }, 3)
    same(await cancels.first { true } != nil, true)
  }

  @Test(.timeLimit(.minutes(1))) func cancellingTheReaderCancelsAnAsyncRequest() async {
    let thread = ThreadScheduler(name: "test")
    defer { thread.stop() }
    let (events, note) = AsyncStream.makeStream(of: String.self)
    let request = Request<Int, Never>(on: thread) {
      note.yield("started")
      try? await Task.sleep(for: .seconds(600))
      note.yield(Task.isCancelled ? "cancelled" : "done")
      return 1
    }
    let values = request.subscribe(on: thread).values
    let reader = Task { await values.first { _ in true } }
    var log = events.makeAsyncIterator()
    same(await log.next(), "started")
    reader.cancel()
    same(await log.next(), "cancelled")
    same(await reader.value, nil)
  }

  @Test func anAsyncSequenceIsReadOnlyAsFarAsDemanded() async {
    let thread = ThreadScheduler(name: "test")
    defer { thread.stop() }
    let reads = Locked(0)
    let counting = AsyncStream {
      reads.withLock { count -> Int? in
        count += 1
        return count
      }
    }
    let values = counting.publisher(on: thread).prefix(3).collect().subscribe(on: thread).values
    same(await values.first { _ in true }, [1, 2, 3])
    same(reads.current, 3)
  }
}
