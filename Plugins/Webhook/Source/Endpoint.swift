import HTTPServer
import Platform
import PluginKit

/// The senders' side of one webhook feed. It checks each request on the thread of its connection, and holds it there
/// until the feed has stored it.
final class Endpoint: Sendable {
  /// A request that waits for its answer.
  final class Delivery: Sendable {
    let request: WebRequest
    fileprivate let answer = Locked<Answer?>(nil)

    init(_ request: WebRequest) { self.request = request }

    func settle(_ answer: Answer) { self.answer.withLock { $0 = answer } }
  }

  private struct State {
    var deliveries: [Delivery] = []
    var warnings: [String] = []
    /// Each warning is passed on once, so that refused requests cause no work beyond their own thread.
    var knownWarnings: Set<String> = []
    var wakeReader: (@Sendable () -> Void)?
    var isClosed = false
  }

  /// About how many bytes of bodies are taken at once.
  private static let batchSize = 1 << 20
  /// Bodies that wait in files are verified one at a time, so that many of them cannot fill the memory.
  private static let largeBodyLock = Locked(())

  let verifier: Verifier?

  private let maxBodyLength: Int
  private let timeout: Duration
  private let clock: any Scheduler
  private let state = Locked(State())

  init(verifier: Verifier?, in context: PollContext) {
    self.verifier = verifier
    maxBodyLength = context.limits.bodySize
    timeout = context.timeout
    clock = context.scheduler
  }

  var isClosed: Bool { state.withLock { $0.isClosed } }

  // MARK: For the feed

  /// The requests that wait, and the new warnings. If there are none, `wake` is called when that changes.
  func take(orCall wake: @escaping @Sendable () -> Void) -> (deliveries: [Delivery], warnings: [String])? {
    state.withLock { state in
      guard !state.deliveries.isEmpty || !state.warnings.isEmpty else {
        if !state.isClosed { state.wakeReader = wake }
        return nil
      }
      var room = Self.batchSize
      let batch = state.deliveries.prefix { delivery in
        defer { room -= delivery.request.content?.count ?? 0 }
        return room > 0
      }
      state.deliveries.removeFirst(batch.count)
      return (Array(batch), exchange(&state.warnings, with: []))
    }
  }

  func close() {
    let waiting = state.withLock { state in
      state.isClosed = true
      state.wakeReader = nil
      return exchange(&state.deliveries, with: [])
    }
    for delivery in waiting { delivery.settle(.unavailable) }
  }

  // MARK: For a connection

  func screen(_ head: WebRequest) -> WebScreening {
    guard head.method == "POST" || head.method == "PUT" else { return .refuse(Answer(405, "send a POST").reply) }
    // A browser lets any site post to this machine, and only `verify` could tell that from a real sender.
    if verifier == nil, head.headers["origin"] != nil {
      return .refuse(refusal(403, "a request from a web page needs 'verify'").reply)
    }
    if let complaint = verifier?.complaint(aboutHeaders: head.headers, at: clock.now) {
      return .refuse(refusal(401, complaint).reply)
    }
    return .accept(maxBodyLength: maxBodyLength) { self.answer($0).reply }
  }

  private func answer(_ request: WebRequest) -> Answer {
    guard let content = request.content else { return refusal(413, "the body is longer than limits.bodySize") }
    let isLarge = content.count > ReplyBody.mostBytesInMemory
    let early =
      isLarge ? Self.largeBodyLock.withLock { _ in answerWithoutStoring(request) } : answerWithoutStoring(request)
    return early ?? store(Delivery(request))
  }

  private func answerWithoutStoring(_ request: WebRequest) -> Answer? {
    guard let verifier, verifier.readsBody else { return nil }
    guard let body = request.body else { return .unavailable }
    guard verifier.isSigned(body, headers: request.headers) else { return refusal(401, "the signature is wrong") }
    return verifier.challenge(in: body).map { Answer(200, $0) }
  }

  private func store(_ delivery: Delivery) -> Answer {
    guard post({ $0.deliveries.append(delivery) }) else { return .unavailable }
    if let answer = delivery.answer.wait(atMost: timeout, for: { $0 }) { return answer }
    state.withLock { $0.deliveries.removeAll { $0 === delivery } }
    return .unavailable
  }

  /// - Parameter reason: holds nothing of the request, so there are only a few.
  private func refusal(_ status: Int, _ reason: String) -> Answer {
    if state.withLock({ $0.knownWarnings.insert(reason).inserted }) {
      _ = post { $0.warnings.append("a request was refused with \(status): \(reason)") }
    }
    return Answer(status, reason)
  }

  /// Makes a change and wakes the feed. False if the feed has stopped.
  private func post(_ change: (inout State) -> Void) -> Bool {
    var wake: (@Sendable () -> Void)?
    let isOpen = state.withLock { state in
      guard !state.isClosed else { return false }
      change(&state)
      wake = state.wakeReader.take()
      return true
    }
    wake?()
    return isOpen
  }
}
