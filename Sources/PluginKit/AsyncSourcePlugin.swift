/// A source written as an `async` function rather than as a chain of publishers.
public protocol AsyncSourcePlugin: SourcePlugin where Pages == AnyPublisher<Page, FetchError> {
  /// One poll. It runs on the poll's scheduler, which it must not block, and is cancelled as a task is.
  /// An error other than a `FetchError` gets the type `plugin`.
  func poll(_ poll: AsyncPoll) async throws
}

extension AsyncSourcePlugin {
  public func publisher(in context: PollContext) -> AnyPublisher<Page, FetchError> {
    TaskPages(context: context) { try await poll($0) }.eraseToAnyPublisher()
  }
}

/// What an `async` plugin may use during one poll.
public struct AsyncPoll: Sendable {
  /// The feed's name, or the stream's for a dependent call.
  public let feed: String
  /// When the poll began.
  public let now: Instant
  /// The `cursor` of the last complete poll; null at first.
  public let cursor: JSON
  /// The `position` at which the last poll stopped short; null if it reached the end.
  public let position: JSON
  fileprivate let task: Confined<PollTask>

  /// The reply, whatever its status, through the engine's budgets, retries and guards.
  public func send(_ request: HTTPRequest) async throws -> HTTPReply {
    try await withCheckedThrowingContinuation { waiter in task.send { $0.send(request, for: waiter) } }
  }

  /// Hands over a page, and returns when the engine is ready for another.
  public func emit(_ page: Page) async throws {
    try await withCheckedThrowingContinuation { waiter in task.send { $0.emit(page, for: waiter) } }
  }
}

private struct TaskPages: Publisher {
  typealias Output = Page
  typealias Failure = FetchError

  let context: PollContext
  let body: @Sendable (AsyncPoll) async throws -> Void

  func receive(subscriber: some Subscriber<Page, FetchError>) {
    subscriber.receive(subscription: PollTask(of: self, for: subscriber))
  }
}

/// A subscription that is a task: it starts at the first demand, and waits in `emit` for the next.
private final class PollTask: CostlySubscription {
  private let context: PollContext
  private let body: @Sendable (AsyncPoll) async throws -> Void
  private let executor: SchedulerExecutor
  private var task: Task<Void, Never>?
  /// Nil once the poll is over.
  private var subscriber: (any Subscriber<Page, FetchError>)?
  private var demand = Demand.none
  /// Calls of `emit` that wait for demand: with their page, if child tasks emitted more than was asked for.
  private var emitters: [(page: Page?, waiter: CheckedContinuation<Void, any Error>)] = []
  private var requests: [Int: (work: AnyCancellable?, waiter: CheckedContinuation<HTTPReply, any Error>)] = [:]
  private var requestCount = 0

  init(of pages: TaskPages, for subscriber: any Subscriber<Page, FetchError>) {
    context = pages.context
    body = pages.body
    self.subscriber = subscriber
    executor = SchedulerExecutor(pages.context.scheduler)
  }

  func request(_ more: Demand) {
    guard subscriber != nil, more > .none else { return }
    demand += more
    // Later, since this may be a call from inside a delivery.
    if task == nil { start() } else { context.scheduler.soon(deliver) }
  }

  func send(_ request: HTTPRequest, for waiter: CheckedContinuation<HTTPReply, any Error>) {
    guard subscriber != nil else { return waiter.resume(throwing: CancellationError()) }
    requestCount += 1
    let number = requestCount
    requests[number] = (nil, waiter)
    let work = context.http.send(request).sink { [self] completion in
      if case .failure(let error) = completion { requests.removeValue(forKey: number)?.waiter.resume(throwing: error) }
    } receiveValue: { [self] reply in
      requests.removeValue(forKey: number)?.waiter.resume(returning: reply)
    }
    requests[number]?.work = work
  }

  func emit(_ page: Page, for waiter: CheckedContinuation<Void, any Error>) {
    guard subscriber != nil else { return waiter.resume(throwing: CancellationError()) }
    emitters.append((page, waiter))
    deliver()
  }

  func cancel() {
    subscriber = nil
    task?.cancel()
    for request in requests.values {
      request.work?.cancel()
      request.waiter.resume(throwing: CancellationError())
    }
    for emitter in emitters { emitter.waiter.resume(throwing: CancellationError()) }
    requests = [:]
    emitters = []
  }

  private func start() {
    let poll = AsyncPoll(
      feed: context.feed, now: context.now, cursor: context.cursor, position: context.position,
      task: Confined(self, to: context.scheduler))
    task = Task(executorPreference: executor) { [body] in
      do {
        try await body(poll)
        poll.task.send { $0.end(.finished) }
      } catch {
        poll.task.send { $0.end(.failure(error as? FetchError ?? FetchError(.plugin, "\(error)"))) }
      }
    }
  }

  private func deliver() {
    while demand > .none, let place = emitters.firstIndex(where: { $0.page != nil }),
      let page = emitters[place].page.take()
    {
      demand -= .max(1)
      let more = subscriber?.receive(page) ?? .none
      demand += more
    }
    guard demand > .none else { return }
    for emitter in emitters { emitter.waiter.resume() }
    emitters = []
  }

  private func end(_ completion: Completion<FetchError>) {
    let subscriber = subscriber
    cancel()
    subscriber?.receive(completion: completion)
  }
}

/// Runs a task's steps on a scheduler, so that virtual time does not move while the task has work.
private final class SchedulerExecutor: TaskExecutor {
  private let scheduler: any Scheduler

  init(_ scheduler: any Scheduler) { self.scheduler = scheduler }

  func enqueue(_ job: consuming ExecutorJob) {
    let job = UnownedJob(job)
    scheduler.schedule { job.runSynchronously(on: self.asUnownedTaskExecutor()) }
  }
}
