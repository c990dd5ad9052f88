import Platform
import PluginKit

/// What a poll that runs on a thread of its own may use. Such a poll is a plain function, which waits for a program.
package final class BlockingPoll: Sendable {
  private struct State {
    var isCancelled = false
    var onCancel: (@Sendable () -> Void)?
    var isPageWanted = false
    var reply: Result<HTTPReply, FetchError>?
  }

  /// It ends the function, and is reported to nobody.
  private static let cancelled = FetchError(.plugin, "the poll was cancelled")

  private let run: Confined<ThreadRun>
  private let state = Locked(State())

  fileprivate init(_ run: Confined<ThreadRun>) { self.run = run }

  /// A poll that runs `body` on a new thread at the first demand.
  package static func pages(in context: PollContext, _ body: @escaping Body) -> AnyPublisher<Page, FetchError> {
    ThreadPages(context: context, body: body).eraseToAnyPublisher()
  }

  package typealias Body = @Sendable (BlockingPoll) throws(FetchError) -> Void

  /// Hands over a page, and returns when another is wanted. It throws if the poll is cancelled.
  package func emit(_ page: Page) throws(FetchError) {
    run.send { $0.deliver(page) }
    _ = try wait { exchange(&$0.isPageWanted, with: false) ? true : nil }
  }

  /// Sends a request through the gate. It throws only if the poll is cancelled.
  package func send(_ request: HTTPRequest) throws(FetchError) -> Result<HTTPReply, FetchError> {
    run.send { $0.send(request) }
    return try wait { $0.reply.take() }
  }

  /// Sets what ends the function's own waiting, in place of the last such action. It may run on any thread, and does
  /// so at once if the poll is cancelled already.
  package func onCancel(_ action: (@Sendable () -> Void)?) {
    state.withLock { state in
      if state.isCancelled { action?() } else { state.onCancel = action }
    }
  }

  private func wait<Value>(for take: (inout State) -> Value?) throws(FetchError) -> Value {
    let result = state.wait { state -> Result<Value, FetchError>? in
      state.isCancelled ? .failure(Self.cancelled) : take(&state).map { .success($0) }
    }
    return try (result ?? .failure(Self.cancelled)).get()
  }

  fileprivate func askForPage() { state.withLock { $0.isPageWanted = true } }

  fileprivate func answer(_ reply: Result<HTTPReply, FetchError>) { state.withLock { $0.reply = reply } }

  fileprivate func cancel() {
    state.withLock { state in
      state.isCancelled = true
      state.onCancel.take()?()
    }
  }
}

private struct ThreadPages: Publisher {
  typealias Output = Page
  typealias Failure = FetchError

  let context: PollContext
  let body: BlockingPoll.Body

  func receive(subscriber: some Subscriber<Page, FetchError>) {
    subscriber.receive(subscription: ThreadRun(of: self, for: subscriber))
  }
}

/// The half of a `BlockingPoll` that lives on the poll's scheduler.
private final class ThreadRun: Subscription {
  private let pages: ThreadPages
  /// Both are nil once the poll is over, and `poll` also before it has begun.
  private var subscriber: (any Subscriber<Page, FetchError>)?
  private var poll: BlockingPoll?
  private var demand = Demand.none
  /// Whether the thread waits in `emit`.
  private var isPaused = false
  private var openRequest: AnyCancellable?

  init(of pages: ThreadPages, for subscriber: any Subscriber<Page, FetchError>) {
    self.pages = pages
    self.subscriber = subscriber
  }

  func request(_ more: Demand) {
    demand += more
    guard subscriber != nil, demand > .none else { return }
    guard let poll else { return start() }
    if exchange(&isPaused, with: false) { poll.askForPage() }
  }

  func cancel() {
    subscriber = nil
    openRequest.take()?.cancel()
    poll.take()?.cancel()
  }

  func deliver(_ page: Page) {
    demand -= .max(1)
    isPaused = true
    request(subscriber?.receive(page) ?? .none)
  }

  func send(_ request: HTTPRequest) {
    guard let poll else { return }
    openRequest = pages.context.http.send(request).sink { completion in
      if case .failure(let error) = completion { poll.answer(.failure(error)) }
    } receiveValue: {
      poll.answer(.success($0))
    }
  }

  private func start() {
    let run = Confined(self, to: pages.context.scheduler)
    let poll = BlockingPoll(run)
    self.poll = poll
    do throws(SystemError) {
      try SystemThread(name: "program", stackSize: SystemThread.stackSize) { [body = pages.body] in
        do throws(FetchError) {
          try body(poll)
          run.send { $0.end(.finished) }
        } catch {
          run.send { $0.end(.failure(error)) }
        }
      }
    } catch {
      end(.failure(FetchError(.limit, error.description)))
    }
  }

  private func end(_ completion: Completion<FetchError>) {
    let last = subscriber
    cancel()
    last?.receive(completion: completion)
  }
}
