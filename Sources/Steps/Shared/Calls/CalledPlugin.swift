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
  let poll: Poll

  package init(
    name: String, fingerprint: Digest, placeholder: [(path: FieldPath, value: JSON)]?, poll: @escaping Poll
  ) {
    self.name = name
    self.fingerprint = fingerprint
    self.placeholder = placeholder
    self.poll = poll
  }
}
