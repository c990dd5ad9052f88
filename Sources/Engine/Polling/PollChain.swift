import Configuration
import Expressions

/// The worker's half of a poll. It makes the plugin, subscribes to its pages, and sends them to the engine as records.
///
/// It also passes the plugin's requests to the engine, adding validators to the first and cookies to the later ones.
final class PollChain: Subscriber {
  private typealias Answer = (Result<HTTPReply, FetchError>) -> Void

  private let job: PollJob
  private let worker: any Scheduler
  private let secrets: Secrets
  /// The engine's half. Nil once the poll has ended.
  private var poll: Confined<Poll>?
  private var subscription: (any Subscription)?
  private var recordBuilder: RecordBuilder?
  /// Events wait here for one turn, so that a last page and the end reach the engine together.
  private var unsentEvents: [PollEvent] = []
  private var end: PollEnd
  private var pageCount = 0
  private var newCursor: JSON?
  private var newPosition: JSON?

  private var policy: RequestPolicy
  /// Whether the plugin has no URL option. The origin of its first request then counts as named.
  private var choosesItsOrigin = false
  /// The requests that have no reply yet, by their numbers.
  private var openRequests: [Int: Answer] = [:]
  /// The identity of the first request, if it may be conditional.
  private var firstRequest: UInt64?
  private var newValidators: Validators?
  /// The latest reply without its body. Its cookies are read only if another request follows.
  private var lastReply: HTTPReply?

  init(_ job: PollJob, on worker: any Scheduler, secrets: Secrets) {
    self.job = job
    self.worker = worker
    self.secrets = secrets
    end = PollEnd(outcome: .complete, memory: job.memory)
    policy = RequestPolicy(sender: job.each.map { "\(job.name)[\($0.key)]" } ?? job.name, plugin: job.source.name)
    policy.feed = job.name
    policy.timeout = job.source.timeout
    policy.retry = job.source.retry
  }

  func start(for poll: Confined<Poll>, limits: Limits, cacheFolder: String) {
    self.poll = poll
    let client = HTTPClient { [weak self] request, answer in self?.send(request, then: answer) ?? AnyCancellable {} }
    var context = PollContext(http: client, scheduler: worker, feed: job.name, now: job.began)
    context.folder = job.source.folder
    context.cacheFolder = cacheFolder
    context.timeout = job.source.timeout
    context.limits = limits
    context.wantsRaw = job.addsRaw
    var scope = job.configuredScope
    let origins = job.source.namedOrigins(in: scope)
    policy.namedOrigins = origins?.map(\.origin) ?? []
    choosesItsOrigin = origins == nil
    if job.keepsCursor {
      context.cursor = secrets.unsealed(job.memory.cursor)
      context.position = secrets.unsealed(job.memory.position)
    }
    if !context.cursor.isNull { scope.variables["cursor"] = context.cursor }
    if let time = job.memory.lastSuccess { scope.variables["lastSuccess"] = .string(time.iso8601) }
    do {
      let input = try job.source.input(record: job.parent?.json ?? .null, scope: scope)
      context.scope = input.scope
      recordBuilder = RecordBuilder(job: job, scope: input.scope, secrets: secrets)
      let plugin = if let shared = job.plugin { shared } else { try job.source.plugin.make(input) }
      plugin.pages(in: context).subscribe(self)
    } catch {
      finish(.failed(FetchError(.expression, error.description)))
    }
  }

  func askForPage() { subscription?.request(.max(1)) }

  func cancel() {
    poll = nil
    openRequests = [:]
    unsentEvents = []
    subscription.take()?.cancel()
  }

  // MARK: Pages

  func receive(subscription: any Subscription) {
    self.subscription = subscription
    askForPage()
  }

  func receive(_ page: Page) -> Demand {
    guard poll != nil, let recordBuilder else { return .none }
    newCursor = page.cursor ?? newCursor
    newPosition = page.position
    pageCount += 1
    if page.isListCutShort { end.coverage = .partial }
    unsentEvents.append(.page(recordBuilder.records(from: page, at: worker.now)))
    worker.soon { self.flush() }
    return .none
  }

