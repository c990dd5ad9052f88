import Configuration
import Expressions
import Gate

/// The worker's half of a poll. It makes the plugin, subscribes to its pages, and sends them to the engine as records.
///
/// It also passes the plugin's requests to the engine, adding validators to the first and cookies to the later ones.
final class PollChain: Subscriber {
  private typealias Answer = (Result<HTTPReply, FetchError>) -> Void

  private struct OpenRequest {
    let number: Int
    let readsBodyInPieces: Bool
    let answer: Answer
  }

  private let job: PollJob
  private let worker: any Scheduler
  private let secrets: Secrets
  /// The engine's half. Nil once the poll has ended.
  private var poll: Confined<Poll>?
  private var subscription: (any Subscription)?
  /// What expressions read. Nil until the options have been read.
  private var scope: Scope?
  /// Made at the first page, which a poll that finds nothing new never has.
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
  /// The requests that have no reply yet. Mostly there is one.
  private var openRequests: [OpenRequest] = []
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
    policy = RequestPolicy(sender: job.name, plugin: job.source.name)
    policy.timeout = job.source.timeout
    policy.retry = job.source.retry
  }

  func start(for poll: Confined<Poll>, limits: Limits, cacheFolder: String, isReplay: Bool) {
    self.poll = poll
    if let each = job.each { policy.sender = "\(job.name)[\(each.key)]" }
    // The references back to this chain are strong, since a weak one makes every retain slow. `cancel` ends the cycle.
    let client = HTTPClient { request, answer in self.send(request, then: answer) }
    var context = PollContext(http: client, scheduler: worker, feed: job.name, now: job.began)
    context.folder = job.source.folder
    context.cacheFolder = cacheFolder
    context.timeout = job.source.timeout
    context.limits = limits
    context.wantsRaw = job.addsRaw
    context.formerFeed = job.settings.formerName
    context.isTrial = job.settings.isTrial
    context.isReplay = isReplay
    context.isEachFetched = job.isEachFetched
    var scope = job.scope
    let origins: [String]? = job.fixedOrigins ?? job.source.namedOrigins(in: job.configuredScope)?.map(\.origin)
    policy.namedOrigins = origins ?? []
    choosesItsOrigin = origins == nil
    if job.keepsCursor, !job.memory.cursor.isNull || !job.memory.position.isNull {
      context.cursor = secrets.unsealed(job.memory.cursor)
      context.position = secrets.unsealed(job.memory.position)
    }
    if !context.cursor.isNull { scope.variables["cursor"] = context.cursor }
    if let time = job.memory.lastSuccess { scope.variables["lastSuccess"] = .string(time.iso8601) }
    do {
      var input = try job.source.input(record: job.parent?.json ?? .null, scope: scope)
      if job.plugin == nil, input.setting["auth"] != nil {
        input.configuredVariables = job.source.configuredInput(in: job.configuredScope).scope.variables
      }
      context.scope = input.scope
      self.scope = input.scope
      let plugin = if let shared = job.plugin { shared } else { try job.source.plugin.make(input) }
      plugin.pages(in: context).subscribe(self)
    } catch {
      finish(.failed(FetchError(.expression, error.description)))
    }
  }

  func askForPage() { subscription?.request(.max(1)) }

  func cancel() {
    poll = nil
    openRequests = []
    unsentEvents = []
    subscription.take()?.cancel()
  }

  // MARK: Pages

  func receive(subscription: any Subscription) {
    self.subscription = subscription
    askForPage()
  }

  func receive(_ page: Page) -> Demand {
    guard poll != nil, let scope else { return .none }
    let recordBuilder = recordBuilder ?? RecordBuilder(job: job, scope: scope, secrets: secrets)
    self.recordBuilder = recordBuilder
    newCursor = page.checkpoint == nil ? page.cursor ?? newCursor : page.cursor
    newPosition = page.position
    pageCount += 1
    if page.isListCutShort { end.coverage = .partial }
    var hashed = recordBuilder.records(from: page, at: worker.now)
    if let cursor = page.checkpoint {
      advance(toCheckpoint: cursor, position: page.position)
      hashed.checkpoint = end.memory
    }
    if !job.settings.isTrial { hashed.receipt = page.receipt }
    unsentEvents.append(.page(hashed))
    worker.soon { self.flush() }
    return .none
  }

  private func advance(toCheckpoint cursor: JSON, position: JSON?) {
    end.memory.cursorFingerprint = job.source.cursorFingerprint.low
    end.memory.cursor = secrets.sealed(cursor)
    end.memory.position = secrets.sealed(position ?? .null)
    end.memory.validators = nil
  }

  func receive(completion: Completion<FetchError>) {
    if case .failure(let error) = completion { return finish(.failed(error)) }
    if end.memory.cursorFingerprint != job.source.cursorFingerprint.low { end.memory.cursor = .null }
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
    let events = exchange(&unsentEvents, with: [])
    poll?.send { $0.receive(events) }
  }

  // MARK: Requests

  private func send(_ request: HTTPRequest, then answer: @escaping Answer) -> AnyCancellable {
    guard poll != nil else { return AnyCancellable {} }
    end.requests += 1
    let number = end.requests
    openRequests.append(OpenRequest(number: number, readsBodyInPieces: request.readsBodyInPieces, answer: answer))
    var request = request
    if number == 1 { prepareFirst(&request) }
    if let lastReply { request.cookies = lastReply.cookies(at: worker.now) }
    do {
      let prepared = try PreparedRequest(request, policy: policy, secrets: secrets)
      if number == 1 { end.host = prepared.host }
      // A dependent call takes all its pages at once.
      let isReadInPieces = request.readsBodyInPieces && job.parent == nil
      poll?.send { $0.send(prepared, number: number, isReadInPieces: isReadInPieces) }
    } catch {
      worker.soon { self.deliver(.failure(error), number: number) }
    }
    return AnyCancellable { [self] in
      guard takeOpenRequest(number) != nil else { return }
      poll?.send { $0.cancelRequest(number) }
    }
  }

  private func takeOpenRequest(_ number: Int) -> OpenRequest? {
    openRequests.firstIndex { $0.number == number }.map { openRequests.remove(at: $0) }
  }

  private func prepareFirst(_ request: inout HTTPRequest) {
    if choosesItsOrigin, let address = WebAddress(request.url) { policy.namedOrigins = [address.origin] }
    guard request.isConditional, let settings = job.meaning else { return }
    firstRequest = Validators.identity(of: request, settings: settings)
    oldValidators?.apply(to: &request, at: worker.now)
  }

  private var oldValidators: Validators? { job.memory.validators.flatMap { $0.request == firstRequest ? $0 : nil } }

  /// Gives the plugin a reply, unless the reply shows that nothing has changed since the last poll.
  func deliver(_ result: Result<HTTPReply, FetchError>, number: Int) {
    guard let request = takeOpenRequest(number) else { return }
    do throws(FetchError) {
      var reply = try result.get()
      if number == 1 { reportMove(in: reply) }
      switch reply.ruling {
      case .fail(let error), .retry(let error, _): throw error
      case .skip: return finishSkipped()
      case nil: break
      }
      if let validators = try validatorsIfUnchanged(reply) { return finishUnchanged(validators) }
      if !request.readsBodyInPieces || !reply.isSuccess { reply.body = try reply.content.load() }
      lastReply = reply
      lastReply?.body = []
      request.answer(.success(reply))
    } catch {
      request.answer(.failure(error))
    }
  }

  /// Nil if the reply must be read. Its validators are then kept, in case it is the poll's only one.
  private func validatorsIfUnchanged(_ reply: HTTPReply) throws(FetchError) -> Validators? {
    guard end.requests == 1, let firstRequest else { return nil }
    if reply.status == 304 { return oldValidators?.renewed(by: reply, at: worker.now) }
    guard reply.isSuccess else { return nil }
    newValidators = try Validators(request: firstRequest, reply: reply, at: worker.now)
    return newValidators?.reply == oldValidators?.reply ? newValidators : nil
  }

  private func reportMove(in reply: HTTPReply) {
    // The address of a dependent call mostly comes from a record, where the user cannot change it.
    guard let address = reply.redirection?.permanentAddress, job.parent == nil else { return }
    // A 401 or 403 may be due to the move, since credentials do not follow a redirect to another origin.
    guard reply.status < 400 || reply.status == 401 || reply.status == 403 else { return }
    end.notices.append("the address has moved permanently to \(address); use the new one in the configuration")
  }

  /// A rule has said that the reply is no news. The cursor and `$lastSuccess` stay.
  private func finishSkipped() {
    guard pageCount > 0 else { return finish(.unchanged) }
    // The seen ids no longer match the reply that the validators describe.
    end.memory.validators = nil
    finish(.unfinished)
  }

  private func finishUnchanged(_ validators: Validators) {
    end.memory.validators = validators.without(secrets)
    end.memory.lastSuccess = job.began
    finish(.unchanged)
  }
}
