import Hashing
import Platform

/// The plugin that a step calls, with the options that the configuration gives it.
package struct CalledPlugin {
  /// Makes one poll for a record. It calls `finish` once, in a later event, unless it is cancelled first.
  /// `memory` is that of the last result for the same record, or empty.
  package typealias Poll = (Record, _ memory: Bytes, _ finish: @escaping (CallResult) -> Void) -> any Cancellable

  let name: String
  /// A hash of the plugin's name and options.
  let fingerprint: Digest
  /// The fields of `replaceError`.
  let placeholder: [(path: FieldPath, value: JSON)]?
  let retry: RetryPolicy
  /// How long a failed call is kept for more tries.
  let retryFor: Duration?
  let poll: Poll
  /// `poll` with one try for each request.
  let pollWithoutRetries: Poll

  package init(
    name: String, fingerprint: Digest, placeholder: [(path: FieldPath, value: JSON)]?, retry: RetryPolicy,
    retryFor: Duration?, poll: @escaping Poll, pollWithoutRetries: @escaping Poll
  ) {
    self.name = name
    self.fingerprint = fingerprint
    self.placeholder = placeholder
    self.retry = retry
    self.retryFor = retryFor
    self.poll = poll
    self.pollWithoutRetries = pollWithoutRetries
  }
}
