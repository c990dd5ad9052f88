import HTTPServer
import Platform
import PluginKit
import Reading

/// The poll's side of a webhook. It makes pages of the requests that wait, and answers them when the pages are stored.
final class WebhookReceiver: PushSource {
  /// How long a path stays taken after its feed has stopped. A reload then closes no connection.
  private static let timeToReturn = Duration.seconds(1)

  private let address: ListenAddress
  private let path: String
  private let endpoint: Endpoint
  private let outlet: PushOutlet
  private let scheduler: any Scheduler
  private let readsHeaders: Bool
  private var reader: MessageReader

  init(_ options: WebhookSource.Options, path: String, to outlet: PushOutlet, in context: PollContext)
    throws(FetchError)
  {
    address = options.listen
    self.path = path
    self.outlet = outlet
    scheduler = context.scheduler
    endpoint = Endpoint(verifier: options.verify.flatMap(Verifier.init), in: context)
    readsHeaders = options.reading.expressions.contains { $0.uses(variable: "headers") }
    reader = try MessageReader(options.reading, in: context)
  }

  func open() { attach(triesLeft: 50) }

  func read() {
    let receiver = Confined(self, to: scheduler)
    guard let (deliveries, warnings) = endpoint.take(orCall: { receiver.send { $0.read() } }) else { return }
    var pages = deliveries.map { page(of: $0.request) }
    let answers = zip(deliveries, pages).map { (delivery: $0, answer: Answer(errors: $1.errors)) }
    var notices = Page()
    notices.warnings = warnings
    pages.append(notices)
    let receipt = PageReceipt { isStored in
      for (delivery, answer) in answers { delivery.settle(isStored ? answer : .unavailable) }
    }
    outlet.send(pages, receipt: receipt)
  }

  func close() {
    endpoint.close()
    // A scheduler that stops releases its alarms, which then frees the path at once.
    let hold = AnyCancellable { [endpoint, address, path] in Listener.detach(endpoint, from: address, path: path) }
    scheduler.schedule(after: Self.timeToReturn) { hold.cancel() }
  }

  /// After a reload, the path may belong to the feed's old poll for a moment more.
  private func attach(triesLeft: Int) {
    guard !endpoint.isClosed else { return }
    do throws(FetchError) {
      // An empty page tells the engine that the feed works.
      if try Listener.attach(endpoint, to: address, path: path) { return outlet.send([Page()]) }
      guard triesLeft > 0 else {
        throw FetchError(.plugin, "another feed or value has this path on \(address) already")
      }
      scheduler.after(.milliseconds(20)) { self.attach(triesLeft: triesLeft - 1) }
    } catch {
      outlet.finish(.failure(error))
    }
  }

  private func page(of request: WebRequest) -> Page {
    guard let body = request.body else { return Page(errors: [FetchError(.plugin, "the body cannot be read back")]) }
    let message = MessageReader.Message(body, variables: readsHeaders ? ["headers": headers(of: request)] : [:])
    return reader.page(ofBody: message, contentType: request.headers["content-type"])
  }

  /// A header that is repeated has its values joined, and the one that proves the sender is masked.
  private func headers(of request: WebRequest) -> JSON {
    var headers = JSONObject()
    for (name, value) in request.headers.entries {
      let joined = headers[name]?.string.map { $0 + ", " + value } ?? value
      headers[name] = .string(name == endpoint.verifier?.header ? Secrets.mask : joined)
    }
    return .object(headers)
  }
}
