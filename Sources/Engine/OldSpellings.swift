import Configuration
import Store

// These remain until their last callers use the session's parts.

extension Session {
  var isOpen: Bool { events.isOpen }
  var committer: Committer { events.committer }

  func event(_ body: () -> Void) { events.run(body) }
  func publish(_ record: Record, from name: String) { router.publish(record, from: name) }
  func startPoll(_ job: PollJob, read: @escaping (Poll, [PollEvent]) -> Void) -> Poll { polls.start(job, read: read) }
}

extension Feeds {
  var session: (now: Instant, bufferedStore: BufferedStore, log: Log) {
    (events.now, events.bufferedStore, runtime.log)
  }
}

extension LeaseKeeper {
  var mail: ForwardedRequests { forwardedRequests }
}
