import Platform
import PluginKit

/// One connection or listener of a source that pushes. It is called on the poll's scheduler, and answers through its
/// `PushOutlet`.
package protocol PushSource: AnyObject {
  /// Connects or listens. This counts as the first `read`.
  func open()
  /// Asks for the messages that have come, or else for the next ones. The source answers with one `PushOutlet.send`.
  func read()
  func close()
}

/// The pages of a source that pushes. Messages are read only while a page is wanted, so a slow store slows the sender.
package struct PushPublisher: Publisher {
  package typealias Output = Page
  package typealias Failure = FetchError
  package typealias MakeSource = (PushOutlet) throws(FetchError) -> any PushSource

  private let scheduler: any Scheduler
  private let makeSource: MakeSource?

  /// - Parameters:
  ///   - canBeReplayed: whether a recording can stand in for the source. If not, it is silent in a replay, where it
  ///     must not reach the network, nor acknowledge real messages.
  ///   - makeSource: is called at each subscriber's first demand.
  package init(in context: PollContext, canBeReplayed: Bool, makeSource: @escaping MakeSource) {
    scheduler = context.scheduler
    self.makeSource = context.isReplay && !canBeReplayed ? nil : makeSource
  }

  package func receive(subscriber: some Subscriber<Page, FetchError>) {
    subscriber.receive(subscription: PushOutlet(for: subscriber, on: scheduler, makeSource: makeSource))
  }
}

/// Passes a `PushSource`'s messages to the subscriber, in as few pages as possible.
package final class PushOutlet: Subscription {
  /// A connection without messages counts as working once it has lasted this long. If it counted at once, a server that
  /// drops each connection would never be given a longer pause.
  private static let timeToSettle = Duration.seconds(2)

  /// Whether the source has given a message, or has stayed connected for a moment.
  package private(set) var hasWorked = false

  private let scheduler: any Scheduler
  private var makeSource: PushPublisher.MakeSource?
  private var source: (any PushSource)?
  private var subscriber: (any Subscriber<Page, FetchError>)?
  private var demand = Demand.none
  private var ready = Deque<Page>()
  private var completion: Completion<FetchError>?
  private var settling: Alarm?
  private var isReading = false
  private var isDelivering = false

  fileprivate init(
    for subscriber: any Subscriber<Page, FetchError>, on scheduler: any Scheduler,
    makeSource: PushPublisher.MakeSource?
  ) {
    self.subscriber = subscriber
    self.scheduler = scheduler
    self.makeSource = makeSource
  }

  // MARK: For the source

  /// Says that the connection stands, so that a failing feed recovers even if no message comes.
  package func noteConnection() {
    guard source != nil else { return }
    settling = scheduler.after(Self.timeToSettle) { [self] in
      guard !hasWorked else { return }
      hasWorked = true
      ready.append(Page())
      deliver()
    }
  }

  /// Answers a read with a page for each message, or with none.
  /// - Parameter receipt: learns whether all of them are stored.
  package func send(_ messages: [Page], receipt: PageReceipt? = nil) {
    guard source != nil else { return }
    isReading = false
    if !messages.isEmpty {
      hasWorked = true
      var pages = Self.merged(messages)
      pages[pages.count - 1].receipt = receipt
      for page in pages { ready.append(page) }
    }
    deliver()
  }

  /// Closes the source, and ends the subscription after the pages that wait.
  package func finish(_ completion: Completion<FetchError>) {
    self.completion = self.completion ?? completion
    closeSource()
    deliver()
  }

  // MARK: For the subscriber

  package func request(_ more: Demand) {
    demand += more
    guard demand > .none, let makeSource = makeSource.take() else { return deliver() }
    do {
      isReading = true
      source = try makeSource(self)
      if let source { source.open() }
    } catch {
      finish(.failure(error))
    }
  }

  package func cancel() {
    subscriber = nil
    makeSource = nil
    ready = Deque()
    closeSource()
  }

  private func closeSource() {
    settling.take()?.cancel()
    source.take()?.close()
  }

  private func deliver() {
    guard !isDelivering else { return }
    isDelivering = true
    while let subscriber, demand > .none {
      if let page = ready.popFirst() {
        demand -= .max(1)
        let more = subscriber.receive(page)
        demand += more
      } else if let source, !isReading {
        isReading = true
        source.read()
      } else {
        break
      }
    }
    isDelivering = false
    if ready.isEmpty, let completion { subscriber.take()?.receive(completion: completion) }
  }

  /// An id counts only once in a page, so an item that repeats one starts a new page. Otherwise the result would depend
  /// on how many messages happened to arrive together.
  private static func merged(_ messages: [Page]) -> [Page] {
    var pages: [Page] = []
    var page = Page()
    var places: [ByteKey: (item: Int, message: Int)] = [:]
    for (number, message) in messages.enumerated() {
      for item in message.items {
        if let earlier = places[ByteKey(item.id)] {
          // A copy within one message says nothing new, and a page for each would hold up the next messages.
          if earlier.message == number, page.items[earlier.item] == item { continue }
          pages.append(exchange(&page, with: Page()))
          places = [:]
        }
        places[ByteKey(item.id)] = (page.items.count, number)
        page.items.append(item)
      }
      page.errors += message.errors
      page.warnings += message.warnings
      page.checkpoint = message.checkpoint ?? page.checkpoint
    }
    return pages + [page]
  }
}
