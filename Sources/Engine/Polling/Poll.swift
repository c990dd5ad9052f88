import Gate
import PluginKit

/// The engine's half of a poll. It passes the worker's requests through the gate, and its pages to a reader.
final class Poll: Cancellable {
  private let runner: PollRunner
  /// The worker's half. It is nil once the poll has ended.
  private var chain: Confined<PollChain>?
  private var read: ((Poll, [PollEvent]) -> Void)?
  /// The requests that are in the gate, with their numbers. Mostly there is one.
  private var requests: [(number: Int, handle: any Cancellable)] = []
  /// The room of a reply whose pages are still being read.
  private var lastingClaim: LargeReplyQueue.Claim?

  init(_ chain: Confined<PollChain>, runner: PollRunner, read: @escaping (Poll, [PollEvent]) -> Void) {
    self.chain = chain
    self.runner = runner
    self.read = read
  }

  // MARK: For the reader

  func askForPage() { chain?.send { $0.askForPage() } }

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

  /// - Parameter isReadInPieces: whether a feed makes many pages of a large reply, each when the engine asks for it.
  func send(_ request: PreparedRequest, number: Int, isReadInPieces: Bool) {
    guard chain != nil else { return }
    if lastingClaim != nil { runner.events.run(releaseLastingClaim) }
    let handle = runner.gate.send(request, keepingConnectionFrom: LargeReplyQueue.large) { [self] result in
      guard let size = try? result.get().content.count, size >= LargeReplyQueue.large else {
        requests.removeAll { $0.number == number }
        chain?.send { $0.deliver(result, number: number) }
        return
      }
      let claim = LargeReplyQueue.Claim(
        size: size, feed: request.feed, lastsForAllPages: isReadInPieces && size > ReplyBody.mostBytesInMemory)
      runner.events.run {
        runner.backpressure.largeReplies.add(claim) { self.deliverLarge(result, number: number, claim: claim) }
      }
    }
    requests.append((number, handle))
  }

  func cancelRequest(_ number: Int) {
    guard let index = requests.firstIndex(where: { $0.number == number }) else { return }
    requests.remove(at: index).handle.cancel()
  }

  /// Gives the worker a reply that has waited in the `LargeReplyQueue`. Returns false if the poll has ended meanwhile.
  private func deliverLarge(_ result: Result<HTTPReply, FetchError>, number: Int, claim: LargeReplyQueue.Claim) -> Bool
  {
    guard let chain else { return false }
    // This gives back the connection that the reply has kept while it waited.
    cancelRequest(number)
    chain.send { $0.deliver(result, number: number) }
    guard !claim.lastsForAllPages else {
      lastingClaim = claim
      return true
    }
    let runner = Confined(runner, to: runner.events.scheduler)
    chain.send { chain in
      // The page must reach the engine before the queue lets the next reply through.
      chain.flush()
      runner.send { runner in runner.events.run { runner.backpressure.largeReplies.release(claim) } }
    }
    return true
  }

  private func releaseLastingClaim() {
    if let claim = lastingClaim.take() { runner.backpressure.largeReplies.release(claim) }
  }

  private func close() {
    for request in exchange(&requests, with: []) { request.handle.cancel() }
    releaseLastingClaim()
    chain = nil
    read = nil
  }
}
