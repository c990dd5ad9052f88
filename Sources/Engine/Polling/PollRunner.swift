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
  /// The feeds whose `each` stands in the configuration. It is nil if no feed has `forEach.from`, so that all do.
  var feedsWithListedValues: Set<String>?

  private let runtime: Runtime

  init(events: EventRunner, gate: Gate, backpressure: Backpressure, runtime: Runtime) {
    self.events = events
    self.gate = gate
    self.backpressure = backpressure
    self.runtime = runtime
  }

  /// - Parameter read: gets each page and the end. It calls `askForPage` when it is ready for the next page.
  func start(_ job: PollJob, read: @escaping (Poll, [PollEvent]) -> Void) -> Poll {
    var job = job
    if let listed = feedsWithListedValues, let record = job.parent {
      job.isEachFetched = !listed.contains(record[.feed].string ?? "")
    }
    let worker = runtime.makeWorker(job.name)
    let chain = Confined(PollChain(job, on: worker, secrets: runtime.log.secrets), to: worker)
    let poll = Poll(chain, runner: self, read: read)
    let handle = Confined(poll, to: events.scheduler)
    chain.send { [limits, folder = runtime.cacheFolder, isReplay = runtime.isReplay] in
      $0.start(for: handle, limits: limits, cacheFolder: folder, isReplay: isReplay)
    }
    return poll
  }

  /// Has a worker free the records of a page that the engine has finished with, unless they are too few to matter.
  func free(_ page: HashedPage, of name: String) {
    guard page.contents.records.count >= 16 else { return }
    runtime.makeWorker(name).schedule { [contents = page.contents] in contents.removeAll() }
  }
}
