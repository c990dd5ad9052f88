import Hashing
import Store

/// A pause that a receiver has asked for, stored so that the next run obeys it too.
struct StoredWait {
  /// A shorter one is over by the time that the program has restarted.
  private static let shortest = Duration.seconds(2)

  private let cursor: Cursor
  /// From the sink's fingerprint. An edit may name another receiver, so it ends the pause.
  private let receiver: Int
  private var hasRead = false

  init(cursor: Cursor, fingerprint: Digest) {
    self.cursor = cursor
    receiver = Int(truncatingIfNeeded: fingerprint.low)
  }

  func store(_ wait: Duration, at now: Instant) {
    guard wait >= Self.shortest else { return }
    // If this fails, only this run obeys it.
    try? cursor.setValue(Row(numbers: [receiver, now.unixMilliseconds, wait.inMilliseconds]).value, in: .wait, at: now)
  }

  /// What is left of an earlier run's pause. Only the first call looks.
  mutating func takeRest(at now: Instant) throws(StoreError) -> Duration? {
    guard !hasRead else { return nil }
    let numbers = Row(try cursor.value(in: .wait) ?? []).numbers
    hasRead = true
    guard numbers.count >= 3, numbers[0] == receiver else { return nil }
    let rest = Duration.milliseconds(numbers[2]) - max(now - Instant(unixMilliseconds: numbers[1]), .zero)
    return rest > .zero ? rest : nil
  }
}
