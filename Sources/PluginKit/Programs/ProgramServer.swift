import Platform

/// Runs a Swift plugin for the messages of the scheduler, inside a program of its own.
///
/// The protocol has one question at a time, so the requests that a plugin makes side by side wait in a queue.
package final class ProgramServer: Subscriber {
  private final class Question {
    let message: ProgramMessage
    /// Nil for the last message of a poll, which gets no answer, and for a request that was cancelled.
    var onAnswer: ((HostMessage) -> Void)?

    init(_ message: ProgramMessage, onAnswer: ((HostMessage) -> Void)? = nil) {
      self.message = message
      self.onAnswer = onAnswer
    }
  }

  private let plugin: PluginType
  private let scheduler: any Scheduler
  private let send: (ProgramMessage) -> Void
  private var subscription: (any Subscription)?
  private var isIncremental = false
  private var unsent = Deque<Question>()
  private var unanswered: Question?

  /// Every method is called on `scheduler`, and so is `send`.
  package init(_ plugin: PluginType, on scheduler: any Scheduler, send: @escaping (ProgramMessage) -> Void) {
    self.plugin = plugin
    self.scheduler = scheduler
    self.send = send
  }

  package func receive(_ message: HostMessage) {
    if case .poll(let order) = message { return start(order) }
    unanswered.take()?.onAnswer?(message)
    sendNext()
  }

  package func cancel() { subscription.take()?.cancel() }

  private func start(_ order: HostMessage.PollOrder) {
    var context = PollContext(
      http: HTTPClient { [self] request, answer in ask(request, then: answer) }, scheduler: scheduler, feed: order.feed,
      now: order.now)
    context.cursor = order.cursor
    context.position = order.position
    context.timeout = order.timeout
    context.cacheFolder = order.cacheFolder
    do {
      let options = try PluginManifest.setting(of: order.options, for: plugin.options)
      let source = try plugin.make(OptionInput(options, scope: context.scope))
      isIncremental = source.behavior.isIncremental
      source.pages(in: context).subscribe(self)
    } catch {
      enqueue(Question(.fail(FetchError(.plugin, "the options are wrong: \(error)"))))
    }
  }

  private func ask(_ request: HTTPRequest, then answer: @escaping (Result<HTTPReply, FetchError>) -> Void)
    -> any Cancellable
  {
    let question = Question(.request(request)) { message in
      if case .reply(let reply) = message { answer(.success(reply)) }
      if case .failure(let error) = message { answer(.failure(error)) }
    }
    enqueue(question)
    return AnyCancellable { question.onAnswer = nil }
  }

  private func enqueue(_ question: Question) {
    unsent.append(question)
    sendNext()
  }

  private func sendNext() {
    while unanswered == nil, let question = unsent.popFirst() {
      if case .request = question.message, question.onAnswer == nil { continue }
      if question.onAnswer != nil { unanswered = question }
      send(question.message)
    }
  }

  // MARK: Pages

  package func receive(subscription: any Subscription) {
    self.subscription = subscription
    subscription.request(.max(1))
  }

  package func receive(_ page: Page) -> Demand {
    var page = page
    if isIncremental { page.isListCutShort = true }
    enqueue(Question(.page(page)) { [self] _ in subscription?.request(.max(1)) })
    return .none
  }

  package func receive(completion: Completion<FetchError>) {
    subscription = nil
    if case .failure(let error) = completion { enqueue(Question(.fail(error))) } else { enqueue(Question(.done)) }
  }
}
