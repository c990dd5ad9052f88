import Gate
import PluginKit

/// Starts polls on workers, both for feeds and for dependent calls.
final class PollRunner {
  let events: EventRunner
  let gate: Gate
  let backpressure: Backpressure
  var limits = Limits()
  /// The secrets of the present configuration, without those that a reload has replaced.
  var configuredSecrets = Secrets()
  /// The batch that holds the latest start or result of a dependent call. It is nil until a call is made.
  private(set) var batchOfLastCall: Int?

  private let runtime: Runtime

  init(events: EventRunner, gate: Gate, backpressure: Backpressure, runtime: Runtime) {
    self.events = events
    self.gate = gate
    self.backpressure = backpressure
    self.runtime = runtime
  }

  /// - Parameter read: gets each page and the end. It calls `askForPage` when it is ready for the next page.
  func start(_ job: PollJob, read: @escaping (Poll, [PollEvent]) -> Void) -> Poll {
    let worker = runtime.makeWorker(job.name)
    let chain = Confined(PollChain(job, on: worker, secrets: runtime.log.secrets), to: worker)
    let poll = Poll(chain, runner: self, read: job.parent == nil ? read : trackingCall(read))
    let handle = Confined(poll, to: events.scheduler)
    chain.send { [limits, folder = runtime.cacheFolder] in $0.start(for: handle, limits: limits, cacheFolder: folder) }
    return poll
  }

  private func trackingCall(_ read: @escaping (Poll, [PollEvent]) -> Void) -> (Poll, [PollEvent]) -> Void {
    batchOfLastCall = events.committer.openBatch
    return { [self] poll, pollEvents in
      batchOfLastCall = events.committer.openBatch
      read(poll, pollEvents)
    }
  }
}
