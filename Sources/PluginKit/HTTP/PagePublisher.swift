/// Decides, step by step, which requests a poll makes and which pages their replies give.
package protocol PageScript: AnyObject {
  /// Called when the subscriber wants a page and no request is under way. An error fails the poll.
  func nextStep() throws(FetchError) -> PageStep
  /// Takes the reply to the last step's request. `nextStep` is called right afterwards.
  func receive(_ reply: HTTPReply) throws(FetchError)
}

package enum PageStep {
  case request(HTTPRequest)
  case page(Page)
  case lastPage(Page)
}

/// A poll that follows a `PageScript`, on demand. Each subscriber gets a script of its own.
///
/// `Unfold`, `tryMap` and `Request` could do the same. But building and cancelling such a chain of generic operators
/// took a sixth of the time of a poll that finds nothing new.
package struct PagePublisher: Publisher {
  package typealias Output = Page
  package typealias Failure = FetchError

  private let client: HTTPClient
  private let makeScript: () -> any PageScript

  package init(client: HTTPClient, makeScript: @escaping () -> any PageScript) {
    self.client = client
    self.makeScript = makeScript
  }

  package func receive(subscriber: some Subscriber<Page, FetchError>) {
    subscriber.receive(subscription: ScriptRun(makeScript(), client: client, subscriber: subscriber))
  }
}

private final class ScriptRun: CostlySubscription {
  private let client: HTTPClient
  /// Both are nil once the poll has ended or was cancelled.
  private var script: (any PageScript)?
  private var subscriber: (any Subscriber<Page, FetchError>)?
  private var demand = Demand.none
  private var isAwaitingReply = false
  private var openRequest: (any Cancellable)?
  /// Set while `advance` runs, so that a call back into it becomes a turn of its loop and the stack does not grow.
  private var isAdvancing = false

  init(_ script: any PageScript, client: HTTPClient, subscriber: any Subscriber<Page, FetchError>) {
    self.script = script
    self.client = client
    self.subscriber = subscriber
  }

  func request(_ more: Demand) {
    demand += more
    advance()
  }

  func cancel() {
    script = nil
    subscriber = nil
    openRequest.take()?.cancel()
  }

  private func advance() {
    guard !isAdvancing else { return }
    isAdvancing = true
    defer { isAdvancing = false }
    while demand > .none, !isAwaitingReply, let script {
      do {
        switch try script.nextStep() {
        case .request(let request): send(request)
        case .page(let page): deliver(page)
        case .lastPage(let page):
          deliver(page)
          complete(.finished)
        }
      } catch {
        complete(.failure(error))
      }
    }
  }

  private func send(_ request: HTTPRequest) {
    isAwaitingReply = true
    let work = client.start(request) { [self] result in
      isAwaitingReply = false
      openRequest = nil
      do throws(FetchError) { try script?.receive(result.get()) } catch { complete(.failure(error)) }
      advance()
    }
    guard isAwaitingReply else { return }
    if script == nil { work.cancel() } else { openRequest = work }
  }

  private func deliver(_ page: Page) {
    demand -= .max(1)
    let more = subscriber?.receive(page) ?? .none
    demand += more
  }

  private func complete(_ completion: Completion<FetchError>) {
    let last = subscriber
    cancel()
    last?.receive(completion: completion)
  }
}
