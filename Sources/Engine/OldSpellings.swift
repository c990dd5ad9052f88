import Configuration
import Expressions

// These remain until their last callers use the session's parts.

extension RecordBuilder {
  init(order: PollJob, scope: Scope, secrets: Secrets) { self.init(job: order, scope: scope, secrets: secrets) }
}
