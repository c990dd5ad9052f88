import Hashing
import Platform

/// What a `switchToLatest` knows about the latest record of one group.
struct LatestRecordState {
  /// The ticket of the call that is queued or running.
  var ticket: Int?
  /// The wait until the next poll.
  var wait: StepDeadlines.Wait?
  /// Whether the record has been stored for the next poll.
  var isRecordKept = false
  /// Whether the step's table of seen items has rows for this group.
  var hasSeenItems = false
  /// A hash of the last list that was emitted as one record.
  var listHash: Digest?
  /// The cursor and validators of the last poll.
  var memory: Bytes = []
  /// The fingerprint of the plugin's options at that poll. With other options, `memory` does not apply.
  var optionsHash: Digest?
}

extension LatestRecordState: Storable {
  init?(stored: ArraySlice<UInt8>) {
    var reader = ByteReader(Array(stored))
    guard let ticket = reader.number(), let kept = reader.number(), let seen = reader.number(),
      let wait = reader.counted(),
      let list = reader.counted(), let options = reader.counted()
    else { return nil }
    self.init(
      ticket: ticket == 0 ? nil : ticket, wait: StepDeadlines.Wait(key: wait), isRecordKept: kept == 1,
      hasSeenItems: seen == 1,
      listHash: Digest(stored: list), memory: Array(reader.rest), optionsHash: Digest(stored: options))
  }

  var stored: Bytes {
    var bytes = Bytes(numbers: ticket ?? 0, isRecordKept ? 1 : 0, hasSeenItems ? 1 : 0)
    for part in [wait?.key, listHash?.bytes, optionsHash?.bytes] { bytes.append(counted: part ?? []) }
    return bytes + memory
  }
}
