import Platform
import PluginKit
import Reading

/// The poll's side of a subscription. It makes pages of what its `SubscriberThread` hands over.
final class MQTTReceiver: PushSource {
  private let thread: SubscriberThread
  private let session: BrokerSession
  private let outlet: PushOutlet
  private let context: PollContext
  private var reader: MessageReader
  /// The thread hands over nothing more until these are stored.
  private var waiting: [Page]?
  private var isPageWanted = true

  init(_ options: MQTTSource.Options, to outlet: PushOutlet, in context: PollContext) throws(FetchError) {
    session = BrokerSession(options, in: context)
    thread = SubscriberThread(broker: options.broker, session: session, timeout: context.timeout)
    self.outlet = outlet
    self.context = context
    reader = try MessageReader(options.reading, in: context)
  }

  func open() {
    let receiver = Confined(self, to: context.scheduler)
    // A session must be known to the state before the broker keeps any message in it.
    let isKnown = session.cursor == context.cursor
    do {
      try thread.start(waitsFirst: !isKnown) { news in receiver.send { $0.receive(news) } }
    } catch {
      return outlet.finish(.failure(FetchError(.network, error.description)))
    }
    guard !isKnown else { return }
    var page = Page()
    page.checkpoint = session.cursor
    offer([page])
  }

  func read() {
    isPageWanted = true
    if let pages = waiting.take() { offer(pages) }
  }

  func close() { thread.stop() }

  private func receive(_ news: SubscriberThread.News) {
    switch news {
    case .subscribed: outlet.noteConnection()
    case .messages(let messages): offer(messages.map { page(of: $0.payload, topic: $0.topic) })
    case .failed(let error): outlet.finish(.failure(error))
    }
  }

  private func page(of payload: Bytes, topic: String) -> Page {
    guard !session.hasGivenUp(topic) else { return Page() }
    var message = MessageReader.Message(payload, variables: ["topic": .string(topic)])
    message.channel = topic
    var page = reader.page(of: message)
    page.errors = page.errors.map { $0.placed(at: topic.shortened(to: 200)) }
    return page
  }

  private func offer(_ pages: [Page]) {
    guard exchange(&isPageWanted, with: false) else {
      waiting = pages
      return
    }
    // A trial stores nothing, and has a session of its own in which nothing can be lost.
    let receipt = PageReceipt { [thread, session] isStored in thread.settle(mayGoOn: isStored || !session.isLasting) }
    outlet.send(pages, receipt: receipt)
  }
}
