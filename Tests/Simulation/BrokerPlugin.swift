import Platform
import PluginKit
import Reading

/// A source that pushes, as `webhook` and `mqtt` do, but through the simulated network.
///
/// Its service sends every item until it is acknowledged, and never again after that. So an item is lost for good if the
/// engine gives a receipt for a page that it has not stored.
struct BrokerPlugin: SourcePlugin {
  static let name = "broker"
  static let summary = "Messages that are sent until they are acknowledged"

  struct Options: PluginOptions {
    @Option("The broker.", as: .url) var url: String
  }

  let options: Options

  var behavior: SourceBehavior { SourceBehavior(isIncremental: true, lifetime: .push) }

  func publisher(in context: PollContext) -> some Publisher<Page, FetchError> {
    PushPublisher(in: context, canBeReplayed: false) { outlet in
      BrokerConnection(url: options.url, outlet: outlet, context: context)
    }
  }
}

private final class BrokerConnection: PushSource {
  private let url: String
  private let outlet: PushOutlet
  private let context: PollContext
  private var request: AnyCancellable?
  private var acknowledgement: AnyCancellable?
  private var pause: Alarm?
  private var isClosed = false

  init(url: String, outlet: PushOutlet, context: PollContext) {
    self.url = url
    self.outlet = outlet
    self.context = context
  }

  func open() {
    request = context.http.send(HTTPRequest(url)).sink(
      receiveCompletion: { [self] in if case .failure = $0 { outlet.finish($0) } },
      receiveValue: { [self] in take($0) })
  }

  func read() { pause = context.scheduler.after(.seconds(15)) { [self] in open() } }

  func close() {
    isClosed = true
    request.take()?.cancel()
    acknowledgement.take()?.cancel()
    pause.take()?.cancel()
  }

  private func take(_ reply: HTTPReply) {
    guard let messages = (try? JSON(parsing: reply.body))?.array else {
      return outlet.finish(.failure(FetchError(.decoding, "the broker's reply cannot be read")))
    }
    let items = messages.map { Item(kind: "item", id: $0["id"].text ?? "", data: $0.object ?? [:]) }
    let ids = items.map(\.id).joined(separator: "-")
    let connection = Confined(self, to: context.scheduler)
    let receipt = PageReceipt { isStored in
      if isStored, !ids.isEmpty { connection.send { $0.acknowledge(ids) } }
    }
    outlet.send([Page(items)], receipt: receipt)
  }

  private func acknowledge(_ ids: String) {
    guard !isClosed else { return }
    acknowledgement = context.http.send(HTTPRequest("\(url)?acknowledge=\(ids)")).sink(
      receiveCompletion: { _ in }, receiveValue: { _ in })
  }
}
