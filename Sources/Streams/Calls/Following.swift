import Configuration
import Hashing
import Platform

/// What a `switchToLatest` knows about the latest record of one group.
struct Following {
  /// Of the call that is queued or under way.
  var ticket: Int?
  /// For the next poll.
  var wait: StepDeadlines.Wait?
  /// Whether the record has been stored for the next poll.
  var isRecordKept = false
  /// Whether the step's table of seen items has rows for this group.
  var hasSeenItems = false
  /// Of the last list that was emitted whole.
  var list: Digest?
  /// The cursor and validators, and the fingerprint of the options that they were made with.
  var memory: Bytes = []
  var options: Digest?
}

extension Following: Storable {
  init?(stored: ArraySlice<UInt8>) {
    var reader = ByteReader(Array(stored))
    guard let ticket = reader.number(), let kept = reader.number(), let seen = reader.number(),
      let wait = reader.counted(),
      let list = reader.counted(), let options = reader.counted()
    else { return nil }
    self.init(
      ticket: ticket == 0 ? nil : ticket, wait: StepDeadlines.Wait(key: wait), isRecordKept: kept == 1,
      hasSeenItems: seen == 1,
      list: Digest(stored: list), memory: Array(reader.rest), options: Digest(stored: options))
  }

  var stored: Bytes {
    var bytes = Bytes(numbers: ticket ?? 0, isRecordKept ? 1 : 0, hasSeenItems ? 1 : 0)
    for part in [wait?.key, list?.bytes, options?.bytes] { bytes.append(counted: part ?? []) }
    return bytes + memory
  }
}
