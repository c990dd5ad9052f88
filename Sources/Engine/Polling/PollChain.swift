import Configuration
import Expressions

/// The worker's half of a poll: it makes the plugin, subscribes to its pages, and keeps its one request conditional.
final class PollChain: Subscriber {
  private let order: PollJob
  private let worker: any Scheduler
  private let secrets: Secrets
  /// Nil once the poll has ended.
  private var poll: Confined<Poll>?
  private var subscription: (any Subscription)?
  private var recordBuilder: RecordBuilder?
  private var policy: RequestPolicy
  private var choosesItsOrigin = false
  private var waiting: [Int: (Result<HTTPReply, FetchError>) -> Void] = [:]
  /// Held for a moment, so that a last page and the end reach the engine as one event.
  private var unsent: [PollEvent] = []
  private var end: PollEnd
  /// The identity of the first request, if it may be conditional.
  private var firstRequest: UInt64?
  private var newValidators: Validators?
  private var newCursor: JSON?
  private var newPosition: JSON?

  init(_ order: PollJob, on worker: any Scheduler, secrets: Secrets) {
    (self.order, self.worker, self.secrets) = (order, worker, secrets)
    end = PollEnd(outcome: .complete, memory: order.memory)
    policy = RequestPolicy(
      sender: order.each.map { "\(order.name)[\($0.key)]" } ?? order.name, plugin: order.source.name)
    (policy.timeout, policy.retry) = (order.source.timeout, order.source.retry)
  }

  func start(for poll: Confined<Poll>, limits: Limits, cacheFolder: String) {
    self.poll = poll
    let client = HTTPClient { [weak self] request, answer in self?.send(request, then: answer) ?? AnyCancellable {} }
    var context = PollContext(http: client, scheduler: worker, feed: order.name, now: order.began)
    (context.folder, context.cacheFolder) = (order.source.folder, cacheFolder)
    (context.timeout, context.limits) = (order.source.timeout, limits)
    context.wantsRaw = order.addsRaw
    var scope = order.configuredScope
    let origins = order.source.namedOrigins(in: scope)
    (policy.namedOrigins, choosesItsOrigin) = (origins?.map(\.origin) ?? [], origins == nil)
    if order.keepsCursor {
      (context.cursor, context.position) = (
        secrets.unsealed(order.memory.cursor), secrets.unsealed(order.memory.position)
      )
    }
    if !context.cursor.isNull { scope.variables["cursor"] = context.cursor }
    if let time = order.memory.lastSuccess { scope.variables["lastSuccess"] = .string(time.iso8601) }
    do {
      let input = try order.source.input(record: order.parent?.json ?? .null, scope: scope)
      context.scope = input.scope
      recordBuilder = RecordBuilder(order: order, scope: input.scope, secrets: secrets)
      let plugin = if let shared = order.plugin { shared } else { try order.source.plugin.make(input) }
      plugin.pages(in: context).subscribe(self)
    } catch {
      finish(.failed(FetchError(.expression, error.description)))
    }
  }

  func askForPage() { subscription?.request(.max(1)) }

  func cancel() {
    (poll, waiting, unsent) = (nil, [:], [])
    subscription.take()?.cancel()
  }

  // MARK: Pages

  func receive(subscription: any Subscription) {
    self.subscription = subscription
    askForPage()
  }

  func receive(_ page: Page) -> Demand {
    guard poll != nil, let recordBuilder else { return .none }
    (newCursor, newPosition) = (page.cursor ?? newCursor, page.position)
    unsent.append(.page(recordBuilder.sight(page, at: worker.now)))
    worker.soon { self.flush() }
    return .none
  }

  func receive(completion: Completion<FetchError>) {
    if case .failure(let error) = completion { return finish(.failed(error)) }
    if !order.keepsCursor { end.memory.cursor = .null }
    end.memory.cursorFingerprint = order.source.cursorFingerprint.low
    end.memory.position = secrets.sealed(newPosition ?? .null)
    let isWholeList = order.memory.position.isNull && end.memory.position.isNull
    end.memory.validators = end.requests == 1 && isWholeList ? newValidators?.without(secrets) : nil
    guard end.memory.position.isNull else { return finish(.unfinished) }
    if let newCursor, !newCursor.isNull { end.memory.cursor = secrets.sealed(newCursor) }
    end.memory.lastSuccess = order.began
    finish(.complete)
  }

  private func finish(_ outcome: PollEnd.Outcome) {
    end.outcome = outcome
    unsent.append(.end(end))
    flush()
    cancel()
  }

  func flush() {
    guard !unsent.isEmpty else { return }
    poll?.send { [unsent] in $0.receive(unsent) }
    unsent = []
  }

  // MARK: Requests

  private func send(_ request: HTTPRequest, then answer: @escaping (Result<HTTPReply, FetchError>) -> Void)
    -> AnyCancellable
  {
    end.requests += 1
    let number = end.requests
    waiting[number] = answer
    let request = number == 1 ? first(request) : request
    poll?.send { [policy] in $0.send(request, policy: policy, number: number) }
    return AnyCancellable { [weak self] in
      guard let self, waiting.removeValue(forKey: number) != nil else { return }
      poll?.send { $0.cancelRequest(number) }
    }
  }

  private func first(_ request: HTTPRequest) -> HTTPRequest {
    let address = WebAddress(request.url)
    end.host = address?.host
    if choosesItsOrigin, let address { policy.namedOrigins = [address.origin] }
    guard request.isConditional, let meaning = order.meaning else { return request }
    firstRequest = Validators.identity(of: request, meaning: meaning)
    var request = request
    oldValidators?.apply(to: &request)
    return request
  }

  private var oldValidators: Validators? { order.memory.validators.flatMap { $0.request == firstRequest ? $0 : nil } }

  func deliver(_ result: Result<HTTPReply, FetchError>, number: Int) {
    guard let answer = waiting.removeValue(forKey: number) else { return }
    guard end.requests == 1, let firstRequest, case .success(let reply) = result else { return answer(result) }
    if reply.status == 304, let oldValidators { return finishUnchanged(oldValidators.renewed(by: reply)) }
    if reply.isSuccess {
      let validators = Validators(request: firstRequest, reply: reply)
      guard validators.reply != oldValidators?.reply else { return finishUnchanged(validators) }
      newValidators = validators
    }
    answer(result)
  }

  private func finishUnchanged(_ validators: Validators) {
    (end.memory.validators, end.memory.lastSuccess) = (validators.without(secrets), order.began)
    finish(.unchanged)
  }
}
