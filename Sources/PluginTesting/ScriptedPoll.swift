import Glibc
import Platform

/// One subscription to a plugin, which plays both the engine and the service.
final class ScriptedPoll: Subscriber {
  private(set) var outcome = PollOutcome()
  /// Requests that have been neither answered nor cancelled.
  private(set) var openRequests = Set<Int>()
  /// Whether more pages came than were asked for, or anything came after the end.
  private(set) var isOverrun = false

  private let scheduler: VirtualScheduler
  private let replies: [ScriptedReply]
  private var subscription: (any Subscription)?
  private var demand = 0
  private var isCancelled = false

  /// Time-outs fall at this time or later, and must not fire while another thread is still at work.
  private static let timeout = Duration.seconds(30)
  /// How long, in real time, work on another thread may stay silent.
  private static let patience = Duration.seconds(10)

  init(_ tester: PluginTester, replies: [ScriptedReply]) {
    scheduler = VirtualScheduler(now: tester.now)
    self.replies = replies
    let http = HTTPClient { [weak self] request, answer in self?.send(request, answer) ?? AnyCancellable {} }
    var context = PollContext(http: http, scheduler: scheduler, feed: "feed", now: tester.now)
    context.cursor = tester.cursor
    context.position = tester.position
    context.timeout = Self.timeout
    context.folder = tester.folder
    context.cacheFolder = tester.cacheFolder
    do {
      let input = try tester.input()
      context.scope = input.scope
      try tester.plugin.make(input).pages(in: context).subscribe(self)
    } catch {
      outcome.completion = .failure(FetchError(.expression, error.description))
    }
  }

  /// Runs, asking for a page whenever the last has come, until the poll ends or `isFarEnough`.
  func run(until isFarEnough: () -> Bool) {
    var lastStep = SystemClock.monotonic.now
    while outcome.completion == nil, !isFarEnough(), SystemClock.monotonic.now - lastStep < Self.patience {
      if demand == 0 {
        demand = 1
        subscription?.request(.max(1))
      } else if !step() {
        usleep(500)
        continue
      }
      lastStep = SystemClock.monotonic.now
    }
  }

  func runToEnd() {
    run { false }
    cancel()
  }

  /// Lets all that is under way happen, without asking for anything.
  func settle() { while step() {} }

  func cancel() {
    isCancelled = true
    subscription.take()?.cancel()
    scheduler.runUntilIdle()
  }

  private func step() -> Bool {
    if scheduler.runNext() { return true }
    guard let wait = scheduler.timeToNextAlarm, !openRequests.isEmpty || scheduler.uptime + wait < Self.timeout
    else { return false }
    scheduler.advance(by: wait)
    return true
  }

  private func send(_ request: HTTPRequest, _ answer: @escaping (Result<HTTPReply, FetchError>) -> Void)
    -> AnyCancellable
  {
    let number = outcome.requests.count
    outcome.requests.append(request)
    openRequests.insert(number)
    let missing = ScriptedReply(failure: FetchError(.network, "the test has no reply for request \(number + 1)"))
    let reply = number < replies.count ? replies[number] : missing
    // Never at once, so that a test can cancel while the request is under way.
    let alarm = scheduler.after(max(reply.delay, .microseconds(1))) { [self] in
      openRequests.remove(number)
      answer(reply.answer(to: request))
    }
    return AnyCancellable { [weak self] in
      self?.openRequests.remove(number)
      alarm.cancel()
    }
  }

  func receive(subscription: any Subscription) { self.subscription = subscription }

  func receive(_ page: Page) -> Demand {
    if demand == 0 || isCancelled || outcome.completion != nil { isOverrun = true }
    demand = 0
    outcome.pages.append(page)
    return .none
  }

  func receive(completion: Completion<FetchError>) {
    if isCancelled || outcome.completion != nil { isOverrun = true } else { outcome.completion = completion }
  }
}
