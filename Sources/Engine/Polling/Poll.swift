import Gate
import PluginKit

/// The engine's half of a poll. It passes the worker's requests through the gate, and its pages to a reader.
final class Poll: Cancellable {
  private let runner: PollRunner
  /// The worker's half. It is nil once the poll has ended.
  private var chain: Confined<PollChain>?
  private var read: ((Poll, [PollEvent]) -> Void)?
  private var requests: [Int: any Cancellable] = [:]

  init(_ chain: Confined<PollChain>, runner: PollRunner, read: @escaping (Poll, [PollEvent]) -> Void) {
    self.chain = chain
    self.runner = runner
    self.read = read
  }

  // MARK: For the reader

  func askForPage() { chain?.send { $0.askForPage() } }

  func askForPageWhenThereIsRoom() { runner.backpressure.whenThereIsRoom(askForPage) }

  func cancel() {
    chain?.send { $0.cancel() }
    close()
  }

  // MARK: For the worker

  func receive(_ events: [PollEvent]) {
    guard let read else { return }
    if case .end = events.last { close() }
    read(self, events)
  }

  func send(_ request: HTTPRequest, policy: RequestPolicy, number: Int) {
    guard chain != nil else { return }
    let large = LargeReplyQueue.large
    requests[number] = runner.gate.send(request, policy: policy, keepingConnectionFrom: large) { [self] result in
      guard let size = try? result.get().content.count, size >= large else {
        requests[number] = nil
        chain?.send { $0.deliver(result, number: number) }
        return
      }
      runner.events.run {
        runner.backpressure.largeReplies.add(size: size, feed: policy.feed) {
          self.deliverLarge(result, number: number, size: size, feed: policy.feed)
        }
      }
    }
  }

  func cancelRequest(_ number: Int) { requests.removeValue(forKey: number)?.cancel() }

  /// Gives the worker a reply that has waited in the `LargeReplyQueue`. Returns false if the poll has ended meanwhile.
  private func deliverLarge(_ result: Result<HTTPReply, FetchError>, number: Int, size: Int, feed: String) -> Bool {
    guard let chain else { return false }
    // This gives back the connection that the reply has kept while it waited.
    cancelRequest(number)
    let runner = Confined(runner, to: runner.events.scheduler)
    chain.send { $0.deliver(result, number: number) }
    chain.send { chain in
      // The page must reach the engine before the queue lets the next reply through.
      chain.flush()
      runner.send { runner in runner.events.run { runner.backpressure.largeReplies.parsed(size: size, feed: feed) } }
    }
    return true
  }

  private func close() {
    for number in requests.keys.sorted() { cancelRequest(number) }
    chain = nil
    read = nil
  }
}
