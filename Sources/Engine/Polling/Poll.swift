import Gate
import PluginKit

/// The engine's half of a poll. It passes the worker's requests through the gate, and its pages to a reader.
final class Poll: Cancellable {
  private unowned let session: Session
  /// Both are nil once the poll has ended.
  private var chain: Confined<PollChain>?
  private var read: ((Poll, [PollEvent]) -> Void)?
  private var requests: [Int: any Cancellable] = [:]

  /// Starts the poll. `read` gets each page, and calls `askForPage` when it has room for the next.
  init(_ order: PollJob, on worker: any Scheduler, in session: Session, read: @escaping (Poll, [PollEvent]) -> Void) {
    (self.session, self.read) = (session, read)
    chain = Confined(PollChain(order, on: worker, secrets: session.log.secrets), to: worker)
    let poll = Confined(self, to: session.runtime.engine)
    let (limits, cacheFolder) = (session.configuration.limits, session.runtime.cacheFolder)
    chain?.send { $0.start(for: poll, limits: limits, cacheFolder: cacheFolder) }
  }

  func askForPage() { chain?.send { $0.askForPage() } }

  func cancel() {
    chain?.send { $0.cancel() }
    close()
  }

  func receive(_ events: [PollEvent]) {
    guard let read else { return }
    if case .end = events.last { close() }
    read(self, events)
  }

  func send(_ request: HTTPRequest, policy: RequestPolicy, number: Int) {
    guard chain != nil else { return }
    requests[number] = session.gate.send(request, policy: policy) { [self] result in
      requests[number] = nil
      guard let size = try? result.get().body.count, size >= LargeReplyQueue.large else {
        return chain?.send { $0.deliver(result, number: number) } ?? ()
      }
      session.event { session.intake.add(size: size) { self.handOver(result, number: number, size: size) } }
    }
  }

  private func handOver(_ result: Result<HTTPReply, FetchError>, number: Int, size: Int) -> Bool {
    guard let chain else { return false }
    let owner = Confined(session, to: session.runtime.engine)
    chain.send { $0.deliver(result, number: number) }
    chain.send { chain in
      // Its page must reach the engine before the room that it took is given back.
      chain.flush()
      owner.send { session in session.event { session.intake.parsed(size: size) } }
    }
    return true
  }

  func cancelRequest(_ number: Int) { requests.removeValue(forKey: number)?.cancel() }

  private func close() {
    for request in requests.values { request.cancel() }
    (chain, read, requests) = (nil, nil, [:])
  }
}