  func receive(completion: Completion<FetchError>) {
    if case .failure(let error) = completion { return finish(.failed(error)) }
    if !job.keepsCursor { end.memory.cursor = .null }
    end.memory.cursorFingerprint = job.source.cursorFingerprint.low
    end.memory.position = secrets.sealed(newPosition ?? .null)
    let isWholeList = job.memory.position.isNull && end.memory.position.isNull
    end.memory.validators = end.requests == 1 && isWholeList ? newValidators?.without(secrets) : nil
    guard end.memory.position.isNull else { return finish(.unfinished) }
    if let newCursor, !newCursor.isNull { end.memory.cursor = secrets.sealed(newCursor) }
    if end.coverage == .whole, pageCount > 1, end.requests > 1 { end.coverage = .paged }
    end.memory.lastSuccess = job.began
    finish(.complete)
  }

  private func finish(_ outcome: PollEnd.Outcome) {
    end.outcome = outcome
    unsentEvents.append(.end(end))
    flush()
    cancel()
  }

  func flush() {
    guard !unsentEvents.isEmpty else { return }
    poll?.send { [unsentEvents] in $0.receive(unsentEvents) }
    unsentEvents = []
  }

  // MARK: Requests

  private func send(_ request: HTTPRequest, then answer: @escaping Answer) -> AnyCancellable {
    end.requests += 1
    let number = end.requests
    openRequests[number] = answer
    var request = request
    if number == 1 { prepareFirst(&request) }
    if let lastReply { request.cookies = lastReply.cookies(at: worker.now) }
    poll?.send { [request, policy] in $0.send(request, policy: policy, number: number) }
    return AnyCancellable { [weak self] in
      guard let self, openRequests.removeValue(forKey: number) != nil else { return }
      poll?.send { $0.cancelRequest(number) }
    }
  }

  private func prepareFirst(_ request: inout HTTPRequest) {
    let address = WebAddress(request.url)
    end.host = address?.host
    if choosesItsOrigin, let address { policy.namedOrigins = [address.origin] }
    guard request.isConditional, let settings = job.meaning else { return }
    firstRequest = Validators.identity(of: request, settings: settings)
    oldValidators?.apply(to: &request, at: worker.now)
  }

  private var oldValidators: Validators? { job.memory.validators.flatMap { $0.request == firstRequest ? $0 : nil } }

  /// Gives the plugin a reply, unless the reply shows that nothing has changed since the last poll.
  func deliver(_ result: Result<HTTPReply, FetchError>, number: Int) {
    guard let answer = openRequests.removeValue(forKey: number) else { return }
    var reply: HTTPReply
    do {
      reply = try result.get()
      reply.body = try reply.content.load()
    } catch {
      return answer(.failure(error))
    }
    lastReply = reply
    lastReply?.body = []
    if number == 1 { reportMove(in: reply) }
    guard end.requests == 1, let firstRequest else { return answer(.success(reply)) }
    if reply.status == 304, let renewed = oldValidators?.renewed(by: reply, at: worker.now) {
      return finishUnchanged(renewed)
    }
    if reply.isSuccess {
      let validators = Validators(request: firstRequest, reply: reply, at: worker.now)
      guard validators.reply != oldValidators?.reply else { return finishUnchanged(validators) }
      newValidators = validators
    }
    answer(.success(reply))
  }

  private func reportMove(in reply: HTTPReply) {
    // The address of a dependent call mostly comes from a record, where the user cannot change it.
    guard let address = reply.redirection?.permanentAddress, job.parent == nil else { return }
    // A 401 or 403 may be due to the move, since credentials do not follow a redirect to another origin.
    guard reply.status < 400 || reply.status == 401 || reply.status == 403 else { return }
    end.notices.append("the address has moved permanently to \(address); use the new one in the configuration")
  }

  private func finishUnchanged(_ validators: Validators) {
    end.memory.validators = validators.without(secrets)
    end.memory.lastSuccess = job.began
    finish(.unchanged)
  }
}
